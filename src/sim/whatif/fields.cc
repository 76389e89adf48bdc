#include "sim/whatif/fields.h"

#include <set>

#include <absl/strings/str_replace.h>

namespace bellows::sim::whatif {
namespace {

constexpr int kLargestCount = 1'000'000;

std::string plain(std::string_view key) {
  return absl::StrReplaceAll(lower(trim(key)), {{"-", ""}, {"_", ""}});
}

}  // namespace

Result<> read_fields(const Located& map, std::string_view example,
                     const std::vector<FieldReader>& readers) {
  if (!map.json().is_object()) return map.mistake("expected a map, such as {}", example);
  std::set<std::string_view> seen;
  for (const auto& [key, value] : map.entries()) {
    const auto reader = std::ranges::find(readers, plain(key),
                                          [](const FieldReader& each) { return plain(each.key); });
    if (reader == readers.end()) {
      std::vector<std::string_view> keys;
      std::ranges::transform(readers, std::back_inserter(keys), &FieldReader::key);
      const std::string shown = key.substr(0, 80);
      return value.mistake("unknown key {:?}; did you mean {}?", shown,
                           nearest(plain(shown), keys));
    }
    if (!seen.insert(reader->key).second) return value.mistake("{} is given twice", reader->key);
    if (Result<> read = reader->read(value); !read) return read;
  }
  return {};
}

Result<std::string> parse_word(std::string_view text) { return std::string(text); }

Result<int> parse_count(std::string_view text) {
  const std::int64_t count = parse_integer(text).value_or(-1);
  if (count >= 0 && count <= kLargestCount) return static_cast<int>(count);
  return invalid("{:?} is not a whole number from 0 to {}", text.substr(0, 80), kLargestCount);
}

Result<bool> parse_switch(std::string_view text) {
  const std::string word = lower(text);
  if (word == "yes" || word == "no") return word == "yes";
  return parse_bool(word);
}

}  // namespace bellows::sim::whatif
