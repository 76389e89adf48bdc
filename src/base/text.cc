#include "base/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "base/symbol.h"

namespace bellows {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  return to_std(absl::StripAsciiWhitespace(to_absl(text)));
}

std::string lower(std::string_view text) { return absl::AsciiStrToLower(to_absl(text)); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : absl::StrSplit(to_absl(text), separator)) parts.push_back(to_std(part));
  return parts;
}

Result<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  if (trim(text) != text || !absl::SimpleAtoi(to_absl(text), &value)) {
    return invalid("\"{}\" is not a whole number", text);
  }
  return value;
}

Result<double> parse_number(std::string_view text) {
  double value = 0;
  if (trim(text) != text || !absl::SimpleAtod(to_absl(text), &value) || !std::isfinite(value)) {
    return invalid("\"{}\" is not a number", text);
  }
  return value;
}

Result<bool> parse_bool(std::string_view text) {
  for (const std::string_view word : {"1", "t", "T", "true", "TRUE", "True"}) {
    if (text == word) return true;
  }
  for (const std::string_view word : {"0", "f", "F", "false", "FALSE", "False"}) {
    if (text == word) return false;
  }
  return invalid("\"{}\" is not true or false", text);
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  const auto best = std::ranges::min_element(
      candidates, {}, [&](std::string_view candidate) { return edit_distance(word, candidate); });
  return best == candidates.end() ? std::string_view() : *best;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace bellows
