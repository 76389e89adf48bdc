#include <gtest/gtest.h>

#include "tests/plan/market.h"

namespace bellows::test {
namespace {

TEST(Expanders, ParseAsPeopleTypeThem) {
  EXPECT_EQ(parse_expanders(" Priority, least-waste ").value(),
            (std::vector{Expander::kPriority, Expander::kLeastWaste}));
  EXPECT_TRUE(parse_expanders("").value().empty());
  EXPECT_NE(parse_expanders("most-pod").error().message.find("\"most-pods\""), std::string::npos);
  for (const std::string_view bad : {"price,price", "random,price", "price,"}) {
    EXPECT_FALSE(parse_expanders(bad)) << bad;
  }
}

TEST(Priorities, GiveTheHighestUnanchoredMatch) {
  const Priorities priorities = Priorities::make({{-3, {"pool"}}, {50, {"x", "^gpu-"}}}).value();
  EXPECT_EQ(priorities.of(GroupId("gpu-pool")), 50);
  EXPECT_EQ(priorities.of(GroupId("my-gpu-pool-1")), -3);
  EXPECT_EQ(priorities.of(GroupId("other")), std::nullopt);
  EXPECT_TRUE(Priorities::make({{7, {"("}}}).error().message.starts_with("priority 7: \"(\""));
}

TEST(Similarity, AllowsOnlySmallDifferences) {
  const PredictedNode a{in_zone(make_node("a"), "1")};
  const auto is_similar = [&](const auto& change, const Similarity& rules = {}) {
    PredictedNode b{in_zone(make_node("b"), "2")};
    change(b);
    EXPECT_EQ(are_similar(a, b, rules), are_similar(b, a, rules));
    return are_similar(a, b, rules);
  };
  EXPECT_TRUE(is_similar([](auto& b) { b.node.capacity.memory -= 200 * kMiB; }));
  EXPECT_FALSE(is_similar([](auto& b) { b.node.capacity.memory -= 300 * kMiB; }));
  EXPECT_FALSE(is_similar([](auto& b) { b.node.capacity.pods -= 1; }));
  EXPECT_FALSE(is_similar([](auto& b) { b.node.capacity.set(Symbol("example.com/fpga"), 1); }));
  EXPECT_TRUE(is_similar([](auto& b) { b.node.allocatable.cpu = 3800; }));
  EXPECT_FALSE(is_similar([](auto& b) { b.node.allocatable.cpu = 3799; }));
  EXPECT_FALSE(is_similar([](auto& b) { b.daemons = {Shape(make_shape("agent", 300))}; }));

  const Symbol team("team");
  const auto labelled = [&](auto& b) { b.node.labels.set(team, Symbol("x")); };
  EXPECT_FALSE(is_similar(labelled));
  EXPECT_TRUE(is_similar(labelled, {.ignored_labels = {team}}));
  EXPECT_FALSE(is_similar([](auto&) {}, {.only_labels = {team}}));
}

TEST(Similarity, ALabelCanDecideAlone) {
  const Labels labels = {{"pool", "x"}};
  const PredictedNode small{make_node("a", 1000, kGiB, labels)};
  const PredictedNode large{make_node("b", 8000, kGiB, labels)};
  EXPECT_FALSE(are_similar(small, large, {}));
  EXPECT_TRUE(are_similar(small, large, {.only_labels = {Symbol("pool")}}));
  EXPECT_TRUE(are_similar(small, large, {.same_pool_labels = {Symbol("pool")}}));
}

}  // namespace
}  // namespace bellows::test
