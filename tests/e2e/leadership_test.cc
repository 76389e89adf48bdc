// Several bellows processes, and one that loses its Lease, its credentials or a permission.

#include <csignal>

#include "tests/e2e/cluster_api.h"

namespace bellows::playground {
namespace {

const std::string kLease =
    "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/cluster-autoscaler";
const std::string kStatus = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";

struct Leadership : OnClusterApi {
  static Arguments with_a_short_lease() {
    return on_cluster_api({"--leader-elect-lease-duration=4s", "--leader-elect-renew-deadline=3s",
                           "--leader-elect-retry-period=200ms"});
  }
  std::string holder() {
    return std::string(text_at(api.find(kLease).value_or(Json()), {"spec", "holderIdentity"}));
  }
};

TEST_F(Leadership, PassesToTheStandbyWithoutWaitingForTheLeaseToRunOut) {
  capi.add({.name = "md"});
  const Arguments arguments = on_cluster_api({"--leader-elect-lease-duration=1h"});
  Bellows& first = start_bellows(arguments);
  EVENTUALLY(status().contains("Running"));
  Bellows& second = start_bellows(arguments);
  EVENTUALLY(second.logged("Standing by"));
  const std::string about_the_lease =
      "/api/v1/namespaces/kube-system/events?fieldSelector=involvedObject.uid=" +
      uid_of(api.get(kLease)).text();
  EVENTUALLY(to_text(api.get(about_the_lease)).contains(holder() + " became leader"));
  const Uid stored = uid_of(api.patch(kStatus, {{"data", {{"theirs", "kept"}}}}));

  EXPECT_EQ(first.stop(), 0);
  deploy(api, {.name = "web"});
  EVENTUALLY(ready_pods(api) == 1);
  second.signal(SIGINT);
  EXPECT_EQ(second.wait(), 0);
  EXPECT_EQ(holder(), "");
  EXPECT_EQ(uid_of(api.get(kStatus)), stored);
  EXPECT_TRUE(status().contains("kept") && status().contains("bellows-memory")) << status();
}

TEST_F(Leadership, IdleTimeAndBackOffOutliveAKilledLeader) {
  add_running({.name = "old", .replicas = 1});
  capi.add({.name = "broken", .boot = Boot::kFails});
  deploy(api, {.name = "web", .pod = in_group("broken")});
  // Without candidate taints, the ConfigMap alone can tell of idle time.
  const Arguments arguments = shrinking_quickly(
      {"--leader-elect=false", "--scale-down-unneeded-time=1h", "--max-bulk-soft-taint-count=0"});
  const auto stored = [&](JsonPath path) {
    const Json map = api.find(kStatus).value_or(Json());
    const Json memory = parse_json(text_at(map, {"data", "bellows-memory"})).value_or(Json());
    return parse_time(text_at(memory, path)).value_or(kNever);
  };
  const auto idle_since = [&](const char* node) { return stored({"unneededSince", node}); };
  Bellows& first = start_bellows(arguments);
  EVENTUALLY(capi.sizes("broken") == std::vector{0, 1, 0} && capi.machines("broken").empty());
  EVENTUALLY(status().contains("Backoff") && stored({"savedAt"}) - idle_since("old-001") > 3s);
  first.signal(SIGKILL);
  first.wait();

  // Had the time been lost, both nodes would start from the same step.
  add_running({.name = "new", .replicas = 1});
  Bellows& second = start_bellows(arguments);
  EVENTUALLY(idle_since("new-001") != kNever);
  EXPECT_GE(idle_since("new-001") - idle_since("old-001"), 2s);
  EVENTUALLY(second.logged("in backoff after failed scale-up"));
  EXPECT_EQ(capi.sizes("broken"), (std::vector{0, 1, 0}));
}

TEST_F(Leadership, AFrozenLeaderWakesToWriteNothing) {
  capi.add({.name = "md"});
  Bellows& frozen = start_bellows(with_a_short_lease());
  EVENTUALLY(status().contains("Running"));
  frozen.signal(SIGSTOP);
  api.patch(kLease, {{"spec", {{"holderIdentity", "another"}, {"leaseDurationSeconds", 3600}}}});
  deploy(api, {.name = "web"});
  EVENTUALLY(unschedulable_pods(api) == 1);
  THROUGHOUT(3s, holder() == "another");

  frozen.signal(SIGCONT);
  EVENTUALLY(frozen.logged("Standing by: another"));
  EXPECT_EQ(capi.sizes("md"), std::vector{0});

  api.patch(kLease, {{"spec", {{"holderIdentity", ""}}}});
  EVENTUALLY(ready_pods(api) == 1);
}

TEST_F(Leadership, IsLostAndRegainedOverAnOutageOfTheApiServer) {
  capi.add({.name = "md"});
  Bellows& bellows = start_bellows(with_a_short_lease());
  EVENTUALLY(status().contains("Running"));
  plane.stop_api_server();
  const bool stood_down = wait_until([&] { return bellows.logged("Lost the Lease"); });
  plane.start_api_server();
  EXPECT_TRUE(stood_down);
  deploy(api, {.name = "web"});
  EVENTUALLY(ready_pods(api) == 1);
  EXPECT_EQ(bellows.stop(), 0);
}

TEST_F(Leadership, MissingPermissionsAreNamedAndDoNotStopGrowth) {
  const Path kubeconfig = plane.kubeconfig_with_rules("few", R"(
    - {apiGroups: [""], verbs: [list, watch], resources: [pods, nodes, namespaces]}
    - {apiGroups: [apps], verbs: [list, watch], resources: [daemonsets, replicasets, statefulsets]}
    - {apiGroups: [cluster.x-k8s.io, coordination.k8s.io], verbs: ["*"], resources: ["*"]}
  )");
  capi.add({.name = "md"});
  Bellows& bellows = start_bellows(on_cluster_api({"--kubeconfig=" + kubeconfig.string()}));
  deploy(api, {.name = "web"});
  EVENTUALLY(ready_pods(api) == 1);
  for (const char* rule : {"resources: [poddisruptionbudgets], verbs: [list, watch]",
                           "resources: [events], verbs: [create]", "resources: [configmaps]"}) {
    EVENTUALLY(bellows.logged(rule));
  }
}

}  // namespace
}  // namespace bellows::playground
