#include "tests/e2e/cluster_api.h"

namespace bellows::playground {
namespace {

using Consolidation = OnClusterApi;

TEST_F(Consolidation, ReplacesABusyNodeOnlyOnceTheSmallerOneIsReady) {
  add_running({.name = "large", .replicas = 1, .cpu = "12", .memory = "48Gi"});
  capi.add({.name = "small", .cpu = "8", .memory = "32Gi", .node = {.register_after = 2s}});
  deploy(api, {.name = "web", .replicas = 2, .cpu = "3"});
  deploy(api, {.name = "api", .replicas = 3, .cpu = "500m"});
  EVENTUALLY(ready_pods(api) == 5);

  Bellows& bellows = start_bellows(shrinking_quickly());
  const auto evictions = [&] {
    return bellows.metric(R"(cluster_autoscaler_evicted_pods_total{eviction_result="succeeded")");
  };
  EVENTUALLY(capi.replicas("small") == 1);
  EXPECT_TRUE(has_event("ConsolidationPlanned", "replace large-001 with 1 node"));

  // Read in this order, an eviction with no second node can only have come too early.
  bool came_early = false;
  EVENTUALLY(came_early |= evictions() > 0 && !has_node("small-001"), capi.replicas("large") == 0);
  EXPECT_FALSE(came_early);
  EVENTUALLY(ready_pods(api) == 5 && nodes(api).size() == 1);
  EXPECT_EQ(evictions(), 5);
  EXPECT_EQ(capi.replicas("small"), 1);
  EXPECT_TRUE(events(api, "TriggeredScaleUp").empty());
  EVENTUALLY(bellows.metric("cluster_autoscaler_consolidation_hourly_savings") > 0.19);
}

}  // namespace
}  // namespace bellows::playground
