#include "base/quantity.h"

#include <algorithm>
#include <charconv>
#include <optional>

namespace bellows {
namespace {

struct Scale {
  int tens = 0;
  int twos = 0;
};

std::optional<Scale> parse_suffix(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    const auto step = std::string_view("num.kMGTPE").find(suffix[0]);
    if (step == std::string_view::npos || suffix[0] == '.') return std::nullopt;
    return Scale{.tens = 3 * static_cast<int>(step) - 9};
  }
  if (suffix.size() == 2 && suffix[1] == 'i') {
    const auto step = std::string_view("KMGTPE").find(suffix[0]);
    if (step == std::string_view::npos) return std::nullopt;
    return Scale{.twos = 10 * static_cast<int>(step) + 10};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  suffix.remove_prefix(suffix[1] == '+' ? 2 : 1);
  int exponent = 0;
  const auto [end, error] = std::from_chars(suffix.begin(), suffix.end(), exponent);
  if (error != std::errc() || end != suffix.end()) return std::nullopt;
  return Scale{.tens = std::clamp(exponent, -100, 100)};
}

}  // namespace

Result<Quantity> Quantity::parse(std::string_view text) {
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);

  __int128 value = 0;
  int tens = 3;
  bool has_digit = false;
  bool in_fraction = false;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    if (rest[0] == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (rest[0] < '0' || rest[0] > '9') break;
    has_digit = true;
    if (in_fraction) --tens;
    if (value <= INT64_MAX / 10) {
      value = value * 10 + (rest[0] - '0');
    } else {
      ++tens;  // A digit too small to matter.
    }
  }
  const std::optional<Scale> scale = parse_suffix(rest);
  if (!has_digit || !scale) {
    return invalid("\"{}\" is not a quantity such as 500m, 4 or 16Gi", text);
  }

  value <<= scale->twos;
  for (tens += scale->tens; tens < 0; ++tens) value = (value + 9) / 10;
  for (; tens > 0 && value < INT64_MAX; --tens) value *= 10;
  return Quantity(saturated(negative ? -value : value));
}

}  // namespace bellows
