// bellows as a process: its ports, its signals, its permissions and its connections.

#include "tests/e2e/cluster_api.h"
#include "tests/e2e/usual_rules.h"

namespace bellows::playground {
namespace {

using Operation = OnClusterApi;

TEST_F(Operation, ServesHealthAndMetricsAndStopsOnSigterm) {
  add_running({.name = "md", .replicas = 1});
  Bellows& bellows = start_bellows(on_cluster_api());
  EVENTUALLY(bellows.metric("cluster_autoscaler_cluster_cpu_current_cores") == 4);
  EXPECT_EQ(bellows.metric("cluster_autoscaler_cluster_safe_to_autoscale"), 1);
  EXPECT_EQ(bellows.get("/health-check").status, 200);
  EXPECT_EQ(bellows.stop(), 0);
}

TEST(Flags, AMisspeltOneExitsTwoAndNamesTheNearest) {
  const Finished outcome = run({bellows_binary(), on_cluster_api({"--scan-intervall=1s"})});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(outcome.errors.contains("--scan-intervall")) << outcome.errors;
  EXPECT_NE(outcome.errors.find("--scan-interval"), outcome.errors.rfind("--scan-interval"));
}

TEST_F(Operation, OutlastsAnApiServerThatIsDownAtItsStart) {
  capi.add({.name = "md"});
  deploy(api, {.name = "web"});
  plane.stop_api_server();
  // aks-engine passes this threshold.
  Bellows& bellows = start_bellows(on_cluster_api({"--stderrthreshold=2"}));
  const bool served = wait_until([&] {
    return bellows.get("/health-check").ok() && bellows.logged("Cannot watch") &&
           bellows.logged("Cannot list the node groups");
  });
  const std::string log = bellows.tail(100);
  plane.start_api_server();
  EXPECT_TRUE(served);
  EXPECT_LT(std::ranges::count(log, '\n'), 8) << log;
  EVENTUALLY(ready_pods(api) == 1);
}

TEST_F(Operation, ScalesBothWaysWithTheUsualPermissions) {
  const Path kubeconfig = plane.kubeconfig_with_rules("autoscaler", kUsualRules);
  capi.add({.name = "md"});
  capi.add({.name = "set", .kind = "MachineSet"});
  start_bellows(shrinking_quickly({"--kubeconfig=" + kubeconfig.string()}));
  for (const char* group : {"md", "set"}) {
    deploy(api, {.name = group, .cpu = "3", .pod = in_group(group)});
  }
  EVENTUALLY(ready_pods(api) == 2);
  for (const char* group : {"md", "set"}) scale(api, group, 0);
  EVENTUALLY(nodes(api).empty());
}

using SeparateClusters = EndToEnd;

TEST_F(SeparateClusters, ScaleBothWaysAndFallBackOnV1beta1) {
  ControlPlane management({.scheduler = false, .controllers = {}});
  ClusterApi capi(management, kubelets, {.version = "v1beta1"});
  capi.add({.name = "broken", .boot = Boot::kFails});
  capi.add({.name = "md", .cpu = "8", .memory = "32Gi", .capacity_annotations = false});
  start_bellows(shrinking_quickly({"--cloud-config=" + management.kubeconfig().string()}));

  deploy(api, {.name = "web", .cpu = "3"});
  EVENTUALLY(ready_pods(api) == 1);
  scale(api, "web", 0);
  EVENTUALLY(nodes(api).empty() && capi.machines("broken").empty());
  EXPECT_EQ(capi.sizes("broken"), (std::vector{0, 1, 0}));
  EXPECT_EQ(capi.sizes("md"), (std::vector{0, 1, 0}));
}

}  // namespace
}  // namespace bellows::playground
