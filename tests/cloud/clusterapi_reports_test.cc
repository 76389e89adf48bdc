#include "tests/cloud/clusterapi_fixture.h"

namespace bellows::contract {
namespace {

using enum InstanceState;
using playground::Boot;
using ClusterApiReports = ClusterApiTest;

const std::string kCapacity = "capacity.cluster-autoscaler.kubernetes.io/";

// What upstream's Helm chart grants in the management cluster.
constexpr std::string_view kChartRules = R"(
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments, machinepools, machines, machinesets]
  verbs: [get, list, update, watch]
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments/scale, machinepools/scale]
  verbs: [get, patch, update]
)";

INSTANTIATE_TEST_SUITE_P(ClusterApi, EachVersion, testing::Values("v1beta1", "v1beta2"));

TEST_P(EachVersion, ATemplateComesFromTheInfrastructureUnderTheAnnotations) {
  const GroupId id =
      cloud.add({.name = "zero", .cpu = "8", .capacity_annotations = false, .zone = "b"});
  ASSERT_TRUE(start());
  const auto node = [&]() -> const NodeTemplate& { return driver.group(id).node_template; };
  REPORTED(node().capacity == Resources{.cpu = 8000, .memory = 16 * kGiB, .pods = 110});
  EXPECT_EQ(node().declared, Resources());
  EXPECT_EQ(node().labels.get(kArchLabel), "amd64");
  EXPECT_EQ(node().guessed_labels.get(kZoneLabel), "b");
  EXPECT_EQ(driver.group(id).object->api_version, "cluster.x-k8s.io/" + std::string(GetParam()));

  capi.annotate("zero", kCapacity + "memory", "lots");
  capi.annotate("zero", kCapacity + "cpu", "2");
  REPORTED(node().capacity.cpu == 2000);
  EXPECT_EQ(node().capacity.memory, 16 * kGiB);
  ASSERT_EQ(driver.group(id).problems.size(), 1);
  EXPECT_TRUE(driver.group(id).problems[0].starts_with(kCapacity + "memory: \"lots\""));

  const std::string before = node().machine_type;
  api.patch(capi.path("zero"),
            {{"spec", {{"template", {{"spec", {{"infrastructureRef", {{"name", "absent"}}}}}}}}}});
  REPORTED(node().machine_type != before);
  EXPECT_EQ(node().capacity.memory, 0);
}

TEST_P(EachVersion, AFailureCarriesTheMachinesOwnReason) {
  const GroupId id = cloud.add({.name = "pool", .boot = Boot::kFails});
  ASSERT_TRUE(start());
  capi.resize("pool", 1);
  REPORTED(driver.count(id, kFailed) == 1);
  const Instance& instance = driver.group(id).instances[0];
  EXPECT_EQ(instance.failure->code, "CreateError");
  EXPECT_EQ(instance.failure->message, "the infrastructure could not create the machine");
  EXPECT_FALSE(instance.has_joined);
}

TEST_P(EachVersion, TheChartsAccessIsEnoughToScaleASetAndToSeeAPause) {
  const GroupId set = cloud.add({.name = "set", .kind = "MachineSet", .replicas = 1});
  const GroupId zero = cloud.add({.name = "zero", .capacity_annotations = false});
  cloud.source = {.kubeconfig = cloud.plane.kubeconfig_with_rules("chart", kChartRules)};
  ASSERT_TRUE(start());
  REPORTED(!driver.group(zero).problems.empty());
  EXPECT_TRUE(driver.group(zero).problems[0].contains("playgroundmachinetemplates"));
  EXPECT_TRUE(driver.group(set).problems.empty());

  const std::vector<InstanceId> first = driver.instances(set, kRunning);
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{set, 1, 2})));
  ASSERT_TRUE(succeeded(driver.order(RemoveInstances{set, first})));
  REPORTED(survivors("set").size() == 1 && survivors("set") != first);

  const std::string cluster = capi.collection("clusters") + "/playground";
  api.patch(cluster, {{"spec", {{"paused", true}}}});
  REPORTED(driver.group(set).hold == Hold::kFrozen);
  api.patch(cluster, {{"spec", {{"paused", false}}}});
  REPORTED(driver.group(set).hold == Hold::kNone);
}

TEST_F(ClusterApiReports, AnEmptyGroupOfAnotherClusterIsNotGrownUnlessASpecNamesIt) {
  const GroupId ours = cloud.add({.name = "ours", .replicas = 1});
  const GroupId empty = cloud.add({.name = "empty"});
  const GroupId theirs = cloud.add({.name = "theirs"});
  api.patch(capi.path("theirs"), {{"spec", {{"clusterName", "other"}}}});
  const auto show_node = [&] {
    driver.provider->node_changed(driver.group(ours).instances.at(0).provider_id);
  };
  ASSERT_TRUE(start());
  show_node();
  REPORTED(driver.group(theirs).selection == Selection::kExcluded);
  EXPECT_TRUE(driver.group(theirs).why_unselected.contains("Cluster default/other"));
  EXPECT_FALSE(driver.order(GrowGroup{theirs, 0, 1}));
  EXPECT_EQ(driver.group(empty).selection, Selection::kSelected);

  cloud.options.discovery = {"clusterapi:clusterName=playground", "clusterapi:clusterName=other"};
  ASSERT_TRUE(start());
  show_node();
  capi.annotate("theirs", "seen", "yes");
  REPORTED(driver.group(theirs).tags.contains("seen"));
  EXPECT_EQ(driver.group(theirs).selection, Selection::kSelected);
}

TEST_F(ClusterApiReports, APausedClusterFreezesItsGroups) {
  const GroupId id = cloud.add({.name = "pool"});
  ASSERT_TRUE(start());
  const std::string cluster = capi.collection("clusters") + "/playground";
  api.patch(cluster, {{"spec", {{"paused", true}}}});
  REPORTED(driver.group(id).hold_reason == "Cluster playground is paused");
  EXPECT_EQ(driver.group(id).hold, Hold::kFrozen);
  api.patch(cluster, {{"spec", {{"paused", false}}}});
  REPORTED(driver.group(id).hold == Hold::kNone);
}

TEST_F(ClusterApiReports, SpecsPickGroupsByTheirOwnLabelsInSeveralNamespaces) {
  const GroupId picked = cloud.add({.name = "picked", .replicas = 1, .labels = {{"team", "a"}}});
  const GroupId unbounded = cloud.add({.name = "unbounded", .max = 0, .labels = {{"team", "a"}}});
  cloud.add({.name = "passed-over", .labels = {{"team", "b"}}});
  Json far = api.get(capi.path("picked"));
  far.erase("status");
  far["metadata"] = {{"name", "far"},
                     {"namespace", "kube-public"},
                     {"annotations", {{"cluster.x-k8s.io/replicas-managed-by", ""}}}};
  api.apply(far);
  cloud.options.discovery = {"clusterapi:namespace=default,clusterName=playground,team=a",
                             "clusterapi:namespace=default,clusterName=another",
                             "clusterapi:namespace=kube-public"};
  ASSERT_TRUE(start());

  const GroupId excluded("MachineDeployment/kube-public/far");
  EXPECT_EQ(driver.groups.size(), 3);
  EXPECT_EQ(driver.count(picked, kRunning), 1);
  EXPECT_TRUE(driver.group(picked).instances[0].has_joined);
  EXPECT_EQ(driver.group(picked).default_bounds, Bounds{.min = 0});
  EXPECT_EQ(driver.group(unbounded).selection, Selection::kUnselected);
  EXPECT_EQ(driver.group(excluded).selection, Selection::kExcluded);
  EXPECT_FALSE(driver.order(GrowGroup{excluded, 1, 2}));

  const std::size_t reports = driver.targets[unbounded].size();
  api.remove(api.path_of(far));
  api.patch(capi.path("picked"), {{"metadata", {{"labels", {{"team", "b"}}}}}});
  REPORTED(driver.groups.size() == 1);
  EXPECT_EQ(driver.targets[unbounded].size(), reports);
}

TEST_F(ClusterApiReports, AnAbsentApiGroupIsReportedAndTakenUpWhenItComes) {
  cloud.options.api_group = "late.example.com";
  driver.launch(connect());
  REPORTED(driver.listed.has_value());
  ASSERT_TRUE(failed_with(ErrorKind::kNotFound, *driver.listed));
  EXPECT_TRUE(driver.listed->error().message.contains("late.example.com"));

  // Only the two kinds that Cluster API has always had.
  for (const auto& [kind, plural] :
       {std::pair("Machine", "machines"), {"MachineSet", "machinesets"}}) {
    api.apply_yaml(fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {1}.late.example.com}}
spec:
  group: late.example.com
  scope: Namespaced
  names: {{kind: {0}, plural: {1}}}
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
)",
                               kind, plural));
  }
  api.apply_yaml(R"(
apiVersion: late.example.com/v1beta1
kind: MachineSet
metadata:
  name: set
  annotations: {late.example.com/cluster-api-autoscaler-node-group-max-size: "3"}
spec: {replicas: 2}
)");
  const GroupId id("MachineSet/default/set");
  REPORTED(*driver.listed && driver.groups.contains(id));
  EXPECT_EQ(driver.group(id).selection, Selection::kSelected);
  EXPECT_EQ(driver.group(id).target, 2);
}

TEST_F(ClusterApiReports, AnOutageOfTheManagementClusterFreezesGroupsUntilItEnds) {
  const GroupId id = cloud.add({.name = "pool", .replicas = 1});
  cloud.options.cloud_config = cloud.plane.kubeconfig();
  cloud.source = {.kubeconfig = control_plane("v1beta1").kubeconfig()};
  ASSERT_TRUE(start());
  EXPECT_FALSE(driver.group(id).object);

  cloud.plane.stop_api_server();
  EXPECT_TRUE(
      driver.until([&] { return !*driver.listed && driver.group(id).hold == Hold::kFrozen; }));
  EXPECT_EQ(driver.count(id, kRunning), 1);
  cloud.plane.start_api_server();
  REPORTED(*driver.listed && driver.group(id).hold == Hold::kNone);
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 2})));
}

}  // namespace
}  // namespace bellows::contract
