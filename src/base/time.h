#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.h"

namespace bellows {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;

// Counted from the Unix epoch, so that it compares with the API server's timestamps.
using Instant = std::chrono::sys_time<Duration>;

inline constexpr Instant kNever = Instant::max();

// Adds without overflow, however long a duration the user gave.
Instant after(Instant start, Duration wait);

// Go's syntax: "1h30m", "1.5s", "-5m", "0".
Result<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);

// RFC 3339. Formatting is in UTC, to whole seconds.
Result<Instant> parse_time(std::string_view text);
std::string format_time(Instant instant);

inline double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

Instant from_unix_seconds(std::int64_t seconds);
std::int64_t to_unix_seconds(Instant instant);

}  // namespace bellows
