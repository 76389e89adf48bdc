#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "record/entry.h"

namespace bellows::record {

bool is_recording(std::string_view bytes);

// Reads a recording from its start, as far as it is whole.
class Recording {
 public:
  enum class End { kClosed, kFull, kCutShort };

  // The bytes must outlive it.
  static Result<Recording> open(std::string_view bytes);

  const Started& started() const { return started_; }
  End end() const { return end_; }

  // Nothing after the last. An entry of a kind that this release lacks is passed over.
  Result<std::optional<Entry>> next();
  double share_read() const;

  // The names met so far that this release lacks, such as "Pod.colour".
  const std::set<std::string>& unknown() const { return unknown_; }

 private:
  std::vector<std::string_view> slots_{""};
  std::vector<std::string_view> entries_;
  std::size_t place_ = 0;
  Started started_;
  End end_ = End::kCutShort;
  std::set<std::string> unknown_;
};

}  // namespace bellows::record
