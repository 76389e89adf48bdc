#include "tests/e2e/cluster_api.h"

namespace bellows::playground {
namespace {

using ScaleUp = OnClusterApi;

TEST_F(ScaleUp, GrowsFromNoNodesOnceWhileMachinesBoot) {
  capi.add({.name = "md", .node = {.register_after = 1s, .ready_after = 1s}});
  deploy(api, {.name = "web", .replicas = 10});
  EVENTUALLY(unschedulable_pods(api) == 10);
  Bellows& bellows = start_bellows(on_cluster_api({"--scan-interval=100ms"}));

  EVENTUALLY(ready_pods(api) == 10);
  EXPECT_EQ(capi.sizes("md"), (std::vector{0, 3}));
  EVENTUALLY(has_event("TriggeredScaleUp", "MachineDeployment/default/md 0->3 (max: 10)"));
  EVENTUALLY(bellows.metric("cluster_autoscaler_scaled_up_nodes_total") == 3);
  EVENTUALLY(bellows.metric(R"(cluster_autoscaler_nodes_count{state="ready")") == 3);
}

TEST_F(ScaleUp, ReadsSizeFromTheInfrastructureTemplateAndAllowsForDaemonSets) {
  capi.add({.name = "md", .capacity_annotations = false});
  api.apply_yaml(R"(
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    spec:
      selector: {matchLabels: {app: agent}}
      template:
        metadata: {labels: {app: agent}}
        spec:
          priorityClassName: system-node-critical
          containers: [{name: agent, image: agent, resources: {requests: {cpu: 1500m}}}]
  )");
  deploy(api, {.name = "web", .replicas = 6});
  EVENTUALLY(unschedulable_pods(api) == 6);
  start_bellows(on_cluster_api());

  EVENTUALLY(ready_pods(api, "web") == 6 && ready_pods(api, "agent") == 3);
  EXPECT_EQ(capi.sizes("md"), (std::vector{0, 3}));
}

TEST_F(ScaleUp, SpreadsOverZonesInOnePlan) {
  for (const char* zone : {"a", "b", "c"}) {
    capi.add({.name = zone, .zone = zone, .node = {.register_after = 2s}});
  }
  deploy(api, {.name = "web", .replicas = 18, .pod = spread_over_zones("web")});
  EVENTUALLY(unschedulable_pods(api) == 18);
  start_bellows(on_cluster_api());

  EVENTUALLY(ready_pods(api) == 18);
  for (const char* zone : {"a", "b", "c"}) EXPECT_EQ(capi.sizes(zone), (std::vector{0, 2})) << zone;
}

TEST_F(ScaleUp, FollowsSelectorsTaintsAndAntiAffinity) {
  capi.add({.name = "plain"});
  capi.add({.name = "tainted", .node = {.taints = {kRepelsPods}}});
  start_bellows(on_cluster_api());
  Json tolerant = in_group("tainted");
  tolerant["spec"]["tolerations"].push_back({{"key", "dedicated"}, {"operator", "Exists"}});
  deploy(api, {.name = "special", .pod = tolerant});
  deploy(api, {.name = "lonely", .replicas = 3, .cpu = "100m", .pod = one_to_a_node("lonely")});

  EVENTUALLY(ready_pods(api) == 4);
  EXPECT_EQ(capi.replicas("plain"), 3);
  EXPECT_EQ(capi.replicas("tainted"), 1);
}

TEST_F(ScaleUp, StopsAtTheMaximumAndSaysWhyPodsWait) {
  capi.add({.name = "md", .max = 2});
  start_bellows(on_cluster_api());
  deploy(api, {.name = "huge", .cpu = "64"});
  EVENTUALLY(has_event("NotTriggerScaleUp", "Insufficient cpu"));
  EXPECT_EQ(capi.replicas("md"), 0);

  deploy(api, {.name = "web", .replicas = 4, .cpu = "3"});
  EVENTUALLY(ready_pods(api) == 2 && has_event("NotTriggerScaleUp", "max node group size reached"));
  EXPECT_EQ(std::ranges::max(capi.sizes("md")), 2);
}

class Fallback : public OnClusterApi {
 protected:
  // The small group suits the pod best, so it is tried first.
  void expect_fallback(Boot boot, Strings annotations = {}) {
    capi.add({.name = "small", .annotations = std::move(annotations), .boot = boot});
    capi.add({.name = "large", .cpu = "16", .memory = "64Gi"});
    start_bellows(on_cluster_api({"--scan-interval=1s"}));
    deploy(api, {.name = "web", .cpu = "3"});

    EVENTUALLY(ready_pods(api) == 1 && capi.machines("small").empty());
    EXPECT_EQ(capi.sizes("small"), (std::vector{0, 1, 0}));
    EXPECT_EQ(capi.sizes("large"), (std::vector{0, 1}));
    EVENTUALLY(status().contains("Backoff"));
  }

  const Strings short_patience_ = {
      {"cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime", "2s"}};
};

TEST_F(Fallback, WhenAMachineFails) { expect_fallback(Boot::kFails); }
TEST_F(Fallback, WhenAMachineGetsNoVm) { expect_fallback(Boot::kNoVm, short_patience_); }
TEST_F(Fallback, WhenAVmNeverJoins) { expect_fallback(Boot::kNeverJoins, short_patience_); }

TEST_F(ScaleUp, RaisesAGroupToItsMinimumExactlyOnce) {
  capi.add({.name = "md", .min = 2, .node = {.register_after = 2s}});
  Bellows& first = start_bellows(shrinking_quickly());
  EVENTUALLY(capi.replicas("md") == 2);
  EXPECT_EQ(first.stop(), 0);

  start_bellows(shrinking_quickly());
  EVENTUALLY(ready_nodes(api) == 2);
  await_removal_of_a_spare_node();
  EXPECT_EQ(capi.sizes("md"), (std::vector{0, 2}));
}

TEST_F(ScaleUp, LeavesTheMinimumAloneWhenTold) {
  capi.add({.name = "md", .min = 2});
  start_bellows(shrinking_quickly({"--enforce-node-group-min-size=false"}));
  await_removal_of_a_spare_node();
  EXPECT_EQ(capi.sizes("md"), std::vector{0});
}

TEST_F(ScaleUp, TouchesOnlyDiscoveredGroups) {
  capi.add({.name = "theirs", .min = 1, .labels = {{"team", "other"}}});
  capi.add({.name = "unbounded", .max = 0, .labels = {{"team", "ours"}}});
  capi.add({.name = "ours", .cpu = "16", .labels = {{"team", "ours"}}});
  start_bellows(
      on_cluster_api({"--node-group-auto-discovery=clusterapi:namespace=default,clusterName="
                      "playground,team=ours"}));
  deploy(api, {.name = "web"});

  EVENTUALLY(ready_pods(api) == 1);
  EXPECT_EQ(capi.replicas("ours"), 1);
  EXPECT_EQ(capi.replicas("theirs") + capi.replicas("unbounded"), 0);
}

}  // namespace
}  // namespace bellows::playground
