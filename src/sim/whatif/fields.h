#pragma once

#include <functional>

#include "base/text.h"
#include "sim/whatif/document.h"

// Reading the maps of a file of groups, in which every scalar is text.
namespace bellows::sim::whatif {

struct FieldReader {
  std::string_view key;
  std::function<Result<>(const Located& value)> read;
};

// Reads each entry with its key's reader, whatever its case, dashes and underscores.
Result<> read_fields(const Located& map, std::string_view example,
                     const std::vector<FieldReader>& readers);

// Reads one value. The parser's error gets the value's place.
template <typename Parse>
auto read_scalar(const Located& value, Parse parse) -> decltype(parse("")) {
  const std::string_view text = trim(text_at(value.json(), {}));
  if (text.empty()) return value.mistake("expected one value here");
  auto parsed = parse(text);
  if (!parsed) return value.mistake("{}", parsed.error().message);
  return parsed;
}

template <typename T, typename Parse>
FieldReader scalar(std::string_view key, T& into, Parse parse) {
  return {key, [&into, parse](const Located& value) -> Result<> {
            auto parsed = read_scalar(value, parse);
            if (!parsed) return std::unexpected(parsed.error());
            into = *std::move(parsed);
            return {};
          }};
}

Result<std::string> parse_word(std::string_view text);
Result<int> parse_count(std::string_view text);
Result<bool> parse_switch(std::string_view text);

}  // namespace bellows::sim::whatif
