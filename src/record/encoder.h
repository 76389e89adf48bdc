#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "record/entry.h"

namespace bellows::record {

// Turns entries into frames, each of which may refer to those before it.
//
// Text from outside, such as an error's message or a tag's value, is withheld: a stand-in takes its
// place, the same for equal texts. Should the same text come in the open, say in a pod's selector,
// it is no secret, and is disclosed.
class Encoder {
 public:
  std::string frame(const Entry& entry);

  // The same bytes wherever it comes, so that the end of a file shows whether it was closed.
  static std::string last_frame(bool is_full);

 private:
  struct Slot {
    std::uint32_t number = 0;
    bool is_withheld = false;
  };

  template <typename T>
  void put(const T& value, std::string& out);
  template <typename T>
  void put_chunk(const T& value, std::string& out);
  void put_slot(std::string_view bytes, std::string& out, bool withhold = false);
  std::uint32_t slot_of(std::string_view bytes, bool withhold);
  void define(std::uint32_t slot, std::string_view bytes);
  void disclose_harmless_parts(const Group& group);
  void note_values(const Labels& labels);
  void order_stand_ins();

  ProviderTraits traits_;
  absl::flat_hash_map<std::size_t, Slot> slots_;  // By hash, so that no text need be kept.
  std::string definitions_;
  bool withholding_ = false;

  // Plans break ties by the order of nodes' labels, so a label's stand-in must sort as it does.
  std::map<Symbol, std::set<Symbol>> label_values_;
  std::set<Symbol> keys_from_tags_;
  std::map<std::uint32_t, std::string> stand_ins_;
  bool order_is_stale_ = false;
};

}  // namespace bellows::record
