#include "base/time.h"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

namespace bellows {

Instant after(Instant start, Duration wait) {
  Duration::rep sum = 0;
  if (__builtin_add_overflow(start.time_since_epoch().count(), wait.count(), &sum)) {
    return wait > 0s ? kNever : Instant::min();
  }
  return Instant(Duration(sum));
}

Result<Duration> parse_duration(std::string_view text) {
  absl::Duration parsed;
  const std::string ascii = absl::StrReplaceAll(std::string(text), {{"µ", "u"}, {"μ", "u"}});
  if (!absl::ParseDuration(ascii, &parsed) ||
      absl::AbsDuration(parsed) > absl::FromChrono(Duration::max())) {
    return invalid("\"{}\" is not a duration such as 90s, 10m or 1h30m", text);
  }
  return absl::ToChronoNanoseconds(parsed);
}

std::string format_duration(Duration duration) {
  return duration == 0s ? "0s" : absl::FormatDuration(absl::FromChrono(duration));
}

Result<Instant> parse_time(std::string_view text) {
  absl::Time parsed;
  if (!absl::ParseTime(absl::RFC3339_full, std::string(text), &parsed, nullptr)) {
    return invalid("\"{}\" is not a time such as 2026-01-02T15:04:05Z", text);
  }
  return Instant(Duration(absl::ToUnixNanos(parsed)));
}

std::string format_time(Instant instant) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(to_unix_seconds(instant)),
                          absl::UTCTimeZone());
}

Instant from_unix_seconds(std::int64_t seconds) {
  constexpr std::int64_t kLimit = Duration::max() / 1s;
  return Instant(std::chrono::seconds(std::clamp(seconds, -kLimit, kLimit)));
}

std::int64_t to_unix_seconds(Instant instant) {
  return std::chrono::floor<std::chrono::seconds>(instant.time_since_epoch()).count();
}

}  // namespace bellows
