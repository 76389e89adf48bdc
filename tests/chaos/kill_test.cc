// The process dies at each write of a scale-up and of a removal, and its successor finishes the
// job.

#include <csignal>

#include <re2/re2.h>

#include "tests/chaos/chaos.h"

namespace bellows::playground {
namespace {

using contract::Proxy;
using Fate = Proxy::Fate;

// What becomes of each request that a process dies of: it is carried out, or never arrives.
class Killed : public Chaos, public testing::WithParamInterface<Fate> {
 protected:
  // Each life ends at the first of these requests that has not yet ended one.
  void live_until(const std::function<bool()>& is_done, std::vector<std::string> fatal) {
    while (true) {
      std::atomic<int> victim = 0;
      std::atomic<bool> has_died = false;
      Proxy proxy(plane);
      proxy.set_judge([&](const std::string& request) {
        if (has_died) return Fate::kRequestLost;
        const auto hit = std::ranges::find_if(
            fatal, [&](const std::string& phase) { return RE2::FullMatch(request, phase); });
        if (hit == fatal.end()) return Fate::kPasses;
        victim.wait(0);
        kill(victim, SIGKILL);
        fatal.erase(hit);
        has_died = true;
        return GetParam();
      });
      Bellows& bellows =
          start_behind(proxy.url(), {"--leader-elect=false", "--max-bulk-soft-taint-count=0"});
      victim = bellows.id();
      victim.notify_all();
      EVENTUALLY(has_died || (bellows.logged("Using Cluster API") && is_done()));
      if (has_died) continue;
      EXPECT_EQ(bellows.stop(), 0);
      proxy.set_judge(nullptr);
      ASSERT_EQ(fatal, std::vector<std::string>()) << "these phases never came";
      return;
    }
  }
};

TEST_P(Killed, InAScaleUpOrdersEachNodeOnce) {
  capi.add({.name = "md", .node = {.register_after = 2s}});
  deploy(api, {.name = "web", .replicas = 3, .cpu = "3"});
  EVENTUALLY(unschedulable_pods(api) == 3);
  live_until([&] { return ready_pods(api) == 3 && status().contains("Running"); },
             {"PATCH .*/scale", "PUT .*/configmaps/.*"});
  EXPECT_EQ(capi.sizes("md"), (std::vector{0, 3}));
}

TEST_P(Killed, InARemovalTakesOnlyTheDrainedNode) {
  set_up_a_drain();
  live_until([&] { return is_drained(); }, {"PUT .*/nodes/.*", "GET .*/pods", "POST .*/eviction",
                                            "PUT .*/machines/.*", "PATCH .*/scale"});
  expect_a_clean_drain();
}

INSTANTIATE_TEST_SUITE_P(JustAfterAWrite, Killed, testing::Values(Fate::kReplyLost));
INSTANTIATE_TEST_SUITE_P(SlowJustBeforeAWrite, Killed, testing::Values(Fate::kRequestLost));

TEST_F(Chaos, AStoppedLeaderKeepsItsLeaseWhileAWriteMayYetLand) {
  capi.add({.name = "md"});
  std::atomic<bool> is_writing = false;
  std::atomic<bool> has_stopped = false;
  Proxy management(plane);
  management.set_judge([&](const std::string& request) {
    if (request.ends_with("/scale")) {
      is_writing = true;
      std::ignore = wait_until([&] { return has_stopped.load(); });
    }
    return Fate::kPasses;
  });
  Bellows& bellows = start_bellows(
      on_cluster_api({"--cloud-config=" + plane.kubeconfig_through(management.url()).string()}));
  deploy(api, {.name = "web"});
  EVENTUALLY(is_writing.load());

  EXPECT_EQ(bellows.stop(), 0);
  const Json lease =
      api.get("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/cluster-autoscaler");
  has_stopped = true;
  EXPECT_NE(text_at(lease, {"spec", "holderIdentity"}), "");
  EVENTUALLY(capi.replicas("md") == 1);
}

}  // namespace
}  // namespace bellows::playground
