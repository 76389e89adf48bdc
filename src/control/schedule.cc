#include "control/schedule.h"

#include <cmath>

#include "base/text.h"

namespace bellows {
namespace {

constexpr int kLargestSize = 1'000'000;
constexpr double kLargestPercent = 90;
constexpr std::size_t kLongestSchedule = 4096;
constexpr double kRounding = 1e-6;

template <typename T>
Result<> assign(std::optional<T>& field, std::optional<T> value, std::string_view word) {
  if (!value) return invalid("{:?} has a bad value", word);
  field = value;
  return {};
}

Result<> assign(Period& period, std::string_view word) {
  const std::size_t equals = word.find('=');
  const std::string key = lower(word.substr(0, equals));
  const std::string_view value = word.substr(equals + 1);
  if (key == "min") return assign(period.min, parse_size(value), word);
  if (key == "max") return assign(period.max, parse_size(value), word);
  if (key == "headroom") return assign(period.headroom, parse_headroom(value), word);
  return invalid("{:?} is none of min=N, max=N and headroom=N, which have no spaces", word);
}

}  // namespace

int Headroom::size_for(double used) const {
  return static_cast<int>(std::ceil(used / (1 - share) - kRounding)) + nodes;
}

std::optional<int> parse_size(std::string_view text) {
  const auto value = parse_integer(text);
  if (!value || *value < 0 || *value > kLargestSize) return std::nullopt;
  return static_cast<int>(*value);
}

std::optional<Headroom> parse_headroom(std::string_view text) {
  if (const auto nodes = parse_size(text)) return Headroom{.nodes = *nodes};
  if (!text.ends_with('%')) return std::nullopt;
  const auto percent = parse_number(trim(text.substr(0, text.size() - 1)));
  if (!percent || *percent < 0 || *percent > kLargestPercent) return std::nullopt;
  return Headroom{.share = *percent / 100};
}

std::string format_headroom(const Headroom& headroom) {
  return headroom.share > 0 ? fmt::format("{:g}%", headroom.share * 100)
                            : std::to_string(headroom.nodes);
}

Result<Schedule> parse_schedule(std::string_view text) {
  if (text.size() > kLongestSchedule) return invalid("it is over {} bytes", kLongestSchedule);
  const std::vector<std::string_view> words = words_of(text);
  Schedule schedule;
  for (auto word = words.begin(); word != words.end();) {
    const auto first = word;
    while (word != words.end() && !word->contains('=')) ++word;
    if (word == first) return invalid("{:?} has no days or times before it", *word);
    Result<WeeklyHours> hours =
        parse_weekly_hours(std::string_view(first->begin(), std::prev(word)->end()));
    if (!hours) return std::unexpected(hours.error());
    if (word == words.end()) return invalid("no min, max or headroom follows {:?}", words.back());

    Period& period = schedule.emplace_back(Period{*std::move(hours)});
    for (; word != words.end() && word->contains('='); ++word) {
      if (const Result<> read = assign(period, *word); !read) return std::unexpected(read.error());
    }
    if (period.min && period.max && *period.min > *period.max) {
      return invalid("min={} is above max={}", *period.min, *period.max);
    }
  }
  return schedule;
}

std::string format_schedule(const Schedule& schedule) {
  std::vector<std::string> parts;
  for (const Period& period : schedule) {
    std::string& part = parts.emplace_back(format_weekly_hours(period.hours));
    if (period.min) part += fmt::format(" min={}", *period.min);
    if (period.max) part += fmt::format(" max={}", *period.max);
    if (period.headroom) part += " headroom=" + format_headroom(*period.headroom);
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace bellows
