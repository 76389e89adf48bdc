#include "base/week.h"

#include <algorithm>
#include <array>
#include <optional>

#include <absl/functional/function_ref.h>
#include <absl/time/time.h>

#include "base/text.h"

namespace bellows {
namespace {

using Window = WeeklyHours::Window;

constexpr int kDaysInWeek = 7;
constexpr std::uint8_t kEveryDay = (1U << kDaysInWeek) - 1;
constexpr std::size_t kMostWords = 1000;
constexpr std::array<std::string_view, kDaysInWeek> kDayNames = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

bool has_day(std::uint8_t days, int day) { return (days >> day & 1U) != 0; }

// Each opening that could hold the time or be the next after it.
void for_each_opening(const WeeklyHours& hours, Instant time, const TimeZone& zone,
                      absl::FunctionRef<void(Instant, Instant)> visit) {
  if (hours.windows.empty()) return;
  absl::TimeZone rules;
  absl::LoadTimeZone(zone.name, &rules);
  const auto at = [&](absl::CivilDay day, Duration clock) {
    return from_unix_seconds(
        absl::ToUnixSeconds(absl::FromCivil(absl::CivilMinute(day) + clock / 1min, rules)));
  };
  const absl::CivilDay today =
      absl::ToCivilDay(absl::FromUnixSeconds(to_unix_seconds(time)), rules);
  for (absl::CivilDay day = today - 1; day <= today + kDaysInWeek; ++day) {
    for (const Window& window : hours.windows) {
      if (!has_day(window.days, static_cast<int>(absl::GetWeekday(day)))) continue;
      visit(at(day, window.from), at(window.to > window.from ? day : day + 1, window.to));
    }
  }
}

std::optional<int> parse_day(std::string_view word) {
  const auto found = std::ranges::find_if(
      kDayNames, [&](std::string_view name) { return word.size() >= 3 && name.starts_with(word); });
  if (found == kDayNames.end()) return std::nullopt;
  return static_cast<int>(found - kDayNames.begin());
}

std::optional<std::uint8_t> parse_days(std::string_view word) {
  const std::string text = lower(word);
  if (text == "daily") return kEveryDay;
  const std::vector<std::string_view> ends = split(text, '-');
  const auto first = parse_day(ends.front());
  const auto last = parse_day(ends.back());
  if (ends.size() > 2 || !first || !last) return std::nullopt;
  std::uint8_t days = 1U << *last;
  for (int day = *first; day != *last; day = (day + 1) % kDaysInWeek) days |= 1U << day;
  return days;
}

std::optional<Duration> parse_clock(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.empty() || parts.size() > 2) return std::nullopt;
  const auto hour = parse_integer(parts[0]);
  const auto minute = parse_integer(parts.size() == 2 ? parts[1] : "0");
  if (!hour || !minute || *hour < 0 || *hour > 24 || *minute < 0 || *minute > 59) {
    return std::nullopt;
  }
  const Duration clock = *hour * 1h + *minute * 1min;
  return clock <= 24h ? std::optional(clock) : std::nullopt;
}

std::optional<Window> parse_times(std::string_view word, std::uint8_t days) {
  const std::vector<std::string_view> ends = split(word, '-');
  if (ends.size() != 2) return std::nullopt;
  const auto from = parse_clock(ends[0]);
  const auto to = parse_clock(ends[1]);
  if (!from || !to || *from == 24h) return std::nullopt;
  return Window{days, *from, *to};
}

std::string format_days(std::uint8_t days) {
  if (days == kEveryDay) return "daily";
  std::vector<std::string> runs;
  for (int day = 0; day < kDaysInWeek; ++day) {
    if (!has_day(days, day)) continue;
    const int first = day;
    while (has_day(days, day + 1)) ++day;
    runs.push_back(first == day ? fmt::format("{:.3}", kDayNames[day])
                                : fmt::format("{:.3}-{:.3}", kDayNames[first], kDayNames[day]));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

std::string format_clock(Duration clock) {
  return fmt::format("{:02}:{:02}", clock / 1h, clock % 1h / 1min);
}

}  // namespace

Result<TimeZone> parse_time_zone(std::string_view name) {
  // Abseil would also take a path, or "localtime".
  const bool is_a_name =
      !name.empty() && name.size() < 64 && name[0] >= 'A' && name[0] <= 'Z' && !name.contains('.');
  if (absl::TimeZone rules; !is_a_name || !absl::LoadTimeZone(std::string(name), &rules)) {
    return invalid("{:?} is not a time zone such as UTC or America/New_York, with its capitals",
                   name);
  }
  return TimeZone{std::string(name)};
}

bool WeeklyHours::contains(Instant time, const TimeZone& zone) const {
  bool is_open = false;
  for_each_opening(*this, time, zone,
                   [&](Instant from, Instant to) { is_open |= from <= time && time < to; });
  return is_open;
}

Instant WeeklyHours::next_change(Instant time, const TimeZone& zone) const {
  Instant next = kNever;
  for_each_opening(*this, time, zone, [&](Instant from, Instant to) {
    if (to > time) next = std::min(next, from > time ? from : to);
  });
  return next;
}

std::vector<std::string_view> words_of(std::string_view text) {
  constexpr std::string_view kGaps = " \t\r\n,;";
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(kGaps); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kGaps, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kGaps, end);
  }
  return words;
}

Result<WeeklyHours> parse_weekly_hours(std::span<const std::string_view> words) {
  if (words.size() > kMostWords) return invalid("it has over {} words", kMostWords);
  WeeklyHours hours;
  std::uint8_t days = kEveryDay;
  bool awaits_times = false;
  for (const std::string_view word : words) {
    if (const auto more = parse_days(word)) {
      days = std::exchange(awaits_times, true) ? days | *more : *more;
    } else if (const auto window = parse_times(word, days)) {
      hours.windows.push_back(*window);
      awaits_times = false;
    } else {
      return invalid("{:?} is neither days, such as mon-fri, nor times, such as 08:00-18:00", word);
    }
  }
  if (awaits_times) hours.windows.push_back({days, 0h, 24h});
  return hours;
}

Result<WeeklyHours> parse_weekly_hours(std::string_view text) {
  WeeklyHours hours;
  bool has_bare_times = false;
  bool has_bare_days = false;
  // Times never reach back past a semicolon: "sat; mon 08:00-10:00" is all of Saturday.
  for (const std::string_view part : split(text, ';')) {
    const Result<WeeklyHours> more = parse_weekly_hours(words_of(part));
    if (!more) return more;
    hours.windows.insert(hours.windows.end(), more->windows.begin(), more->windows.end());
    if (hours.windows.size() > kMostWords) return invalid("it has over {} words", kMostWords);
    if (const std::vector<std::string_view> words = words_of(part); !words.empty()) {
      has_bare_times |= !parse_days(words.front());
      has_bare_days |= parse_days(words.back()).has_value();
    }
  }
  if (has_bare_times && has_bare_days) {
    return invalid(
        "{:?} has times without days and days without times; put days first, as in mon-fri "
        "08:00-18:00, or say daily",
        trim(text));
  }
  return hours;
}

std::string format_weekly_hours(const WeeklyHours& hours) {
  std::vector<std::string> parts;
  parts.reserve(hours.windows.size());
  for (const Window& window : hours.windows) {
    parts.push_back(fmt::format("{} {}-{}", format_days(window.days), format_clock(window.from),
                                format_clock(window.to)));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace bellows
