#include "cli/addon/field.h"

#include <algorithm>

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/text.h"

namespace bellows::cli {
namespace {

constexpr int kLargestCount = 1'000'000;
constexpr std::size_t kMostEntries = 500;
const Json kAbsent;
const RE2 kPlainKey(R"([\w-]+)");

}  // namespace

Field Field::operator[](std::string_view key) const {
  const bool is_plain = RE2::FullMatch(std::string(key), kPlainKey);
  Field found(kAbsent, path_ + (is_plain ? fmt::format(".{}", key) : fmt::format("[{:?}]", key)),
              *mistakes_);
  for (const std::string& written : keys()) {
    if (lower(trim(written)) != lower(trim(key))) continue;
    if (found.value_ != &kAbsent) found.refuse("is given twice, in different spellings");
    found.value_ = &value_at(*value_, {written});
  }
  return found;
}

std::vector<std::string> Field::keys() const {
  std::vector<std::string> keys;
  if (!holds(value_->is_object(), "an object")) return keys;
  for (const auto& entry : value_->items()) keys.push_back(entry.key());
  return keys;
}

std::vector<Field> Field::items() const {
  std::vector<Field> items;
  if (!holds(value_->is_array(), "a list")) return items;
  for (const Json& item : *value_) {
    items.push_back({item, fmt::format("{}[{}]", path_, items.size()), *mistakes_});
  }
  return items;
}

Field Field::absent() const { return {kAbsent, path_, *mistakes_}; }

bool Field::is_given() const { return value_->is_string() ? !text().empty() : !value_->is_null(); }

std::string Field::text() const {
  if (!holds(value_->is_string(), "a string, in quotes")) return "";
  return std::string(trim(text_at(*value_, {})));
}

bool Field::is_true() const {
  return holds(value_->is_boolean(), "true or false, without quotes") && *value_ == true;
}

std::optional<int> Field::count() const {
  if (!holds(value_->is_number_integer(), "a whole number, without quotes")) return std::nullopt;
  return checked_count(integer_at(*value_, {}));
}

std::optional<int> Field::count_in_text() const {
  if (text().empty()) return std::nullopt;
  return checked_count(parse_integer(text()).value_or(-1));
}

void Field::refuse(std::string_view why) const {
  std::string mistake = fmt::format("{}: {}", path_, why);
  if (std::ranges::count(*mistakes_, mistake) == 0) mistakes_->push_back(std::move(mistake));
}

void Field::allow_only(std::initializer_list<std::string_view> members) const {
  for (const std::string& key : keys()) {
    const auto is_key = [&](std::string_view member) { return lower(member) == lower(trim(key)); };
    if (std::ranges::none_of(members, is_key)) {
      (*this)[key].refuse(fmt::format("is not one of {}", fmt::join(members, ", ")));
    }
  }
}

bool Field::holds(bool has_the_type, std::string_view type) const {
  if (value_->is_null()) return false;
  if (!has_the_type) {
    refuse(fmt::format("must be {}", type));
  } else if (value_->size() > kMostEntries) {
    refuse(fmt::format("has more than {} entries", kMostEntries));
  }
  return has_the_type && value_->size() <= kMostEntries;
}

std::optional<int> Field::checked_count(std::optional<std::int64_t> number) const {
  if (number && *number >= 0 && *number <= kLargestCount) return static_cast<int>(*number);
  refuse(fmt::format("{:.40} is not a whole number from 0 to {}", to_text(*value_), kLargestCount));
  return std::nullopt;
}

}  // namespace bellows::cli
