#include "tests/e2e/cluster_api.h"

namespace bellows::playground {
namespace {

using ScaleDown = OnClusterApi;

const Json kUnevictable = {
    {"metadata", {{"annotations", {{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"}}}}}};

class EveryKind : public OnClusterApi, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(, EveryKind,
                         testing::Values("MachineDeployment", "MachineSet", "MachinePool"),
                         [](const auto& test) { return test.param; });

TEST_P(EveryKind, GrowsAndThenLosesExactlyTheEmptyMachines) {
  capi.add({.name = "group", .kind = GetParam(), .delete_after = 1s});
  Bellows& bellows = start_bellows(shrinking_quickly());
  deploy(api, {.name = "web", .replicas = 3, .cpu = "3"});
  EVENTUALLY(ready_pods(api) == 3);

  // Left to itself, the controller would remove the oldest Machine first.
  Json pinned = kUnevictable;
  pinned["spec"]["nodeSelector"]["kubernetes.io/hostname"] = "group-001";
  deploy(api, {.name = "pinned", .cpu = "100m", .pod = pinned});
  EVENTUALLY(ready_pods(api, "pinned") == 1);
  const Uid survivor = uid_of(pods(api, "pinned").at(0));
  scale(api, "web", 0);

  EVENTUALLY(capi.machines("group").size() == 1);
  EXPECT_EQ(name_of(capi.machines("group").at(0)), "group-001");
  EXPECT_EQ(capi.replicas("group"), 1);
  EXPECT_EQ(uid_of(pods(api, "pinned").at(0)), survivor);
  EVENTUALLY(bellows.metric("cluster_autoscaler_scaled_down_nodes_total") == 2);

  scale(api, "pinned", 0);
  EVENTUALLY(nodes(api).empty() && capi.replicas("group") == 0);
}

TEST_F(ScaleDown, DrainsWithinTheBudget) {
  add_running({.name = "md", .replicas = 3});
  const Json slow = {{"metadata", {{"annotations", {{kStartAfter, "500ms"}}}}}};
  deploy(api, {.name = "web", .replicas = 6, .cpu = "250m", .pod = slow});
  api.apply(budget_for("web", 0));
  EVENTUALLY(ready_pods(api) == 6);
  std::set<std::string> hosts;
  for (const Json& pod : pods(api)) hosts.emplace(text_at(pod, {"spec", "nodeName"}));
  ASSERT_EQ(hosts.size(), 3) << "the scheduler is expected to spread the pods";

  Bellows& bellows = start_bellows(shrinking_quickly());
  await_removal_of_a_spare_node();
  EXPECT_EQ(capi.sizes("md"), std::vector{3});

  // The stand-in controllers drain nothing, so a node removed too early would lose two pods at
  // once.
  api.apply(budget_for("web", 1));
  int fewest = 6;
  EVENTUALLY(fewest = std::min(fewest, ready_pods(api)), nodes(api).size() == 1);
  EXPECT_GE(fewest, 5);
  EVENTUALLY(ready_pods(api) == 6);
  EXPECT_GE(bellows.metric(R"(cluster_autoscaler_evicted_pods_total{eviction_result="succeeded")"),
            4);
  EXPECT_TRUE(has_event("ScaleDown"));
  EXPECT_TRUE(std::ranges::is_sorted(capi.sizes("md"), std::greater()));
}

TEST_F(ScaleDown, KeepsANodeUntilItsPodHasStopped) {
  add_running({.name = "md", .replicas = 1});
  const Json slow = {{"metadata", {{"annotations", {{kStopAfter, "1h"}}}}},
                     {"spec", {{"terminationGracePeriodSeconds", 500}}}};
  deploy(api, {.name = "web", .cpu = "250m", .pod = slow});
  EVENTUALLY(ready_pods(api) == 1);
  const std::string pod = "/api/v1/namespaces/default/pods/" + name_of(pods(api).at(0));
  add_running({.name = "fixed", .replicas = 1, .min = 1});

  start_bellows(shrinking_quickly());
  EVENTUALLY(is_deleting(api.get(pod)));
  EXPECT_TRUE(has_taint(api.get("/api/v1/nodes/md-001"), "ToBeDeletedByClusterAutoscaler"));
  await_removal_of_a_spare_node();
  EXPECT_EQ(capi.replicas("md"), 1);

  api.remove(pod);
  EVENTUALLY(!has_node("md-001") && ready_pods(api) == 1);
}

TEST_F(ScaleDown, NeverShrinksAPoolWithoutMachines) {
  add_running({.name = "pool", .kind = "MachinePool", .replicas = 1, .pool_machines = false});
  start_bellows(shrinking_quickly());
  deploy(api, {.name = "web", .replicas = 2, .cpu = "3"});
  EVENTUALLY(ready_pods(api) == 2);
  scale(api, "web", 0);
  EVENTUALLY(pods(api).empty());

  await_removal_of_a_spare_node();
  EXPECT_EQ(capi.sizes("pool"), (std::vector{1, 2}));
  for (const Json& node : nodes(api)) EXPECT_TRUE(items_at(node, {"spec", "taints"}).empty());
  EVENTUALLY(status().contains("no Machines"));
}

TEST_F(ScaleDown, AppliesOptionsLiveAndReportsBadOnes) {
  const std::string option = "cluster.x-k8s.io/autoscaling-options-scaledownunneededtime";
  add_running({.name = "md", .replicas = 1, .annotations = {{option, "1h"}}});
  start_bellows(shrinking_quickly());
  EVENTUALLY(has_taint(api.get("/api/v1/nodes/md-001"), "DeletionCandidateOfClusterAutoscaler"));

  capi.annotate("md", option, "1 day");
  EVENTUALLY(to_text(api.get("/api/v1/events")).contains("1 day"));
  await_removal_of_a_spare_node();
  EXPECT_EQ(capi.replicas("md"), 1) << "the last good value should stand";

  capi.annotate("md", option, "1s");
  EVENTUALLY(capi.replicas("md") == 0);
}

TEST_F(ScaleDown, LeavesAPausedGroupAlone) {
  add_running({.name = "md", .replicas = 1});
  capi.annotate("md", "cluster.x-k8s.io/paused", "");
  capi.add({.name = "wanted", .annotations = {{"cluster.x-k8s.io/paused", "true"}}});
  deploy(api, {.name = "web", .pod = in_group("wanted")});
  start_bellows(shrinking_quickly());
  await_removal_of_a_spare_node();
  EXPECT_EQ(capi.sizes("md"), std::vector{1});
  EXPECT_EQ(capi.sizes("wanted"), std::vector{0});

  for (const char* group : {"md", "wanted"}) capi.annotate(group, "cluster.x-k8s.io/paused", {});
  EVENTUALLY(!has_node("md-001") && ready_pods(api) == 1);
}

TEST_F(ScaleDown, LeavesAPausedClusterAlone) {
  const std::string cluster = capi.collection("clusters") + "/playground";
  add_running({.name = "md", .replicas = 1});
  capi.add({.name = "short", .min = 1});
  api.patch(cluster, {{"spec", {{"paused", true}}}});
  start_bellows(shrinking_quickly());
  EVENTUALLY(status().contains("MachineDeployment/default/md"));
  THROUGHOUT(3s, capi.replicas("md") == 1 && capi.replicas("short") == 0);

  api.patch(cluster, {{"spec", {{"paused", false}}}});
  EVENTUALLY(capi.replicas("md") == 0 && capi.replicas("short") == 1);
}

TEST_F(ScaleDown, WaitsForARolloutButStillGrows) {
  add_running({.name = "md", .replicas = 1});
  capi.begin_rollout("md");
  start_bellows(shrinking_quickly());
  await_removal_of_a_spare_node();
  EXPECT_EQ(capi.sizes("md"), std::vector{1});

  deploy(api, {.name = "web", .replicas = 2, .cpu = "3"});
  EVENTUALLY(ready_pods(api) == 2);
  scale(api, "web", 0);
  capi.finish_rollout("md");
  EVENTUALLY(capi.replicas("md") == 0 && nodes(api).empty());
}

}  // namespace
}  // namespace bellows::playground
