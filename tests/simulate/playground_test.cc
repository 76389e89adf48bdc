#include <csignal>

#include "tests/e2e/applications.h"
#include "tests/e2e/cluster_api.h"
#include "tests/simulate/program.h"

namespace bellows::playground {
namespace {

class BesideThePlayground : public OnClusterApi {
 protected:
  TempFolder folder;
  std::string path = folder.path() / "run.rec";
};

TEST_F(BesideThePlayground, ADaemonsRecordingReplaysExactlyAndHoldsNoSecret) {
  capi.add({.name = "workers", .annotations = {{"example.com/token", "secret-in-a-tag"}}});
  Bellows& daemon =
      start_bellows(shrinking_quickly({"--record=" + path}), {{"TOKEN", "secret-of-its-own"}});
  const Json env =
      Json::parse(R"({"metadata": {"annotations": {"note": "secret-in-a-note"}}, "spec": {
      "initContainers": [{"name": "i", "image": "i", "env": [{"name": "KEY", "value": "secret-in-env"}]}]}})");
  deploy(api, {.name = "web", .replicas = 10, .pod = env});
  EVENTUALLY(ready_pods(api) == 10);
  scale(api, "web", 3);
  EVENTUALLY(nodes(api).size() == 1 && ready_pods(api) == 3 &&
             capi.machines("workers").size() == 1);
  const std::string seen = read_text(path);
  EVENTUALLY(read_text(path).size() > seen.size());
  ASSERT_EQ(daemon.stop(), 0);

  EXPECT_FALSE(read_text(path).contains("secret"));
  Json report = simulated({path});
  EXPECT_TRUE(text_at(report, {"replay"}).contains("exactly")) << report;
  EXPECT_EQ(report["notes"], Json::array());
  EXPECT_EQ(report["runs"][0]["nodes_added"], 3);
  EXPECT_EQ(report["runs"][0]["nodes_removed"], 2);

  Json runs = simulated({path, "--duration=5m", "--compare=--scale-down-enabled=false"})["runs"];
  EXPECT_EQ(runs[0]["final_nodes"], 1);
  EXPECT_EQ(runs[1]["final_nodes"], 3);
}

TEST_F(BesideThePlayground, TheRecordingOfAKilledDaemonOutlivesTheNext) {
  capi.add({.name = "workers"});
  Bellows& killed = start_bellows(on_cluster_api({"--record=" + path, "--leader-elect=false"}));
  deploy(api, {.name = "web", .replicas = 2});
  EVENTUALLY(ready_pods(api) == 2);
  killed.signal(SIGKILL);
  killed.wait();
  start_bellows(on_cluster_api({"--record=" + path}));
  EVENTUALLY(std::filesystem::exists(path + ".first-crash"));
  Json report = simulated({path + ".first-crash"});
  EXPECT_TRUE(text_at(report, {"replay"}).contains("exactly")) << report;
  EXPECT_EQ(report["runs"][0]["pods_waited"], 2);
}

// The same files go to the real API server and scheduler, and to simulate. So does a dump.
TEST_F(BesideThePlayground, PublishedApplicationsGetAsManyNodesAsSimulated) {
  if (!std::filesystem::exists(kManifests)) GTEST_SKIP() << kManifests << " is absent";
  api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}");
  Arguments paths;
  for (const char* name :
       {"aws-ebs-csi-driver", "gke-whereami", "kube-prometheus", "online-boutique"}) {
    paths.push_back(kManifests / name);
    for (const auto& file : std::filesystem::directory_iterator(paths.back())) {
      if (file.path().extension() != ".yaml") continue;
      for (const Json& object : parse_manifests(read_text(file))) {
        if (object["apiVersion"] == "apps/v1" || object["apiVersion"] == "policy/v1")
          api.apply(object);
      }
    }
  }
  const auto replicas = [&](auto counts) {
    return std::ranges::count_if(api.list("/api/v1/pods"), [&](const Json& pod) {
      return pod["metadata"]["ownerReferences"][0]["kind"] != "DaemonSet" && counts(pod);
    });
  };
  EVENTUALLY(replicas([](const Json& pod) {
               return !items_at(pod, {"status", "conditions"}).empty();
             }) == 23);

  std::string groups = "groups:\n";
  std::string matched = groups;
  for (const char* zone : {"a", "b", "c"}) {
    capi.add({.name = zone, .cpu = "1", .memory = "4Gi", .zone = zone});
    groups += fmt::format("- {{name: {0}, cpu: 1, memory: 4Gi, max: 10, zones: {0}}}\n", zone);
  }
  Bellows& daemon = start_bellows(on_cluster_api());
  EVENTUALLY(replicas(is_ready) == 23);
  daemon.stop();

  paths.insert(paths.end(), {"--duration=9m", "--groups", folder.write("groups.yaml", groups)});
  Json run = simulated(paths)["runs"][0];
  EXPECT_EQ(run["pods_waited"], 23);
  EXPECT_EQ(run["pods_waiting"], 0);
  const int real = capi.replicas("a") + capi.replicas("b") + capi.replicas("c");
  EXPECT_NEAR(run["final_nodes"].get<int>(), real, 1);  // Either scheduler may strand a pod.

  for (const char* zone : {"a", "b", "c"}) {
    if (capi.replicas(zone) == 0) continue;
    matched += fmt::format("- {{name: {0}, max: 10, match: {{{1}: {0}}}}}\n", zone, kGroupLabel);
  }
  for (const char* format : {"yaml", "json"}) {
    const Finished dump = plane.kubectl({"get", "all,nodes,pdb", "-A", "-o", format});
    run = simulated({folder.write("dump", dump.output), "--duration=9m", "--groups",
                     folder.write("groups.yaml", matched)})["runs"][0];
    EXPECT_EQ(run["peak_nodes"], ready_nodes(api));
    EXPECT_EQ(run["pods_waited"], 0);
  }
}

TEST(PublishedApplications, EachEndsOnTheNodesThatThePlaygroundEndsOn) {
  if (!std::filesystem::exists(kManifests)) GTEST_SKIP() << kManifests << " is absent";
  const TempFolder folder;
  std::string groups = "groups:\n";
  for (const char* zone : {"a", "b", "c"}) {
    groups += fmt::format("- {{name: {0}, cpu: 1, memory: 4Gi, max: 10, zones: {0}}}\n", zone);
  }
  for (const Application& application : kApplications) {
    Json run = simulated({kManifests / application.folder, "--duration=1h", "--groups",
                          folder.write("groups.yaml", groups)})["runs"][0];
    EXPECT_EQ(run["pods_waited"], application.pods) << application.folder;
    EXPECT_EQ(run["final_nodes"], application.nodes) << application.folder;
    EXPECT_EQ(run["pods_waiting"], 0) << application.folder;
  }
}

}  // namespace
}  // namespace bellows::playground
