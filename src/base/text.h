#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace bellows {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// Decimal, and the whole text.
Result<std::int64_t> parse_integer(std::string_view text);
Result<double> parse_number(std::string_view text);

// Go's spellings: 1, t, T, true, TRUE, True and their opposites.
Result<bool> parse_bool(std::string_view text);

// The candidate that takes the fewest edits to reach, for "did you mean".
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

// "1 node", "3 nodes".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace bellows
