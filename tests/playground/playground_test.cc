// The other end-to-end tests are only as good as the stand-ins that they run against.

#include <csignal>

#include <sys/wait.h>

#include "base/text.h"
#include "playground/capi/cluster_api.h"
#include "tests/e2e/harness.h"

namespace bellows::playground {
namespace {

bool is_alive(int process) {
  const std::string status = read_text(fmt::format("/proc/{}/status", process));
  return !status.empty() && !status.contains("(zombie)");
}

TEST(Host, KilledOwnerLeavesNoProcessAndNoFolder) {
  const TempFolder notes;
  const pid_t owner = fork();
  if (owner == 0) {
    const TempFolder folder;
    const Process child({"/bin/sleep", {"1000"}});
    notes.write("folder", folder.path().string());
    notes.write("child", std::to_string(child.id()));
    for (;;) pause();
  }
  EVENTUALLY(exists(notes.path() / "child"));
  const int child = std::stoi(read_text(notes.path() / "child"));
  const Path folder = read_text(notes.path() / "folder");
  EXPECT_TRUE(is_alive(child) && exists(folder));
  kill(owner, SIGKILL);
  waitpid(owner, nullptr, 0);
  EVENTUALLY(!is_alive(child) && !exists(folder));
}

TEST(Host, ManifestsAreTyped) {
  const std::vector<Json> documents =
      parse_manifests("{a: 1, b: '1', c: true, d: 0644}\n---\n[1Gi]");
  ASSERT_EQ(documents.size(), 2);
  EXPECT_EQ(documents[0], (Json{{"a", 1}, {"b", "1"}, {"c", true}, {"d", 420}}));
  EXPECT_EQ(documents[1][0], "1Gi");
}

using Playground = EndToEnd;

TEST_F(Playground, KubeletsRunPodsAndFollowOrders) {
  kubelets.boot({.name = "a",
                 .ready_after = 100ms,
                 .startup_taints = {{{"key", "starting"}, {"effect", "NoSchedule"}}},
                 .late_resources = {{"nvidia.com/gpu", "1"}}});
  deploy(api, {.name = "web", .replicas = 5});
  EVENTUALLY(ready_pods(api) == 4);
  const auto node = [&] { return api.get("/api/v1/nodes/a"); };
  EXPECT_EQ(node()["status"]["allocatable"]["nvidia.com/gpu"], "1");

  scale(api, "web", 2);
  EVENTUALLY(pods(api).size() == 2);
  kubelets.set_ready("a", false);
  EVENTUALLY(!is_ready(node()) && has_taint(node(), "node.kubernetes.io/not-ready"));
  kubelets.power_off("a");
  EVENTUALLY(has_taint(node(), "node.kubernetes.io/unreachable"));
  kubelets.boot({.name = "a"});
  EVENTUALLY(is_ready(node()) && items_at(node(), {"spec", "taints"}).empty());
  kubelets.remove("a");
  EVENTUALLY(nodes(api).empty() && ready_pods(api) == 0);
}

TEST_F(Playground, ServiceAccountHasOnlyItsRules) {
  Api reader(plane.kubeconfig_with_rules("reader",
                                         "[{apiGroups: [''], resources: [nodes], verbs: [list]}]"));
  EXPECT_TRUE(reader.request("GET", "/api/v1/nodes"));
  EXPECT_EQ(reader.request("GET", "/api/v1/pods").error().kind, ErrorKind::kForbidden);
}

TEST_F(Playground, EveryKindOfGroupLosesItsMarkedMachine) {
  ClusterApi capi(plane, kubelets, {.prefer_real_crds = false});
  for (const char* kind : {"MachineDeployment", "MachineSet", "MachinePool"}) {
    const std::string name = lower(kind);
    capi.add({.name = name, .kind = kind, .replicas = 3});
    EVENTUALLY(api.get(capi.path(name))["status"]["readyReplicas"] == 3);
    api.patch(capi.collection("machines") + "/" + name + "-002",
              {{"metadata", {{"annotations", {{"cluster.x-k8s.io/delete-machine", "yes"}}}}}});
    capi.resize(name, 2);
    EVENTUALLY(capi.machines(name).size() == 2);
    EXPECT_FALSE(api.find("/api/v1/nodes/" + name + "-002"));
    EXPECT_EQ(capi.sizes(name), (std::vector{3, 2}));
  }
  EXPECT_EQ(ready_nodes(api), 6);
}

TEST_F(Playground, RolloutReplacesMachinesOnlyWhenFinished) {
  ClusterApi capi(plane, kubelets, {.prefer_real_crds = false});
  capi.add({.name = "md", .replicas = 1});
  capi.add({.name = "bare", .kind = "MachinePool", .replicas = 1, .pool_machines = false});
  capi.add({.name = "broken", .replicas = 1, .boot = Boot::kFails});
  EVENTUALLY(ready_nodes(api) == 2);
  capi.begin_rollout("md");
  EXPECT_TRUE(api.find("/api/v1/nodes/md-001"));
  capi.finish_rollout("md");
  EVENTUALLY(api.find("/api/v1/nodes/md-002") && !api.find("/api/v1/nodes/md-001"));
  EXPECT_TRUE(capi.machines("bare").empty());
  EXPECT_TRUE(to_text(capi.machines("broken").at(0)).contains("failureMessage"));
}

TEST_F(Playground, StandInsOutlastARestartOfTheApiServer) {
  plane.stop_api_server();
  EXPECT_FALSE(api.request("GET", "/readyz"));
  kubelets.boot({.name = "late"});
  plane.start_api_server();
  EVENTUALLY(ready_nodes(api) == 1);
}

}  // namespace
}  // namespace bellows::playground
