#include "tests/e2e/applications.h"

#include "tests/e2e/cluster_api.h"

// Published applications, as their authors wrote them.
namespace bellows::playground {
namespace {

const std::array<std::string, 3> kZones{"zone-a", "zone-b", "zone-c"};

class Applications : public OnClusterApi, public testing::WithParamInterface<Application> {
 protected:
  // Applies the workloads and budgets. Custom resources have no operator here.
  void install() {
    api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}");
    std::set<Path> files;
    for (const auto& file : std::filesystem::directory_iterator(kManifests / GetParam().folder)) {
      if (file.path().extension() == ".yaml") files.insert(file.path());
    }
    std::vector<Json> objects;
    for (const Path& file : files) {
      for (Json& object : parse_manifests(read_text(file))) {
        if (object["apiVersion"] == "apps/v1") {
          object["spec"]["template"]["metadata"]["annotations"][kStartAfter] = "200ms";
          add_volumes(object);
        } else if (object["apiVersion"] != "policy/v1") {
          continue;
        }
        objects.push_back(std::move(object));
      }
    }
    for (const Json& object : objects) api.apply(object);
  }

  // Nothing here makes volumes, so a StatefulSet finds its own waiting, across the zones.
  void add_volumes(const Json& set) {
    for (const Json& wanted : items_at(set, {"spec", "volumeClaimTemplates"})) {
      for (int i = 0; i < count_at(set, {"spec", "replicas"}); ++i) {
        api.apply_yaml(fmt::format(R"(
apiVersion: v1
kind: PersistentVolume
metadata: {{name: {0}}}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {{storage: 1Gi}}
  csi: {{driver: disk.example.com, volumeHandle: {0}}}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions: [{{key: topology.kubernetes.io/zone, operator: In, values: [{1}]}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{name: {0}, annotations: {{pv.kubernetes.io/bind-completed: "yes"}}}}
spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}, volumeName: {0}}}
)",
                                   fmt::format("{}-{}-{}", name_of(wanted), name_of(set), i),
                                   kZones[i % kZones.size()]));
        has_volumes = true;
      }
    }
  }

  std::vector<Json> replicas() {
    std::vector<Json> all = api.list("/api/v1/pods");
    std::erase_if(all, [](const Json& pod) {
      return pod["metadata"]["ownerReferences"][0]["kind"] == "DaemonSet";
    });
    return all;
  }

  bool all_running() { return std::ranges::count_if(replicas(), is_ready) == GetParam().pods; }

  int machines() {
    int total = 0;
    for (const std::string& zone : kZones) total += capi.replicas(zone);
    return total;
  }

  bool budgets_hold() {
    return std::ranges::all_of(api.list("/apis/policy/v1/poddisruptionbudgets"), [](auto& budget) {
      return count_at(budget, {"status", "expectedPods"}) == 0 ||
             count_at(budget, {"status", "currentHealthy"}) >=
                 count_at(budget, {"status", "desiredHealthy"});
    });
  }

  bool has_volumes = false;
};

INSTANTIATE_TEST_SUITE_P(, Applications, testing::ValuesIn(kApplications), [](const auto& test) {
  std::string name = test.param.folder;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST_P(Applications, RunOnNoNeedlessNodeAndShrinkWithinTheirBudgets) {
  if (!std::filesystem::exists(kManifests)) GTEST_SKIP() << kManifests << " is absent";
  const int needed = GetParam().nodes;
  for (const std::string& zone : kZones) {
    capi.add({.name = zone, .cpu = "1", .memory = "4Gi", .zone = zone});
  }
  install();
  EVENTUALLY(std::ssize(replicas()) >= (has_volumes ? 4 : GetParam().pods));
  Bellows& growing = start_bellows(on_cluster_api());
  EVENTUALLY(all_running());
  // A StatefulSet shows its pods one by one, so the first nodes are bought without knowing that
  // each zone will need one.
  EXPECT_LE(machines(), has_volumes ? needed + 2 : needed);
  growing.stop();

  // The scheduler spreads new pods over spare nodes, from which they must then be moved. The nodes
  // go to zones that are in use, since a hard spread forbids emptying a zone.
  const int spread_out = machines() + 2;
  for (std::size_t i = 0; machines() < spread_out; ++i) {
    const std::string& zone = kZones[i % kZones.size()];
    if (capi.replicas(zone) > 0) capi.resize(zone, capi.replicas(zone) + 1);
  }
  EVENTUALLY(ready_nodes(api) == spread_out);
  for (const Json& pod : replicas()) {
    api.remove(fmt::format("/api/v1/namespaces/{}/pods/{}", text_at(pod, {"metadata", "namespace"}),
                           name_of(pod)));
  }
  EVENTUALLY(all_running());
  EVENTUALLY(budgets_hold());

  start_bellows(shrinking_quickly(
      {"--skip-nodes-with-local-storage=false", "--scale-down-utilization-threshold=0.99"}));
  bool broken = false;
  EVENTUALLY(broken = !budgets_hold(),
             broken || (std::ssize(nodes(api)) == needed && all_running()));
  EXPECT_FALSE(broken) << "a budget was broken";
  EXPECT_EQ(machines(), needed);
}

}  // namespace
}  // namespace bellows::playground
