#include <gtest/gtest.h>

#include "control/settings.h"

namespace bellows {
namespace {

ResolvedSettings with_tags(std::map<std::string, std::string> tags, Group group = {}) {
  group.tags = std::move(tags);
  group.default_bounds = {1, 10};
  return resolve_settings(group, {.min_tag = "min", .max_tag = "max"}, {}, {});
}

TEST(Schedule, TheLaterPeriodWinsAndSaysSo) {
  ResolvedSettings settings =
      with_tags({{"schedule", "Mon-Fri min=3 HEADROOM=10%; mon 08:00-09:00 min=5"}});
  const Instant monday = parse_time("2027-01-04T08:30:00Z").value();
  EXPECT_EQ(follow_schedule(settings, monday), monday + 30min);
  EXPECT_EQ(settings.values.min, 5);
  EXPECT_EQ(settings.values.headroom, Headroom{.share = 0.1});
  EXPECT_EQ(settings.sources["min"], "schedule");
  EXPECT_EQ(settings.sources["max"], "discovery spec");
  EXPECT_EQ(parse_schedule(format_schedule(settings.values.schedule)), settings.values.schedule);
}

TEST(Schedule, AMinimumAboveTheMaximumIsReportedAndHeldToIt) {
  ResolvedSettings settings = with_tags({{"schedule", "daily min=30"}});
  follow_schedule(settings, Instant());
  EXPECT_EQ(settings.values.min, 10);
  EXPECT_EQ(settings.problems,
            std::vector<std::string>{"tag schedule: min=30 is above max 10, which holds"});
}

TEST(Schedule, StaysWithinTheBoundsOfTheCloud) {
  ResolvedSettings settings =
      with_tags({{"schedule", "daily min=0 max=99"}}, {.hard_bounds = {1, 20}});
  follow_schedule(settings, Instant());
  EXPECT_EQ(settings.values.min, 1);
  EXPECT_EQ(settings.values.max, 20);
  EXPECT_EQ(settings.problems.size(), 2);
}

TEST(Schedule, MistakesAreNamed) {
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"min=3", "no days or times"},
                                          {"mon min=3; tue", "follows \"tue\""},
                                          {"mon-fri;8-18;min=3", "put days first"},
                                          {"8-18 mon-fri min=3", "put days first"},
                                          {"mon min=-1", "\"min=-1\" has a bad value"},
                                          {"mon headroom=100%", "bad value"},
                                          {"mon min=3 max=2", "min=3 is above max=2"},
                                          {"mon min = 3", "\"min\" is neither"},
                                          {std::string(5000, ' '), "over 4096 bytes"}}) {
    const auto schedule = parse_schedule(text);
    ASSERT_FALSE(schedule) << text;
    EXPECT_TRUE(schedule.error().message.contains(cause)) << schedule.error().message;
  }
}

TEST(Price, IsTheSettingElseTheProvidersElseAnEstimate) {
  const Resources node{.cpu = 4000, .memory = 16 * kGiB};
  const Group listed{.hourly_price = 0.192};
  EXPECT_EQ(price_of(listed, with_tags({{"price", " $0.12 "}}).values, node),
            (Price{0.12, PriceSource::kSetting}));
  EXPECT_EQ(price_of(listed, with_tags({{"price", "None"}}).values, node),
            (Price{0.192, PriceSource::kProvider}));
  EXPECT_EQ(format_monthly(price_of({}, {}, node)), "$145.12 a month (estimate)");
  for (const char* bad : {"0", "-1", "0,12", "nan", "inf"}) {
    EXPECT_EQ(with_tags({{"price", bad}}).problems.size(), 1) << bad;
  }
}

}  // namespace
}  // namespace bellows
