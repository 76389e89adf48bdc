#include <gtest/gtest.h>

#include "sim/simulation.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

constexpr std::uint64_t kSeeds = 3;

struct History {
  sim::Measures settled;
  sim::Measures later;
  std::size_t kept_waiting = 0;  // Pods that found no node at once after the load fell.
};

// The load rises, falls and then stays level for days, with a restart on each.
History play(std::uint64_t seed, bool consolidates, int app_count = 6, Duration to_settle = 6h) {
  Options options{.scan_interval = 5min};
  options.group_defaults.consolidate = consolidates;
  sim::Simulation sim({.options = options, .seed = seed});
  for (const int cores : {4, 16}) {
    for (const int gib : {2 * cores, 8 * cores}) {
      const Resources capacity = make_node("", cores * std::int64_t{1000}, gib * kGiB).capacity;
      sim.cloud.add({.group = {.id = GroupId(fmt::format("c{}-m{}", cores, gib)),
                               .node_template = {.capacity = capacity},
                               .default_bounds = {0, 500},
                               .hourly_price = estimate_hourly_price(capacity)}});
    }
  }
  sim::Random random(seed);
  std::vector<sim::AppId> apps;
  for (int index = 0; index < app_count; ++index) {
    const std::string name = fmt::format("app{}", index);
    const int millicores = random.between(500, 2500);
    apps.push_back(sim.kubernetes.add(
        {.name = name,
         .shape = make_shape(name, millicores, millicores * kMiB * random.between(1, 6)),
         .replicas = random.between(8, 12)}));
  }
  sim.run_for(5min);
  for (const sim::AppId app : apps) sim.kubernetes.resize(app, random.between(2, 6));
  const auto bound_before = std::ssize(sim.measures().pods.waits);
  sim.run_for(to_settle);

  History history{.settled = sim.measures()};
  const std::vector<Duration>& waits = history.settled.pods.waits;
  history.kept_waiting = std::count_if(waits.begin() + bound_before, waits.end(),
                                       [](Duration wait) { return wait > 0s; });
  for (int day = 0; day < 3 && consolidates; ++day) {
    sim.run_for(24h);
    sim.bellows.stop();
    sim.bellows.start();
  }
  history.later = sim.measures();
  return history;
}

TEST(Consolidation, SavesMoneyStrandsNoPodAndComesToRest) {
  double with = 0;
  double without = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const History history = play(seed, true);
    EXPECT_EQ(history.kept_waiting, 0) << "seed " << seed;
    EXPECT_EQ(history.later.pods.killed, 0) << "seed " << seed;
    EXPECT_EQ(history.later.pods.evicted, history.settled.pods.evicted) << "seed " << seed;
    EXPECT_EQ(history.later.machines.bought, history.settled.machines.bought) << "seed " << seed;
    with += history.later.machines.hourly_cost;
    without += play(seed, false).later.machines.hourly_cost;
  }
  EXPECT_LT(with, without);
}

// Too many nodes for one search, so moves are found, reviewed and made a neighbourhood at a time.
TEST(Consolidation, ALargeClusterComesToRestToo) {
  constexpr int kApps = 190;
  const History history = play(1, true, kApps, 24h);
  EXPECT_GT(history.later.nodes, 64);
  EXPECT_EQ(history.later.pods.killed, 0);
  EXPECT_EQ(history.later.pods.waiting, 0);
  EXPECT_EQ(history.later.pods.evicted, history.settled.pods.evicted);
  EXPECT_LT(history.later.machines.hourly_cost,
            0.95 * play(1, false, kApps).later.machines.hourly_cost);
}

}  // namespace
}  // namespace bellows::test
