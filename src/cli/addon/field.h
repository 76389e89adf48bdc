#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kube/json.h"

namespace bellows::cli {

// A place in a JSON document, there or not. A value of the wrong type is written down as a
// mistake, under its path, and reads as absent: so one pass finds every mistake.
class Field {
 public:
  // The document and the list must outlive every field.
  Field(const Json& document, std::vector<std::string>& mistakes)
      : Field(document, "$", mistakes) {}

  Field operator[](std::string_view key) const;  // In any letter case, as Go reads keys.
  std::vector<std::string> keys() const;
  std::vector<Field> items() const;
  Field absent() const;  // The same place, with nothing in it.

  bool is_given() const;     // Neither absent, null nor blank.
  std::string text() const;  // Without the spaces around it.
  bool is_true() const;
  std::optional<int> count() const;          // 3
  std::optional<int> count_in_text() const;  // "3"

  const std::string& path() const { return path_; }
  void refuse(std::string_view why) const;
  void allow_only(std::initializer_list<std::string_view> members) const;

 private:
  Field(const Json& value, std::string path, std::vector<std::string>& mistakes)
      : value_(&value), path_(std::move(path)), mistakes_(&mistakes) {}

  bool holds(bool has_the_type, std::string_view type) const;
  std::optional<int> checked_count(std::optional<std::int64_t> number) const;

  const Json* value_;
  std::string path_;
  std::vector<std::string>* mistakes_;
};

}  // namespace bellows::cli
