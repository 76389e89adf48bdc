#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace bellows {

// A name from the tz database, such as "Europe/Berlin".
struct TimeZone {
  std::string name = "UTC";

  bool operator==(const TimeZone&) const = default;
};

Result<TimeZone> parse_time_zone(std::string_view name);

// Hours of a wall clock that come round each week. Each opens and closes when the clock first
// shows that time or a later one, so a change to or from daylight saving repeats none.
struct WeeklyHours {
  struct Window {
    std::uint8_t days = 0;  // Those on which it opens. Monday is the lowest bit.
    Duration from;
    Duration to;  // At or before `from`, it is on the next day.

    bool operator==(const Window&) const = default;
  };

  std::vector<Window> windows;

  bool contains(Instant time, const TimeZone& zone) const;

  // The first time after this at which a window opens or closes, or kNever.
  Instant next_change(Instant time, const TimeZone& zone) const;

  bool operator==(const WeeklyHours&) const = default;
};

// Spaces, commas and semicolons all part words, since each cloud bars some of them from tags.
std::vector<std::string_view> words_of(std::string_view text);

// Days, times, or days and then times, any number of times over: "mon-fri 08:00-18:00; sat,sun".
Result<WeeklyHours> parse_weekly_hours(std::span<const std::string_view> words);
Result<WeeklyHours> parse_weekly_hours(std::string_view text);
std::string format_weekly_hours(const WeeklyHours& hours);

}  // namespace bellows
