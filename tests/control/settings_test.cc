#include "control/settings.h"

#include <gtest/gtest.h>

namespace bellows {
namespace {

const ProviderTraits kTraits{.min_tag = "min", .max_tag = "max", .option_prefix = "opt_"};

ResolvedSettings resolve(const Group& group, const std::vector<GroupRule>& rules = {},
                         const ResolvedSettings* last = nullptr) {
  return resolve_settings(group, kTraits, {.unready_time = 1h}, rules, last);
}

TEST(Settings, LaterLayersWinBoundByBound) {
  Group group{.id = GroupId("pool"), .tags = {{"max", "7"}}, .default_bounds = {1, 5}};
  ResolvedSettings settings = resolve(group);
  EXPECT_EQ(std::pair(settings.values.min, settings.values.max), std::pair(1, 7));
  EXPECT_EQ(settings.sources.at("min"), "discovery spec");
  EXPECT_EQ(settings.sources.at("max"), "tag max");
  EXPECT_EQ(settings.sources.at("scaledownunreadytime"), "--scale-down-unready-time");

  group.fixed_bounds = {2, 9};
  settings = resolve(group, {{.pattern = "po.*", .settings = {{"max", "12"}}},
                             {.name = "other", .settings = {{"max", "99"}}}});
  EXPECT_EQ(std::pair(settings.values.min, settings.values.max), std::pair(2, 12));
  EXPECT_EQ(settings.sources.at("max"), "rule 1");
}

TEST(Settings, NoLayerPassesTheCloudsOwnBounds) {
  Group group{.hard_bounds = {2, 8}};
  ResolvedSettings settings = resolve(group, {{.settings = {{"max", "5"}}}});
  EXPECT_EQ(std::pair(settings.values.min, settings.values.max), std::pair(2, 5));
  EXPECT_TRUE(settings.managed && settings.problems.empty());

  group.fixed_bounds = {0, 20};
  settings = resolve(group);
  EXPECT_EQ(std::pair(settings.values.min, settings.values.max), std::pair(2, 8));
  EXPECT_EQ(settings.sources.at("max"), "the cloud");
  EXPECT_EQ(settings.problems.at(0),
            "min 0 (--nodes) is outside the group's bounds in the cloud, so 2 is used");
}

TEST(Settings, AGroupWithoutBothBoundsIsLeftAlone) {
  EXPECT_FALSE(resolve({.tags = {{"max", "7"}}}).managed);
  EXPECT_FALSE(resolve({.tags = {{"min", "8"}, {"max", "7"}}}).managed);
  EXPECT_FALSE(resolve({.tags = {{"max", "many"}}, .default_bounds = {1, 5}}).managed);
  EXPECT_TRUE(resolve({.tags = {{"min", "0"}, {"max", "0"}}}).managed);
}

TEST(Settings, OnlyARuleWithBothBoundsAdoptsAndNeverAnExcludedGroup) {
  Group group{
      .selection = Selection::kUnselected, .tags = {{"pool", "a"}}, .default_bounds = {0, 3}};
  const GroupRule both{.tags = {{"pool", "a"}}, .settings = {{"min", "1"}, {"max", "2"}}};
  EXPECT_FALSE(resolve(group, {{.settings = {{"max", "2"}}}}).managed);
  EXPECT_TRUE(resolve(group, {both}).managed);
  group.selection = Selection::kExcluded;
  EXPECT_FALSE(resolve(group, {both}).managed);
}

TEST(Settings, ABadValueKeepsTheLastGoodOneAndChangesNothingElse) {
  Group group{.tags = {{"min", "1"}, {"max", "5"}, {"opt_scaledownunneededtime", "2m"}}};
  const ResolvedSettings good = resolve(group);
  group.tags = {{"min", "2"}, {"max", "-1"}, {"opt_scaledownunneededtime", "1d"}};
  const ResolvedSettings settings = resolve(group, {}, &good);
  EXPECT_TRUE(settings.managed);
  EXPECT_EQ(settings.values.min, 2);
  EXPECT_EQ(settings.values.max, 5);
  EXPECT_EQ(settings.values.unneeded_time, 2min);
  ASSERT_EQ(settings.problems.size(), 2);
  EXPECT_EQ(
      settings.problems[1],
      "tag opt_scaledownunneededtime: \"1d\" is not a duration such as 0s, 90s, 10m or 1h30m");
}

TEST(Settings, RangesAreChecked) {
  for (const auto& [name, value] :
       {std::pair("scaledownutilizationthreshold", "7"), std::pair("scaledownunneededtime", "-5m"),
        std::pair("scaledowngpuutilizationthreshold", "nan"),
        std::pair("maxnodeprovisiontime", "0"), std::pair("scaledownunnededtime", "5m")}) {
    const ResolvedSettings settings = resolve({.tags = {{std::string("opt_") + name, value}}});
    EXPECT_EQ(settings.problems.size(), 1) << name;
    EXPECT_EQ(settings.values, resolve({}).values) << name;
  }
}

TEST(Settings, LetterCaseAndStraySpacesDoNotMatter) {
  const ResolvedSettings settings = resolve(
      {.tags = {{"Min ", " 1"}, {"MAX", "5\r"}, {"opt_IgnoreDaemonSetsUtilization", "TRUE"}}});
  EXPECT_TRUE(settings.managed);
  EXPECT_EQ(settings.values.max, 5);
  EXPECT_TRUE(settings.values.ignore_daemon_utilization);
}

}  // namespace
}  // namespace bellows
