#include "base/week.h"

#include <gtest/gtest.h>

namespace bellows {
namespace {

// The changes between two times: "+" where the hours open, and "-" where they close.
std::string changes(std::string_view text, std::string_view zone_name, std::string_view from,
                    Duration length) {
  const WeeklyHours hours = parse_weekly_hours(text).value();
  const TimeZone zone = parse_time_zone(zone_name).value();
  const Instant start = parse_time(from).value();
  std::string all;
  for (Instant time = hours.next_change(start, zone); time < start + length;
       time = hours.next_change(time, zone)) {
    const bool is_open = hours.contains(time, zone);
    if (is_open == hours.contains(time - 1s, zone)) continue;
    all += fmt::format("{}{} ", is_open ? '+' : '-', format_time(time).substr(5, 11));
  }
  return all;
}

TEST(WeeklyHours, FollowTheWallClockIntoDaylightSaving) {
  EXPECT_EQ(changes("08:00-18:00", "Europe/Berlin", "2027-03-27T00:00:00Z", 48h),
            "+03-27T07:00 -03-27T17:00 +03-28T06:00 -03-28T16:00 ");
}

TEST(WeeklyHours, ASkippedTimeComesWithTheJump) {
  EXPECT_EQ(changes("sun 02:30-05:00", "America/New_York", "2027-03-14T00:00:00Z", 24h),
            "+03-14T07:00 -03-14T09:00 ");
}

TEST(WeeklyHours, ARepeatedTimeComesOnce) {
  EXPECT_EQ(changes("sun 01:30-03:00", "America/New_York", "2027-11-07T00:00:00Z", 24h),
            "+11-07T05:30 -11-07T08:00 ");
  EXPECT_EQ(changes("sun 00:00-01:30", "America/New_York", "2027-11-07T00:00:00Z", 24h),
            "+11-07T04:00 -11-07T05:30 ");
}

TEST(WeeklyHours, ANightBelongsToTheDayOnWhichItBegins) {
  EXPECT_EQ(changes("sun 22-6", "UTC", "2027-01-04T00:00:00Z", 8 * 24h),
            "-01-04T06:00 +01-10T22:00 -01-11T06:00 ");
}

TEST(WeeklyHours, WholeDaysJoinUp) {
  EXPECT_EQ(changes("sat-mon", "Asia/Kolkata", "2027-01-06T00:00:00Z", 7 * 24h),
            "+01-08T18:30 -01-11T18:30 ");
}

TEST(WeeklyHours, AreReadAsPeopleTypeThemAndAsTheyAreShown) {
  const WeeklyHours hours =
      parse_weekly_hours(" Saturday; MON, wed-Fri  8-12 13:30-18\r\n").value();
  EXPECT_EQ(format_weekly_hours(hours),
            "sat 00:00-24:00; mon,wed-fri 08:00-12:00; mon,wed-fri 13:30-18:00");
  EXPECT_EQ(parse_weekly_hours(format_weekly_hours(hours)), hours);
}

TEST(WeeklyHours, ABadWordIsNamed) {
  for (const char* word : {"mo", "-", "mon-", "25:00-26:00", "08:60-09:00", "8", "24:00-01:00"}) {
    const auto hours = parse_weekly_hours(fmt::format("mon {}", word));
    ASSERT_FALSE(hours) << word;
    EXPECT_TRUE(hours.error().message.starts_with(fmt::format("\"{}\"", word)));
  }
}

TEST(TimeZone, IsANameAndNeverAPath) {
  for (const char* name : {"", "Mars/Olympus", "localtime", "/usr/share/zoneinfo/UTC",
                           "Europe/../UTC", "europe/berlin"}) {
    EXPECT_FALSE(parse_time_zone(name)) << name;
  }
}

}  // namespace
}  // namespace bellows
