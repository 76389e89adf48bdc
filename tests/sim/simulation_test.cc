#include "sim/simulation.h"

#include <gtest/gtest.h>

#include "tests/support/builders.h"

namespace bellows::test {
namespace {

using sim::App;
using sim::Simulation;

std::size_t pods_on(const Simulation& sim, std::string_view node) {
  return sim.kubernetes.api().pods_on(NodeName(node)).size();
}

App bare(std::string_view name, std::int64_t millicores, std::int64_t memory = 0) {
  return {
      std::string(name), make_shape(name, millicores, memory), {.owner_kind = WorkloadKind::kNone}};
}

TEST(Scheduler, SpreadsReplicasEvenOntoAFullerNode) {
  Simulation sim;
  for (const char* name : {"empty", "busy"}) sim.kubernetes.put(make_node(name));
  App load = bare("load", 1000, 4 * kGiB);
  load.pinned = {NodeName("busy")};
  sim.kubernetes.add(load);
  sim.kubernetes.add({.name = "web", .shape = make_shape("web", 10), .replicas = 2});
  sim.settle();
  EXPECT_EQ(pods_on(sim, "empty"), 1);
  EXPECT_EQ(pods_on(sim, "busy"), 2);
}

TEST(Scheduler, TakesTheEmptierNodeUnlessItHasASoftTaint) {
  for (const bool is_tainted : {false, true}) {
    Simulation sim;
    Node large = make_node("large", 16000, 64 * kGiB);
    if (is_tainted)
      large.taints.push_back({.key = kCandidateTaint, .effect = Effect::kPreferNoSchedule});
    sim.kubernetes.put(large);
    sim.kubernetes.put(make_node("small"));
    sim.kubernetes.add(bare("job", 1000, 4 * kGiB));
    sim.settle();
    EXPECT_EQ(pods_on(sim, is_tainted ? "small" : "large"), 1);
  }
}

TEST(Scheduler, PreemptsNoMoreThanItMust) {
  Simulation sim;
  sim.kubernetes.put(make_node("only"));
  sim.kubernetes.add({.name = "low", .shape = make_shape("low", 1000), .replicas = 4});
  sim.settle();
  App high = bare("high", 2000);
  high.traits.priority = 10;
  sim.kubernetes.add(high);
  sim.run_for(1min);
  const sim::PodMeasures pods = sim.measures().pods;
  EXPECT_EQ(pods.preempted, 2);
  EXPECT_EQ(pods.running, 3);
  EXPECT_EQ(pods.waiting, 2);
}

TEST(Measures, FollowAJobFromItsOrderToItsMachinesRemoval) {
  Simulation sim;
  sim.cloud.add({.group = {.id = GroupId("a"),
                           .node_template = {.capacity = make_node("").capacity},
                           .default_bounds = {0, 5},
                           .hourly_price = 2},
                 .boot_time = 2min});
  App job = bare("job", 3000);
  job.lifetime = 18min;
  sim.kubernetes.add(job);
  sim.run_for(2h);

  // Two minutes to boot, eighteen of work and ten of being unneeded.
  const sim::Measures measures = sim.measures();
  EXPECT_NEAR(measures.machines.cost, 1, 0.01);
  EXPECT_EQ(measures.machines.peak, 1);
  EXPECT_EQ(measures.nodes, 0);
  EXPECT_NEAR(to_seconds(measures.pods.wait_at(1)), 120, 1);
  EXPECT_NEAR(measures.pods.waiting_seconds, 120, 1);
}

}  // namespace
}  // namespace bellows::test
