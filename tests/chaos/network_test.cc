// The control plane, or the way to it, fails under a running bellows.

#include "playground/host/relay.h"
#include "tests/chaos/chaos.h"

namespace bellows::playground {
namespace {

using contract::Proxy;
using Fate = Proxy::Fate;
using SlowChaos = Chaos;

TEST_F(SlowChaos, TheFirstReplyOfEveryKindIsTruncated) {
  set_up_a_drain();
  std::set<std::string> seen;
  Proxy proxy(plane);
  proxy.set_judge([&](const std::string& request) {
    return seen.insert(request).second ? Fate::kReplyTruncated : Fate::kPasses;
  });
  Bellows& bellows = start_behind(proxy.url());
  EVENTUALLY(is_drained());
  EXPECT_EQ(bellows.stop(), 0);
  expect_a_clean_drain();
}

TEST_F(SlowChaos, ConnectionsAreCutInMidReply) {
  set_up_a_drain();
  Relay relay(plane.port());
  Bellows& bellows = start_behind("https://" + relay.address(), {"--leader-elect=false"});
  for (std::size_t bytes = 1000; bytes < 100'000 && !is_drained(); bytes += bytes / 2) {
    relay.cut_after(bytes);
    std::ignore = wait_until([&, before = relay.cuts()] { return relay.cuts() > before + 3; }, 5s);
  }
  EXPECT_GT(relay.cuts(), 10);
  relay.cut_after(SIZE_MAX);
  EVENTUALLY(is_drained());
  EXPECT_EQ(bellows.stop(), 0);
  expect_a_clean_drain();
}

TEST_F(SlowChaos, StalledWatchesHideAPodThatStillKeepsItsNode) {
  capi.add({.name = "md", .replicas = 1, .min = 0});
  EVENTUALLY(ready_nodes(api) == 1);
  Proxy proxy(plane);
  std::atomic<bool> has_pod = false;
  proxy.set_judge([&](const std::string& request) {
    if (request.starts_with("PUT /api/v1/nodes") && !has_pod.exchange(true)) {
      proxy.hold_watches(true);
      Api(plane.kubeconfig()).apply_yaml(R"({apiVersion: v1, kind: Pod, metadata: {name: unseen},
          spec: {nodeName: md-001, containers: [{name: a, image: a}]}})");
    }
    return Fate::kPasses;
  });
  Bellows& bellows = start_behind(proxy.url(), {"--max-bulk-soft-taint-count=0"});
  EVENTUALLY(bellows.logged("default/unseen"));
  proxy.hold_watches(false);
  await_removal_of_a_spare_node();
  EVENTUALLY(!has_taint(api.get("/api/v1/nodes/md-001"), "ToBeDeletedByClusterAutoscaler"));
  EXPECT_EQ(capi.sizes("md"), std::vector{1});
  EXPECT_EQ(bellows.stop(), 0);
}

// Without a Lease nothing else is sent, and a watch by itself waits 90 s.
TEST_F(SlowChaos, ASilentlyDeadWatchIsNoticed) {
  capi.add({.name = "md"});
  Relay relay(plane.port());
  start_behind("https://" + relay.address(),
               {"--leader-elect=false", "--write-status-configmap=false"});
  await_removal_of_a_spare_node();
  THROUGHOUT(2s, nodes(api).size() <= 1);  // For its last events.
  relay.go_deaf();
  deploy(api, {.name = "web", .pod = in_group("md")});
  EXPECT_TRUE(wait_until([&] { return capi.replicas("md") == 1; }, 60s));
}

TEST_F(SlowChaos, ASilentlyDeadManagementConnectionIsNoticed) {
  Relay relay(plane.port());
  const Path management = plane.kubeconfig_through("https://" + relay.address());
  capi.add({.name = "old"});
  start_bellows(on_cluster_api({"--cloud-config=" + management.string()}));
  EVENTUALLY(status().contains("default/old"));
  relay.go_deaf();
  capi.add({.name = "new"});
  EXPECT_TRUE(wait_until([&] { return status().contains("default/new"); }, 60s));
}

TEST_F(SlowChaos, EtcdAndThenTheApiServerRestartDuringADrain) {
  set_up_a_drain();
  Bellows& bellows = start_bellows(shrinking_quickly({"--node-delete-delay-after-taint=3s"}));
  const auto is_tainted = [&] {
    return has_taint(api.get("/api/v1/nodes/md-002"), "ToBeDeletedByClusterAutoscaler");
  };
  EVENTUALLY(is_tainted());
  plane.stop_etcd();
  const bool lost_lease = wait_until([&] { return bellows.logged("Lost the Lease"); });
  plane.start_etcd();
  plane.stop_api_server();
  plane.start_api_server();
  EXPECT_TRUE(lost_lease);
  EVENTUALLY(is_drained());
  EXPECT_EQ(bellows.stop(), 0);
  expect_a_clean_drain();
}

TEST_F(SlowChaos, ATokenIsRevokedAndReplaced) {
  capi.add({.name = "md"});
  const char* everything = R"([{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}])";
  const Path kubeconfig = plane.kubeconfig_with_rules("rotating", everything);
  Bellows& bellows = start_bellows(shrinking_quickly({"--kubeconfig=" + kubeconfig.string()}));
  EVENTUALLY(status().contains("Running"));
  api.remove("/api/v1/namespaces/kube-system/serviceaccounts/rotating");
  EVENTUALLY(bellows.logged("does not accept our credentials"));
  plane.kubeconfig_with_rules("rotating", everything);
  deploy(api, {.name = "web"});
  EVENTUALLY(ready_pods(api) == 1);
  EXPECT_EQ(bellows.stop(), 0);
}

}  // namespace
}  // namespace bellows::playground
