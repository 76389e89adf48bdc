#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "tests/plan/market.h"

namespace bellows::test {
namespace {

using Orders = std::map<std::string, int>;

Orders orders_of(const Purchase& purchase) {
  Orders orders;
  for (const auto& [group, nodes] : purchase.orders) orders[group.str()] = nodes;
  return orders;
}

int placed(const Purchase::Outcome& outcome) {
  return outcome.on_existing + static_cast<int>(outcome.bought.size());
}

PodShape selecting(const PodShape& shape, std::string_view key, std::string_view value) {
  return with_rules(shape, {.node_selector = {{key, value}}});
}

struct Buying : testing::Test, Market {
  Orders orders() { return orders_of(plan()); }
  Orders orders_by(std::string_view expanders) {
    policy.expanders = parse_expanders(expanders).value();
    return orders();
  }
  void expect_all_placed() {
    const Purchase purchase = plan();
    for (std::size_t index = 0; index < demands.size(); ++index) {
      EXPECT_EQ(placed(purchase.outcomes[index]), demands[index].count) << "demand " << index;
    }
  }
};

TEST_F(Buying, UsesUncordonedRoomBeforeNewNodes) {
  sell("g", 4, 16);
  Node cordoned = make_node("cordoned");
  cordoned.cordoned = true;
  add_node(cluster, cordoned);
  add_node(cluster, make_node("open"));
  want(make_shape("web", 2000), 5);
  const Purchase purchase = plan();
  EXPECT_EQ(orders_of(purchase), (Orders{{"g", 2}}));
  EXPECT_EQ(purchase.outcomes[0].on_existing, 2);
  EXPECT_EQ(purchase.outcomes[0].bought, std::vector(3, GroupId("g")));
}

TEST_F(Buying, CountsDaemons) {
  sell("g", 4, 16).next[0].daemons = {Shape(make_shape("agent", 100))};
  want(make_shape("web", 2000), 4);
  EXPECT_EQ(orders(), (Orders{{"g", 4}}));
}

TEST_F(Buying, MixesComplementaryShapes) {
  sell("g", 4, 16);
  want(make_shape("compute", 3000, 2 * kGiB), 10);
  want(make_shape("cache", 1000, 14 * kGiB), 10);
  EXPECT_EQ(orders(), (Orders{{"g", 10}}));
}

TEST_F(Buying, RightSizesTheLastNode) {
  sell("small", 2, 8);
  sell("large", 16, 64);
  want(make_shape("web", 1000, 4 * kGiB), 33);
  EXPECT_EQ(orders(), (Orders{{"large", 2}, {"small", 1}}));
}

TEST_F(Buying, PrefersOneNodeToSeveralThatCostMore) {
  sell("small", 4, 16).hourly_price = 4;
  sell("large", 6, 24).hourly_price = 7;
  want(make_shape("web", 1000, 4 * kGiB), 5);
  EXPECT_EQ(orders(), (Orders{{"large", 1}}));
}

TEST_F(Buying, PutsOtherPodsOnTheNodesThatAntiAffinityNeedsAnyway) {
  sell("small", 4, 16);
  sell("large", 48, 192);
  want(one_to_a_node(make_shape("apart", 1000, 4 * kGiB)), 16);
  want(make_shape("web", 1000, 4 * kGiB), 48);
  EXPECT_EQ(orders(), (Orders{{"small", 16}}));
}

TEST_F(Buying, EvensOutEquallyPricedZones) {
  sell_in_zones("", 4, 16);
  offers[0].size = 3;
  offers[0].next[0].node.allocatable.memory += kMiB;
  want(make_shape("web", 1000, 4 * kGiB), 24);
  EXPECT_EQ(orders(), (Orders{{"b", 3}, {"c", 3}}));
}

TEST_F(Buying, TakesWhatQuotaAllowsAndPlacesTheRestElsewhere) {
  sell("first", 8, 32).quotas = {{"family", 14, 8}};
  sell("sibling", 8, 32).quotas = {{"family", 14, 8}};
  want(make_shape("web", 8000), 8);
  const Purchase purchase = plan();
  EXPECT_EQ(orders_of(purchase), (Orders{{"first", 1}}));
  EXPECT_EQ(std::get<QuotaExceeded>(purchase.outcomes[0].unmet.at(1).why).name, "family");

  sell("other", 8, 32).hourly_price *= 2;
  EXPECT_EQ(orders(), (Orders{{"first", 1}, {"other", 7}}));
}

TEST_F(Buying, ServesEarlierDemandsFirstWhenShort) {
  sell("a", 4, 16);
  sell("b", 4, 16);
  want(selecting(make_shape("urgent", 2100), "pool", "a"), 2);
  want(selecting(make_shape("later", 4000, 16 * kGiB), "pool", "b"), 5);
  policy.max_nodes = 3;
  EXPECT_EQ(orders(), (Orders{{"a", 2}, {"b", 1}}));
  EXPECT_EQ(orders_by("least-waste"), (Orders{{"a", 2}, {"b", 1}}));
}

TEST_F(Buying, GivesThePodsOwnRefusalBeforeAFullGroup) {
  sell("tiny", 1, 4).max_size = 0;
  sell("full", 4, 16).max_size = 0;
  want(make_shape("web", 2000), 1);
  const std::vector<Objection> unmet = plan().outcomes[0].unmet;
  ASSERT_EQ(unmet.size(), 2);
  EXPECT_EQ(std::get<Refusal>(unmet[0].why).filter, Filter::kNodeResourcesFit);
  EXPECT_TRUE(std::holds_alternative<GroupFull>(unmet[1].why));
}

TEST_F(Buying, SpreadsOverZonesInOneDecision) {
  sell_in_zones("", 4, 16);
  want(with_spread(make_shape("web", 2000), kZoneLabel), 30);
  const Orders even = {{"a", 5}, {"b", 5}, {"c", 5}};
  EXPECT_EQ(orders(), even) << "with no node in any zone";
  for (Offer& offer : offers) add_full_node(offer);
  for (const std::string_view expander : {"", "least-waste", "random", "most-pods"}) {
    for (const bool balance : {false, true}) {
      policy.balance = balance;
      EXPECT_EQ(orders_by(expander), even) << expander;
      expect_all_placed();
    }
  }
}

TEST_F(Buying, BuysNoMoreThanASpreadCanUseWhenAZoneIsFull) {
  sell_in_zones("", 4, 16);
  for (Offer& offer : offers) add_full_node(offer);
  offers[2].max_size = 1;
  want(with_spread(make_shape("web", 2000), kZoneLabel), 30);
  EXPECT_EQ(orders(), (Orders{{"a", 1}, {"b", 1}}));
}

TEST_F(Buying, SpreadsOverTheZonesOfOneGroup) {
  sell_across_zones("g", 4, 16);
  want(with_spread(make_shape("web", 2000), kZoneLabel), 12);
  EXPECT_EQ(orders(), (Orders{{"g", 6}}));
  expect_all_placed();
}

TEST_F(Buying, GrowsAGroupUntilTheCloudReachesThePodsZone) {
  sell_across_zones("g", 4, 16);
  want(selecting(make_shape("db", 4000), kZoneLabel.str(), "b"), 1);
  for (const std::string_view expander : {"", "least-waste", "priority"}) {
    offers[0].next[1].peers = 0;
    demands[0].count = 1;
    EXPECT_EQ(orders_by(expander), (Orders{{"g", 2}})) << expander;
    demands[0].count = 2;
    EXPECT_EQ(orders(), (Orders{{"g", 5}})) << expander;
    offers[0].next[1].peers = 2;  // The others must catch up first.
    EXPECT_EQ(orders(), (Orders{{"g", 9}})) << expander;
    expect_all_placed();
  }
}

TEST_F(Buying, DoesNotBuyAFleetToReachOneZone) {
  sell_across_zones("g", 4, 16).next[1].peers = 20;
  want(selecting(make_shape("db", 4000), kZoneLabel.str(), "b"), 1);
  EXPECT_EQ(orders(), Orders());
}

TEST_F(Buying, CountsTheNodesOnTheWayToAZoneAgainstAGroup) {
  sell_across_zones("wide", 4, 16);
  sell("zonal", 5, 20, Labels{{kZoneLabel.str(), "c"}});
  want(selecting(make_shape("db", 4000), kZoneLabel.str(), "c"), 1);
  for (const std::string_view expander : {"", "least-waste", "least-nodes", "price"}) {
    EXPECT_EQ(orders_by(expander), (Orders{{"zonal", 1}})) << expander;
  }
  policy.priorities = Priorities::make({{1, {"wide"}}}).value();
  EXPECT_EQ(orders_by("priority"), (Orders{{"wide", 3}}));
}

TEST_F(Buying, BuysNothingTowardsAZoneThatALimitPutsOutOfReach) {
  Offer& offer = sell_across_zones("g", 4, 16);
  want(selecting(make_shape("db"), kZoneLabel.str(), "c"), 1);
  offer.quotas = {{"cores", 11, 4}};
  EXPECT_EQ(orders(), Orders{});
  EXPECT_EQ(std::get<QuotaExceeded>(plan().outcomes[0].unmet.at(0).why).name, "cores");
  offer.max_size = 2;
  const std::vector<Objection> unmet = plan().outcomes[0].unmet;
  ASSERT_EQ(unmet.size(), 1);
  EXPECT_TRUE(std::holds_alternative<GroupFull>(unmet[0].why));
}

TEST_F(Buying, SpreadsOverHostnames) {
  sell("g", 4, 16);
  want(with_spread(make_shape("web", 1000), kHostnameLabel), 8);
  EXPECT_EQ(orders(), (Orders{{"g", 2}}));
  add_full_node(offers[0]);  // It holds the minimum at 0.
  EXPECT_EQ(orders(), (Orders{{"g", 8}}));
}

TEST_F(Buying, KeepsPodsThatSeekEachOtherInOneZone) {
  sell_in_zones("", 4, 16);
  want(with_affinity(make_shape("client", 2000), "server", kZoneLabel), 4);
  want(with_affinity(make_shape("server", 2000), "server", kZoneLabel), 4);
  EXPECT_EQ(orders(), (Orders{{"a", 4}}));
  expect_all_placed();
}

TEST_F(Buying, MakesRoomForAPodBesideTheOneItWaitsFor) {
  sell("small", 2, 8);
  sell("large", 8, 32);
  want(with_affinity(make_shape("sidekick", 2000), "hero", kHostnameLabel), 2);
  want(make_shape("hero", 2000, 8 * kGiB), 1);
  EXPECT_EQ(orders(), (Orders{{"large", 1}}));
  expect_all_placed();
}

TEST_F(Buying, PriceAloneNeverPicksARiskyGroup) {
  sell("spot", 4, 16).is_spot = true;
  sell("burstable", 4, 16).is_burstable = true;
  sell("gpu", 4, 16).next[0].node.allocatable.set(Symbol("nvidia.com/gpu"), 1);
  sell("arm", 4, 16, Labels{{kArchLabel.str(), "arm64"}});
  sell("windows", 4, 16, Labels{{kOsLabel.str(), "windows"}});
  sell("plain", 4, 16).hourly_price *= 10;
  want(make_shape("web", 4000), 2);
  EXPECT_EQ(orders(), (Orders{{"plain", 2}}));
  offers.back().max_size = 1;
  EXPECT_EQ(orders(), (Orders{{"plain", 1}, {"burstable", 1}}));
}

TEST_F(Buying, FollowsTheArchitectureThatAShapeIsKnownToRunOn) {
  sell("amd", 4, 16, Labels{{kArchLabel.str(), "amd64"}});
  sell("arm", 4, 16, Labels{{kArchLabel.str(), "arm64"}}).hourly_price *= 2;
  want(make_shape("web", 4000), 1);
  const NodeId arm = add_full_node(offers[1]);
  EXPECT_EQ(orders(), (Orders{{"arm", 1}})) << "the commonest";
  add_full_node(offers[1]);
  const NodeId amd = add_full_node(offers[0]);
  EXPECT_EQ(orders(), (Orders{{"amd", 1}})) << "the usual one, however rare";
  cluster.placement().add_pod(arm, demands[0].shape);
  EXPECT_EQ(orders(), (Orders{{"arm", 1}})) << "its own";
  cluster.placement().add_pod(amd, demands[0].shape);
  offers[0].hourly_price *= 4;
  EXPECT_EQ(orders(), (Orders{{"amd", 1}})) << "the pod on arm may be crashing";
}

TEST_F(Buying, RulingOneArchitectureOutDoesNotVouchForAnother) {
  sell("amd", 4, 16, Labels{{kArchLabel.str(), "amd64"}}).hourly_price *= 2;
  sell("arm", 4, 16, Labels{{kArchLabel.str(), "arm64"}});
  const auto orders_for = [&](Requirement::Operator op, std::vector<Symbol> values) {
    const NodeSelector affinity{{{.on_labels = {{kArchLabel, op, std::move(values)}}}}};
    demands = {{Shape(with_rules(make_shape("web", 4000), {.affinity = affinity})), 1}};
    return orders();
  };
  using enum Requirement::Operator;
  EXPECT_EQ(orders_for(kNotIn, {Symbol("s390x")}), (Orders{{"amd", 1}}));
  EXPECT_EQ(orders_for(kExists, {}), (Orders{{"amd", 1}}));
  EXPECT_EQ(orders_for(kIn, {Symbol("amd64"), Symbol("arm64")}), (Orders{{"arm", 1}}));
}

TEST_F(Buying, ANewRevisionKeepsToItsWorkloadsArchitecture) {
  sell("amd", 4, 16, Labels{{kArchLabel.str(), "amd64"}});
  sell("arm", 4, 16, Labels{{kArchLabel.str(), "arm64"}}).hourly_price *= 2;
  add_full_node(offers[0]);
  const auto revision = [](const char* name) {
    PodShape web = make_shape("web", 4000);
    for (const char* label : {"pod-template-hash", "version", "helm.sh/chart", "job-name"}) {
      web.labels.set(Symbol(label), Symbol(name));
    }
    return web;
  };
  cluster.placement().add_pod(add_full_node(offers[1]), Shape(revision("old")));
  want(revision("new"), 1);
  EXPECT_EQ(orders(), (Orders{{"arm", 1}}));
}

TEST_F(Buying, NodesThatAPodCannotUseSayNothingOfItsPlatform) {
  sell("usual", 4, 16, Labels{{kArchLabel.str(), "amd64"}, {kOsLabel.str(), "linux"}});
  offers[0].hourly_price *= 2;
  sell("windows", 4, 16, Labels{{kArchLabel.str(), "amd64"}, {kOsLabel.str(), "windows"}});
  sell("arm", 4, 16, Labels{{kArchLabel.str(), "arm64"}, {kOsLabel.str(), "linux"}});
  add_full_node(offers[1]);
  for (const char* name : {"reserved-1", "reserved-2"}) {
    Node node = make_node(name, 4000, 16 * kGiB, {{kArchLabel.str(), "arm64"}});
    node.taints = {{.key = Symbol("dedicated"), .effect = Effect::kNoSchedule}};
    add_node(cluster, node);
  }
  want(make_shape("web", 4000), 1);
  EXPECT_EQ(orders(), (Orders{{"usual", 1}}));
}

TEST_F(Buying, LeavesRoomForExpectedPodsButBuysNoNodeForThem) {
  sell("small", 4, 16);
  sell("large", 16, 64);
  want(make_shape("web", 2600, 10 * kGiB), 1);
  EXPECT_EQ(orders(), (Orders{{"small", 1}}));
  expected = {{demands[0].shape, 40}};
  EXPECT_EQ(orders(), (Orders{{"large", 1}}));
  offers[1].is_spot = true;
  EXPECT_EQ(orders(), (Orders{{"small", 1}}));
}

TEST_F(Buying, TheFloorKnowsWhatTheSumOfRequestsDoesNot) {
  const double node = sell("g", 4, 16).hourly_price;
  sell("spot", 4, 16).hourly_price /= 10;
  offers[1].is_spot = true;
  want(make_shape("over-half", 2100, kGiB), 10);
  EXPECT_NEAR(floor_of(plan()), 10 * node, 0.02 * node);
  demands = {{Shape(one_to_a_node(make_shape("apart", 100))), 7}};
  EXPECT_NEAR(floor_of(plan()), 7 * node, 0.02 * node);
}

TEST_F(Buying, TheFloorWeighsResourcesByScarcityEvenWithoutSteps) {
  sell("lean", 4, 8).hourly_price = 1;
  sell("rich", 4, 32).hourly_price = 2;
  want(make_shape("web", 1000, 4 * kGiB), 24);
  EXPECT_NEAR(floor_of(plan(), 0), 4 * 1 + 2 * 2, 0.01);
}

TEST_F(Buying, ObeysEachExpander) {
  sell("snug", 2, 8);
  sell("roomy", 16, 64);
  sell("cheap", 4, 64).hourly_price = 0.01;
  want(make_shape("web", 2000, 8 * kGiB), 3);
  EXPECT_EQ(orders_by("least-waste"), (Orders{{"snug", 3}}));
  EXPECT_EQ(orders_by("least-nodes"), (Orders{{"roomy", 1}}));
  EXPECT_EQ(orders_by("price"), (Orders{{"cheap", 2}}));
  EXPECT_EQ(orders_by("most-pods,least-waste"), (Orders{{"snug", 3}}));
  want(make_shape("big", 10000), 1);
  EXPECT_EQ(orders_by("most-pods,least-waste"), (Orders{{"roomy", 1}}));
}

TEST_F(Buying, SettlesTiesByTheSeed) {
  sell_in_zones("", 4, 16);
  want(make_shape("web", 4000), 2);
  std::set<Orders> seen;
  for (policy.seed = 0; policy.seed < 30; ++policy.seed) {
    seen.insert(orders_by("random"));
    EXPECT_EQ(orders_by("random"), orders_by("least-waste"));
  }
  EXPECT_EQ(seen.size(), 3);
}

TEST_F(Buying, UsesALowerPriorityOnlyForWhatIsLeft) {
  sell("unranked", 4, 16);
  sell("on-demand", 4, 16).max_size = 3;
  sell("spot", 4, 16).max_size = 2;
  policy.priorities = Priorities::make({{-5, {"demand"}}, {50, {"^spot$"}}}).value();
  want(make_shape("web", 4000), 4);
  EXPECT_EQ(orders_by("priority"), (Orders{{"spot", 2}, {"on-demand", 2}}));
  demands[0].count = 6;
  EXPECT_EQ(orders(), (Orders{{"spot", 2}, {"on-demand", 3}, {"unranked", 1}}));
}

TEST_F(Buying, BalancesSimilarGroupsSmallestFirst) {
  sell_in_zones("", 4, 16);
  offers[0].size = 4;
  offers[1].size = 1;
  offers[2].max_size = 2;
  policy.balance = true;
  want(make_shape("web", 4000), 5);
  EXPECT_EQ(orders_by("least-waste"), (Orders{{"b", 3}, {"c", 2}}));
  demands = {{Shape(selecting(make_shape("pinned", 4000), kZoneLabel.str(), "a")), 3}};
  EXPECT_EQ(orders(), (Orders{{"a", 3}}));
}

void fill_at_random(Market& market, std::mt19937& random, bool constrained) {
  for (int family = between(random, 1, 3); family > 0; --family) {
    const int cores = 4 << between(random, 0, 2);
    market.sell_in_zones(fmt::format("f{}", family), cores, cores << between(random, 1, 3));
  }
  for (Offer& offer : market.offers) {
    offer.hourly_price *= between(random, 9, 11) / 10.;
    offer.next[0].daemons = {Shape(make_shape("agent", 100, 100 * kMiB))};
    if (between(random, 0, 2) == 0) market.add_full_node(offer);
    if (between(random, 0, 5) == 0) offer.max_size = offer.size + between(random, 0, 3);
  }
  for (int n = between(random, 0, 3); n > 0; --n) {
    const Node node = make_node(fmt::format("n{}", n), between(random, 500, 4000));
    add_node(market.cluster, in_zone(node, "b"));
  }
  for (int app = between(random, 1, 8); app > 0; --app) {
    const PodShape shape = random_app(random, app, 250);
    const std::vector variants = {shape,
                                  shape,
                                  one_to_a_node(shape),
                                  with_spread(shape, kZoneLabel),
                                  with_spread(shape, kHostnameLabel, 2),
                                  selecting(shape, kZoneLabel.str(), "a"),
                                  with_affinity(shape, "app1", kZoneLabel),
                                  with_affinity(shape, "app2", kHostnameLabel)};
    market.want(variants[constrained ? random() % variants.size() : 0], between(random, 1, 12));
  }
  const std::vector<std::string_view> chains = {"", "", "least-waste", "random", "least-nodes"};
  market.policy.expanders = parse_expanders(chains[random() % chains.size()]).value();
  market.policy.balance = between(random, 0, 1) == 1;
}

// The cheapest of all the ways to split a few pods among nodes.
double optimum(const Market& market) {
  std::vector<Resources> pods;
  for (const auto& [shape, count] : market.demands) pods.insert(pods.end(), count, shape->requests);
  std::vector<double> least(1U << pods.size(), INFINITY);
  for (unsigned set = 1; set < least.size(); ++set) {
    Resources sum;
    for (std::size_t pod = 0; pod < pods.size(); ++pod) {
      if ((set >> pod & 1U) != 0) sum += pods[pod];
    }
    for (const Offer& offer : market.offers) {
      if (offer.next[0].free().covers(sum)) least[set] = std::min(least[set], offer.hourly_price);
    }
    for (unsigned part = (set - 1) & set; part > 0; part = (part - 1) & set) {
      least[set] = std::min(least[set], least[part] + least[set ^ part]);
    }
  }
  return least.back();
}

TEST(Floor, IsUnderTheOptimumAndCloseToIt) {
  double floors = 0;
  double optima = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    Market market;
    for (const int gib : {8, 16, 32}) {
      market.sell(fmt::format("m{}", gib), 4, gib).hourly_price *= between(random, 8, 12) / 10.;
    }
    for (int app = 0; app < 4; ++app) market.want(random_app(random, app, 250), 2);
    const Purchase purchase = market.plan();
    const double best = optimum(market);
    for (const int steps : {0, 3000, 1'000'000}) {
      EXPECT_LE(market.floor_of(purchase, steps), best + 1e-9) << "seed " << seed;
    }
    floors += market.floor_of(purchase);
    optima += best;
  }
  EXPECT_GT(floors, 0.93 * optima);
}

TEST(Safety, RiskyGroupsSellOnlyWhatTheOthersCannotAndLimitsHold) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    Market market;
    market.sell("spot", 16, 64).is_spot = true;
    market.sell("burstable", 4, 32).is_burstable = true;
    market.sell("arm", 8, 32, Labels{{kArchLabel.str(), "arm64"}});
    market.sell("windows", 8, 64, Labels{{kOsLabel.str(), "windows"}});
    for (Offer& offer : market.offers) offer.hourly_price *= between(random, 1, 9) / 10.;
    const int quota = seed % 2 == 0 ? 10'000 : between(random, 0, 60);
    market.sell("small", 4, 32).quotas = {{"cores", quota, 4}};
    market.sell("large", 16, 64).quotas = {{"cores", quota, 16}};
    const int most = market.offers.back().max_size = between(random, 0, 3);
    for (int app = between(random, 1, 6); app > 0; --app) {
      market.want(random_app(random, app, 250), between(random, 1, 10));
    }
    market.expected = {{market.demands[0].shape, between(random, 0, 30)}};

    const Purchase purchase = market.plan();
    Orders orders = orders_of(purchase);
    const int cores = 4 * orders["small"] + 16 * orders["large"];
    EXPECT_LE(cores, quota);
    EXPECT_LE(orders["large"], most);
    if (orders["spot"] + orders["burstable"] + orders["arm"] + orders["windows"] > 0) {
      EXPECT_GT(cores + 4, quota) << "another small node was on sale";
    }
    EXPECT_LE(market.floor_of(purchase, 50'000), market.price_of(purchase) + 1e-9);
  }
}

TEST(Stability, NothingMoreIsBoughtWhileTheNodesAreOnTheirWay) {
  std::vector<unsigned> seeds(100);
  std::iota(seeds.begin(), seeds.end(), 0);
  seeds.insert(seeds.end(), {1759, 2323});  // These buy in order, and are then planned for price.
  for (const unsigned seed : seeds) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    Market market;
    fill_at_random(market, random, seed % 3 != 0);
    Placement& placement = market.cluster.placement();

    Purchase first;
    {
      const Trial trial(placement);
      const std::vector<NodeId> old_nodes = placement.node_ids();
      first = plan_purchase(market.cluster, market.demands, market.offers, market.policy);
      for (const NodeId node : placement.node_ids()) {
        if (std::ranges::count(old_nodes, node) > 0) continue;
        EXPECT_GT(placement.pods(node).size(), 1) << "a node has only its daemon";
      }
    }
    for (const PredictedNode& node : market.order(first, random)) add_predicted(placement, node);
    for (const Offer& offer : market.offers) EXPECT_LE(offer.size, offer.max_size);

    const Purchase second = market.plan();
    EXPECT_EQ(orders_of(second), Orders{});
    int change = 0;
    for (std::size_t index = 0; index < market.demands.size(); ++index) {
      change += placed(second.outcomes[index]) - placed(first.outcomes[index]);
    }
    EXPECT_GE(change, 0);
  }
}

TEST(Stability, GroupsThatSpanZonesBringWhatWasPlannedWithinTheirLimits) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    Market market;
    fill_at_random(market, random, true);
    market.offers.resize(seed % 2);
    const int quota = between(random, 1, 60);
    market.sell_across_zones("wide", 8, 32, {between(random, 0, 3), between(random, 0, 3), 1})
        .quotas = {{"nodes", quota, 1}};

    const Purchase first = market.plan();
    for (const PredictedNode& node : market.order(first, random)) {
      add_predicted(market.cluster.placement(), node);
    }
    Offer& wide = market.offers.back();
    EXPECT_LE(wide.size, quota);
    wide.quotas[0].remaining -= wide.size;
    EXPECT_EQ(orders_of(market.plan()), Orders{});
  }
}

}  // namespace
}  // namespace bellows::test
