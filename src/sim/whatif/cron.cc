#include "sim/whatif/cron.h"

#include <map>

#include <absl/strings/str_split.h>

#include "base/text.h"
#include "base/week.h"

namespace bellows::sim::whatif {
namespace {

struct Part {
  int least = 0;
  int most = 0;
  std::string_view names;  // Three letters and a space each.
};

constexpr std::array<Part, 5> kParts{{{0, 59},
                                      {0, 23},
                                      {1, 31},
                                      {1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
                                      {0, 6, "sun mon tue wed thu fri sat"}}};

std::optional<std::int64_t> read_value(std::string_view text, const Part& part) {
  const std::size_t named = text.size() == 3 ? part.names.find(text) : std::string_view::npos;
  if (named % 4 == 0) return part.least + named / 4;
  const Result<std::int64_t> value = parse_integer(text);
  return value && *value >= part.least && *value <= part.most ? std::optional(*value)
                                                              : std::nullopt;
}

// "*", "5", "1-5", "*/10" or "5/10".
bool allow(std::string_view item, const Part& part, std::bitset<60>& allowed) {
  const std::vector<std::string_view> stepped = split(item, '/');
  const std::vector<std::string_view> ends = split(stepped.front(), '-');
  const bool is_any = stepped.front() == "*" || stepped.front() == "?";
  const std::int64_t step = stepped.size() == 1 ? 1 : parse_integer(stepped[1]).value_or(0);
  const auto first = is_any ? part.least : read_value(ends.front(), part);
  const bool is_open = is_any || (ends.size() == 1 && stepped.size() == 2);
  const auto last = is_open ? part.most : read_value(ends.back(), part);
  if (stepped.size() > 2 || ends.size() > 2 || step < 1 || !first || !last || *first > *last) {
    return false;
  }
  for (auto value = *first; value <= *last; value += std::min<std::int64_t>(step, 60)) {
    allowed.set(value);
  }
  return true;
}

}  // namespace

Result<Cron> Cron::parse(std::string_view text, const std::string& zone) {
  static const std::map<std::string, std::string> kNamed{
      {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
      {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
      {"@hourly", "0 * * * *"}};
  std::string plain = lower(trim(text));
  if (const auto named = kNamed.find(plain); named != kNamed.end()) plain = named->second;
  const std::vector<std::string> fields =
      absl::StrSplit(plain, absl::ByAnyChar(" \t"), absl::SkipEmpty());

  Cron cron;
  bool is_sound = fields.size() == kParts.size();
  for (std::size_t i = 0; is_sound && i < fields.size(); ++i) {
    for (const auto item : split(fields[i], ','))
      is_sound &= allow(item, kParts[i], cron.allowed_[i]);
  }
  if (!is_sound)
    return invalid("{:?} is not a schedule such as \"30 2 * * *\"", text.substr(0, 80));
  const auto is_named = [](const std::string& field) { return field != "*" && field != "?"; };
  cron.names_both_days_ = is_named(fields[2]) && is_named(fields[4]);

  const Result<TimeZone> named = zone.empty() ? TimeZone() : parse_time_zone(zone);
  if (!named) return std::unexpected(named.error());
  absl::LoadTimeZone(named->name, &cron.zone_);
  return cron;
}

bool Cron::fires_in_minute_of(Instant time) const {
  const auto local = absl::ToCivilMinute(absl::FromUnixSeconds(to_unix_seconds(time)), zone_);
  const bool on_date = allowed_[2][local.day()];
  const bool on_weekday = allowed_[4][(static_cast<int>(absl::GetWeekday(local)) + 1) % 7];
  return allowed_[0][local.minute()] && allowed_[1][local.hour()] && allowed_[3][local.month()] &&
         (names_both_days_ ? on_date || on_weekday : on_date && on_weekday);
}

}  // namespace bellows::sim::whatif
