#include <random>

#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "daemon/config/live_config.h"
#include "daemon/config/priorities.h"
#include "daemon/config/rules.h"

namespace bellows {
namespace {

using Settings = std::map<std::string, std::string>;
using Cases = std::initializer_list<std::pair<std::string, std::string>>;

const std::string kRules = R"(# Ours.
version: 1
groups:
- name: web   # The shop, für alle.
  min: 1
  max: "5"    # Ask before raising.
- pattern: gpu-.*
  tags: {team: ml}
  scaledownunneededtime: 2m
)";

template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "" : result.error().message;
}

std::string edited(const std::string& text, const std::string& group, const Settings& settings) {
  const auto result = edit_rules(text, group, settings);
  return result ? *result : result.error().message;
}

TEST(Rules, AreReadInOrder) {
  const std::vector<GroupRule> expected{{.name = "web", .settings = {{"min", "1"}, {"max", "5"}}},
                                        {.pattern = "gpu-.*",
                                         .tags = {{"team", "ml"}},
                                         .settings = {{"scaledownunneededtime", "2m"}}}};
  EXPECT_EQ(parse_rules(kRules), expected);
  for (const auto& [from, to] : Cases{{"\n", "\r\n"},
                                      {"# Ours.", "\xEF\xBB\xBF# Ours."},
                                      {"# Ours.", "# Ours.\n---"},
                                      {"2m\n", "2m  \n---\n\n"},
                                      {"min: 1", "Min:   1 "},
                                      {"version: 1", "Version: \"1\""},
                                      {"scaledownunneededtime", "scale-down-unneeded-time"},
                                      {"scaledownunneededtime", "scaleDownUnneededTime"}}) {
    EXPECT_EQ(parse_rules(absl::StrReplaceAll(kRules, {{from, to}})), expected) << to;
  }
  EXPECT_EQ(parse_rules("# Nothing yet.\n"), std::vector<GroupRule>());
}

TEST(Rules, MistakesNameTheLine) {
  for (const auto& [change, expected] :
       std::initializer_list<std::pair<std::pair<std::string, std::string>, std::string>>{
           {{"min: 1", "mni: 1"}, "line 5: unknown key \"mni\"; did you mean"},
           {{"min: 1", "min: one"}, "line 5: min is \"one\", but must be a whole number"},
           {{"min: 1", "min:"}, "line 5: min needs one value"},
           {{"min: 1", "min: [1]"}, "line 5: min needs one value"},
           {{"min: 1", "min: 6"}, "line 4: min is 6, which is more than max, 5"},
           {{"min: 1", "max: 1"}, "line 6: max is given twice"},
           {{"  min: 1", "\tmin: 1"}, "line 5: this is not valid YAML"},
           {{"name: web", "scaledownmode: delete"}, "line 4: a rule needs a name"},
           {{"groups:", "groups:\u00a0"}, "no-break space"},
           {{"gpu-.*", "gpu-("}, "line 7: the pattern is not a regular expression"},
           {{"{team: ml}", "team"}, "line 8: tags must be a map"},
           {{"version: 1", "version: 2\nmore: 1"}, "line 2: this release reads only version 1"},
           {{"version: 1", ""}, "\"version: 1\" is missing"},
           {{"groups", "group"}, "line 3: unknown key \"group\""},
           {{"- pattern", "---\n- pattern"}, "more than one YAML document"},
           {{"Ours.", std::string(200'000, 'x')}, "longer than the limit"},
           {{"2m", std::string(50'000, '[')}, "not valid YAML"}}) {
    const std::string error = error_of(parse_rules(absl::StrReplaceAll(kRules, {change})));
    EXPECT_TRUE(error.contains(expected)) << expected << " is not in " << error;
  }
}

TEST(Rules, EditsKeepAllElse) {
  EXPECT_EQ(edited(kRules, "WEB", {{"max", "12"}}), absl::StrReplaceAll(kRules, {{"\"5\"", "12"}}));
  EXPECT_EQ(
      edited(kRules, "web", {{"scaledownmode", "deallocate"}}),
      absl::StrReplaceAll(kRules, {{"raising.\n", "raising.\n  scaledownmode: deallocate\n"}}));
  EXPECT_EQ(edited(kRules, "db", {{"min", "0"}, {"max", "2"}}),
            kRules + "- name: db\n  min: 0\n  max: 2\n");
  // The second rule might overrule the first.
  EXPECT_EQ(edited(kRules, "web", {{"scaledownunneededtime", "1h"}}),
            kRules + "- name: web\n  scaledownunneededtime: 1h\n");
  EXPECT_TRUE(edited(kRules, "web", {{"min", "9"}}).contains("more than max"));
  EXPECT_TRUE(edited("groups: {", "web", {{"min", "9"}}).contains("present rules are broken"));
}

TEST(Rules, EditsFollowTheLayout) {
  for (const auto& [before, expected] :
       Cases{{"", "version: 1\ngroups:\n- name: a\n  max: 3\n"},
             {"# Soon.", "# Soon.\nversion: 1\ngroups:\n- name: a\n  max: 3\n"},
             {"version: 1\ngroups:\n", "version: 1\ngroups:\n- name: a\n  max: 3\n"},
             {"version: 1\ngroups: [] # No.\n", "version: 1\ngroups: # No.\n- name: a\n  max: 3\n"},
             {"groups:\r\n  - name: b\r\nversion: 1",
              "groups:\n  - name: b\n  - name: a\n    max: 3\nversion: 1\n"},
             {"version: 1\ngroups:\n- {name: a}\n", "version: 1\ngroups:\n- {name: a, max: 3}\n"},
             {R"({"version": 1, "groups": [{"name": "b"}]})",
              "{\"version\": 1, \"groups\": [{\"name\": \"b\"}, {name: a, max: 3}]}\n"}}) {
    EXPECT_EQ(edited(before, "a", {{"max", "3"}}), expected);
  }
}

TEST(Rules, AGroupsNameStaysText) {
  for (const char* name : {"a: b", "x\n- name: y", "#1", "null", "*", "naïve \"q\""}) {
    const auto rules = parse_rules(edited("", name, {{"max", "3"}}));
    ASSERT_EQ(error_of(rules), "") << name;
    EXPECT_EQ(rules->at(0).name, name);
  }
}

TEST(Rules, DamageIsNeverFatalAndAnEditNeverMakesIt) {
  constexpr std::string_view kNoise = " \n\t-:,[]{}#&*!|>'\"%?a1";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int edits = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string text = kRules;
    for (int i = 0; i < 2; ++i) {
      text.replace(random() % text.size(), random() % 4, 1, kNoise[random() % kNoise.size()]);
    }
    std::ignore = parse_priorities(text);
    const auto after = edit_rules(text, "web", {{"max", "7"}});
    if (!after) continue;
    ++edits;
    const Group web{.id = GroupId("web")};
    EXPECT_EQ(resolve_settings(web, {}, {}, parse_rules(*after).value()).values.max, 7) << text;
  }
  EXPECT_GT(edits, 100);
}

TEST(Priorities, AreReadAsUpstreamWritesThem) {
  const auto priorities = parse_priorities("10:\n  - .*\n\"50\": [spot, ^gpu-]\n-3:\n");
  ASSERT_EQ(error_of(priorities), "");
  EXPECT_EQ(priorities->of(GroupId("a-spot-1")), 50);
  EXPECT_EQ(priorities->of(GroupId("no-gpu-1")), 10);
  for (const auto& [text, expected] : Cases{{"", "expected a map"},
                                            {"high: [a]", "line 1: \"high\" is not a whole number"},
                                            {"1: [a]\n2: b", "line 2: priority 2 needs a list"},
                                            {"1:\n- a\n- '*b'", "line 3: the pattern is not a"}}) {
    EXPECT_TRUE(error_of(parse_priorities(text)).contains(expected)) << text;
  }
}

TEST(LiveConfig, ABrokenEditKeepsTheLastGoodRulesAndIsToldOnce) {
  LiveConfig config;
  EXPECT_TRUE(config.rules_seen(ConfigData{{"rules", kRules}}).input);
  for (const ConfigData& broken : {ConfigData{{"rules", "version: ["}}, {{"rules.yaml", kRules}}}) {
    const auto update = config.rules_seen(broken);
    EXPECT_FALSE(update.input);
    EXPECT_TRUE(update.notice && update.notice->is_warning);
    EXPECT_FALSE(config.rules_seen(broken).notice);
    EXPECT_EQ(config.problems().size(), 1);
    EXPECT_EQ(config.last_good_rules(), kRules);
  }
  EXPECT_EQ(std::get<RulesChanged>(config.rules_seen(std::nullopt).input.value()).rules.size(), 0);
  EXPECT_TRUE(config.problems().empty());
  EXPECT_EQ(config.last_good_rules(), "");
}

TEST(LiveConfig, AConfigMapWithoutTextDoesNotRemoveTheRules) {
  LiveConfig config;
  config.rules_seen(ConfigData{{"rules", kRules}});
  EXPECT_FALSE(config.rules_seen(ConfigData()).input);
  EXPECT_FALSE(config.rules_seen(ConfigData{{"rules", "\n"}}).input);
  EXPECT_TRUE(config.problems().at(0).contains("UTF-8"));
}

TEST(LiveConfig, StoredRulesCountOnlyUntilGoodOnesAreSeen) {
  LiveConfig config;
  config.rules_seen(ConfigData{{"rules", "version: ["}});
  EXPECT_EQ(std::get<RulesChanged>(config.restore_rules(kRules).input.value()).rules.size(), 2);
  EXPECT_EQ(config.last_good_rules(), kRules);
  EXPECT_TRUE(config.rules_seen(std::nullopt).input);
  EXPECT_FALSE(config.restore_rules(kRules).input);
}

}  // namespace
}  // namespace bellows
