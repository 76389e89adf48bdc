#include "cloud/gce/errors.h"
#include "cloud/gce/resources.h"
#include "tests/gce/rig.h"

namespace bellows::gce {
namespace {

using Groups = OnGoogle;

Json with_kube_env(const std::string& text) {
  return {{"metadata", {{"items", Json::array({{{"key", "kube-env"}, {"value", text}}})}}}};
}

TEST_F(Groups, APrefixSelectsAtHomeAndNodesAnywhere) {
  const GroupId found = add({.name = "k8s-a", .size = 1});
  const GroupId both = add({.name = "k8s-b"});
  const GroupId other = add({.name = "database", .size = 2});
  const GroupId far = add({.name = "far", .zone = "us-central1-b"});
  const GroupId neighbour = add({.name = "k8s-far", .zone = "us-central1-b"});
  options.discovery.emplace_back("mig:namePrefix=database,max=3");  // A name must be longer.
  options.nodes = {"1:4:" + both.str(),
                   "0:2:https://content.googleapis.com/compute/v1/projects/playground-project/"
                   "zones/us-central1-b/instanceGroups/far"};
  ASSERT_TRUE(succeeded(start()));

  EXPECT_EQ(group(found).default_bounds, (Bounds{0, 10}));
  EXPECT_EQ(group(both).fixed_bounds, (Bounds{1, 4}));
  EXPECT_EQ(group(far).selection, Selection::kSelected);
  EXPECT_EQ(group(neighbour).selection, Selection::kUnselected);
  EXPECT_EQ(group(other).selection, Selection::kUnselected);
  EXPECT_EQ(group(other).target, 2);
  EXPECT_TRUE(group(other).instances.empty());

  driver.provider->track({other});  // As for a group rule.
  UNTIL(driver.count(other, kRunning) == 2 && group(other).hold == Hold::kNone);
}

TEST_F(Groups, RegionalSearchesEachZoneEvenWithALocalZone) {
  const GroupId far = add({.name = "k8s-far", .zone = "us-central1-c"});
  options.regional = true;
  for (const std::string zone : {"us-central1-b", "us-central1"}) {
    options.cloud_config = folder.write("gce.conf", "[global]\nlocal-zone = " + zone);
    ASSERT_TRUE(succeeded(start()));
    EXPECT_EQ(group(far).selection, Selection::kSelected);
  }
}

TEST_F(Groups, AMalformedSpecIsNamedAndSparesTheOthers) {
  const GroupId sound = add({.name = "k8s-a"});
  const GroupId meant = add({.name = "k8s-b"});
  const GroupId absent(gcp::group_url({.name = "absent"}));
  options.nodes = {"5:2:" + meant.str(), "0:2:bare", "0:2:" + absent.str()};
  options.discovery.emplace_back("mig:namePrefix=x,top=3");
  ASSERT_TRUE(succeeded(start()));

  EXPECT_EQ(group(sound).hold, Hold::kNone);
  EXPECT_EQ(group(meant).hold, Hold::kFrozen);
  EXPECT_TRUE(any_contains(group(meant).problems, "max 2 is below min 5"));
  EXPECT_TRUE(any_contains(group(GroupId("0:2:bare")).problems, "--nodes=0:2:bare: expected"));
  EXPECT_TRUE(any_contains(group(GroupId(options.discovery[1])).problems, "\"top\""));
  EXPECT_TRUE(any_contains(group(absent).problems, "no managed instance group"));
}

TEST_F(Groups, WithNoSoundSpecItDoesNotStart) {
  for (const std::string spec :
       {"", "asg:tag=a", "mig:", "mig:namePrefix=,max=1", "mig:namePrefix=a",
        "mig:namePrefix=a,,max=1", "mig:namePrefix=a,max=0", "mig:namePrefix=a,min=3,max=2",
        "mig:namePrefix=a:b,max=1", "mig:namePrefix=a(,max=1", "mig:namePrefix=a,max=many"}) {
    options.discovery = {spec};
    EXPECT_TRUE(refusal().starts_with("--node-group-auto-discovery=" + spec + ": ")) << spec;
  }
  options.discovery.clear();
  options.nodes = {"0:1:projects/p/regions/us-central1/instanceGroups/g"};
  EXPECT_TRUE(refusal().contains("regional groups are not supported"));
}

TEST_F(Groups, AMalformedProviderIdIsDroppedSoThatTheNameCounts) {
  for (const std::string id :
       {"", "gce", "gce:/", "gce://", "gce://p/z", "gce://p//n", "gce://p/z/n/x", "aws://p/z/n"}) {
    EXPECT_FALSE(parse_provider_id(id)) << id;
  }
  ASSERT_TRUE(succeeded(start()));
  Node node{.name = NodeName("odd"),
            .provider_id = ProviderId("gce:/"),
            .taints = {{Symbol("cloud.google.com/impending-node-termination")}}};
  driver.provider->interpret(node);
  driver.provider->node_changed(node.provider_id);
  EXPECT_EQ(node.provider_id.str(), "");
  EXPECT_TRUE(node.preempted);

  for (const auto& [given, expected] : std::map<std::string, std::string>{
           {"GCE://P/z/n ", "gce://p/z/n"}, {"p/z/n", ""}, {"kind://p/z/n", "kind://p/z/n"}}) {
    node.provider_id = ProviderId(given);
    driver.provider->interpret(node);
    EXPECT_EQ(node.provider_id.str(), expected);
  }
}

TEST_F(Groups, AFaultStaysInItsGroupOrZone) {
  const GroupId sound = add({.name = "k8s-a"});
  const GroupId hidden = add({.name = "k8s-b"});
  const GroupId formless = add({.name = "k8s-c"});
  const GroupId far = add({.name = "k8s-far", .zone = "us-central1-b"});
  options.regional = true;
  google.inject({.method = "listManagedInstances", .resource = "k8s-b", .status = 403});
  google.inject({.method = "instanceTemplates.get", .resource = "k8s-c-v1"});
  google.inject({.method = ".list", .resource = "us-central1-b"});
  ASSERT_TRUE(succeeded(start()));

  const GroupId zone("projects/playground-project/zones/us-central1-b");
  EXPECT_EQ(group(sound).hold, Hold::kNone);
  EXPECT_EQ(group(hidden).hold, Hold::kFrozen);
  EXPECT_TRUE(group(formless).hold_reason.contains("instance template k8s-c-v1"));
  EXPECT_TRUE(any_contains(group(zone).problems, "HTTP 503"));

  google.clear_faults();
  UNTIL(driver.groups.contains(far) && !driver.groups.contains(zone) &&
        group(hidden).hold == Hold::kNone && group(formless).hold == Hold::kNone);
}

TEST_F(Groups, OthersWorkOnAGroupHoldsIt) {
  const Json rolling = {{"updatePolicy", {{"type", "PROACTIVE"}}},
                        {"status", {{"versionTarget", {{"isReached", false}}}}}};
  const GroupId updated = add({.name = "k8s-a", .size = 1, .manager = rolling});
  const GroupId owned = add({.name = "k8s-b", .manager = {{"status", {{"autoscaler", "x/cpu"}}}}});
  ASSERT_TRUE(succeeded(start()));

  EXPECT_TRUE(
      failed_with(ErrorKind::kConflict,
                  driver.order(RemoveInstances{updated, driver.instances(updated, kRunning)})));
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{updated, 1, 2})));
  EXPECT_EQ(group(owned).selection, Selection::kExcluded);
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(GrowGroup{owned, 0, 1})));
}

TEST_F(Groups, AtRestOnlyTheZoneIsListedAndAChangeIsFollowed) {
  const GroupId id = add({.name = "k8s-a", .size = 3});
  ASSERT_TRUE(succeeded(start()));
  UNTIL(calls(".list") == 3);
  EXPECT_EQ(calls("listManagedInstances"), 1);

  google.suspend("k8s-a", google.vms("k8s-a")[0].name);
  google.edit_group("k8s-a", [](gcp::GroupSpec& spec) { spec.machine_type = "n2-standard-8"; });
  UNTIL(group(id).node_template.capacity.cpu == 8000);
  EXPECT_EQ(group(id).target, 2);
  EXPECT_EQ(group(id).instances.size(), 2);
}

using Templates = OnGoogle;

TEST_F(Templates, KubeEnvDescribesTheNode) {
  Json properties = with_kube_env(
      "AUTOSCALER_ENV_VARS: kube_reserved=cpu=60m,memory=960Mi,ephemeral-storage=41Gi,pid=9;\n"
      "  node_labels='team=ml,topology.kubernetes.io/zone=moon,"
      "clusterautoscaler-nodetemplate-resources.seats=3';\n"
      "  "
      "node_taints=gpu=yes:NoSchedule,bare:NoExecute;extended_resources=seats=1,example.com/x=2k;\n"
      "  evictionHard=memory.available=200Mi,nodefs.available=5%;os=linux;arch=amd64;\n"
      "  autoscaling_options=scaledownunneededtime=5m;\n"
      "NODE_LABELS: older=yes\n");
  properties["labels"] = {{"pool", "ml"}};
  properties["scheduling"] = {{"provisioningModel", "SPOT"}};
  properties["guestAccelerators"] = {
      {{"acceleratorType", "nvidia-tesla-t4"}, {"acceleratorCount", 2}},
      {{"acceleratorType", "ct5lp"}, {"acceleratorCount", 4}}};
  const GroupId id = add({.name = "k8s-a", .properties = properties});
  ASSERT_TRUE(succeeded(start()));

  const NodeTemplate& node = group(id).node_template;
  EXPECT_EQ(group(id).problems, Texts());
  EXPECT_TRUE(group(id).is_spot);
  EXPECT_EQ(group(id).sure_labels.get(kZoneLabel), gcp::kHomeZone);
  EXPECT_EQ(group(id).tags,
            (std::map<std::string, std::string>{
                {"pool", "ml"}, {"autoscaling_options/scaledownunneededtime", "5m"}}));
  EXPECT_EQ(node.labels, (Labels{{"team", "ml"},
                                 {"clusterautoscaler-nodetemplate-resources.seats", "3"},
                                 {"kubernetes.io/os", "linux"},
                                 {"kubernetes.io/arch", "amd64"},
                                 {"node.kubernetes.io/instance-type", "n2-standard-4"},
                                 {"topology.gke.io/zone", "us-central1-a"},
                                 {"topology.kubernetes.io/zone", "us-central1-a"},
                                 {"topology.kubernetes.io/region", "us-central1"}}));
  EXPECT_EQ(node.taints, (std::vector<Taint>{{Symbol("gpu"), Symbol("yes"), Effect::kNoSchedule},
                                             {Symbol("bare"), {}, Effect::kNoExecute}}));
  EXPECT_EQ(node.capacity.memory / kMiB, 16384 - 256 - 16 - 64 - 29);
  EXPECT_EQ(node.capacity.ephemeral_storage / kGiB, 94);
  EXPECT_EQ(gpu_count(node.capacity), 2);
  EXPECT_EQ(node.declared.get(Symbol("seats")), 3);
  EXPECT_EQ(node.declared.get(Symbol("example.com/x")), 2000);
  EXPECT_EQ(node.reserved.cpu, 160);
  EXPECT_EQ(node.reserved.memory, 1160 * kMiB);
  EXPECT_EQ(node.reserved.ephemeral_storage, 41 * kGiB + node.capacity.ephemeral_storage / 20);
}

TEST_F(Templates, TheOlderKeysAreRead) {
  const GroupId id =
      add({.name = "k8s-a",
           .properties = with_kube_env("NODE_LABELS: a=b\r\nNODE_TAINTS: c=d:NoSchedule\r\n"
                                       "KUBELET_TEST_ARGS: --v=2 --kube-reserved=cpu=1 --x\r\n")});
  ASSERT_TRUE(succeeded(start()));
  const NodeTemplate& node = group(id).node_template;
  EXPECT_EQ(node.labels.get(Symbol("a")).str(), "b");
  EXPECT_EQ(node.taints.size(), 1);
  EXPECT_EQ(node.reserved.cpu, 1100);
}

TEST_F(Templates, EachBadItemIsNamedAndTheRestHolds) {
  const GroupId id =
      add({.name = "k8s-a",
           .properties = with_kube_env(
               "AUTOSCALER_ENV_VARS: stray;node_labels=good=yes,bad;node_taints=t=1:Never;os=plan9;"
               "kube_reserved=cpu=lots;extended_resources=x=-1;evictionHard=nodefs.available=200%;"
               "ephemeral_storage_local_ssd_count=2;")});
  const GroupId garbled = add({.name = "k8s-b", .properties = with_kube_env("a: [")});
  const GroupId unknown = add({.name = "k8s-c", .machine_type = "z9-huge"});
  ASSERT_TRUE(succeeded(start()));

  for (const char* part : {"\"stray\"", "node_labels: bad", "t=1:Never", "plan9", "cpu=lots",
                           "x=-1", "200%", "0 local SSDs"}) {
    EXPECT_TRUE(any_contains(group(id).problems, part)) << part;
  }
  EXPECT_EQ(group(id).problems.size(), 8);
  EXPECT_EQ(group(id).node_template.labels.get(Symbol("good")).str(), "yes");
  EXPECT_EQ(group(id).node_template.capacity.cpu, 4000);
  EXPECT_TRUE(any_contains(group(garbled).problems, "kube-env: line"));
  EXPECT_TRUE(any_contains(group(unknown).problems, "machine type z9-huge"));
  for (const GroupId& other : {garbled, unknown}) {
    EXPECT_EQ(group(other).node_template.capacity.cpu, 0);
    EXPECT_EQ(group(other).hold, Hold::kNone);
  }
}

TEST_F(Templates, TheMachineTypeAndTheGroupsOverridesCount) {
  const Json bare = {{"metadata", nullptr}};
  const Json scratch = {{"type", "SCRATCH"}, {"initializeParams", {{"diskType", "local-ssd"}}}};
  const std::string templates =
      "projects/playground-project/regions/us-central1/instanceTemplates/";
  const Json overrides = {
      {"versions",
       {{{"instanceTemplate", templates + "k8s-mixed-v1"}},
        {{"instanceTemplate", templates + "canary"}, {"targetSize", {{"fixed", 1}}}}}},
      {"allInstancesConfig", {{"properties", {{"metadata", {{"kube-env", "NODE_LABELS: a=b"}}}}}}},
      {"instanceFlexibilityPolicy",
       {{"instanceSelections", {{"any", {{"machineTypes", {"n2-highcpu-8", "n2-highmem-2"}}}}}}}}};
  const GroupId arm =
      add({.name = "k8s-arm", .machine_type = "t2a-standard-2", .properties = bare});
  const GroupId gpu = add({.name = "k8s-gpu", .machine_type = "g2-standard-4"});
  const GroupId dra = add({.name = "k8s-dra",
                           .machine_type = "g2-standard-4",
                           .node_labels = {{"cloud.google.com/gke-gpu-dra-driver", "true"}}});
  const GroupId small = add({.name = "k8s-small", .machine_type = "e2-medium"});
  const GroupId mixed = add({.name = "k8s-mixed", .manager = overrides});
  const GroupId ssd =
      add({.name = "k8s-ssd",
           .machine_type = "n2-custom-6-9216-ext",
           .variables = "ephemeral_storage_local_ssd_count=2;os_distribution=ubuntu",
           .properties = {{"disks", {scratch, scratch}}}});
  ASSERT_TRUE(succeeded(start()));

  EXPECT_EQ(group(arm).node_template.guessed_labels.get(kArchLabel).str(), "arm64");
  EXPECT_EQ(gpu_count(group(gpu).node_template.capacity), 1);
  EXPECT_EQ(gpu_count(group(dra).node_template.capacity), 0);
  EXPECT_TRUE(group(small).is_burstable);
  EXPECT_EQ(group(mixed).node_template.capacity.cpu, 2000);
  EXPECT_EQ(group(mixed).node_template.capacity.memory / kGiB, 7);
  EXPECT_EQ(group(mixed).node_template.labels.get(Symbol("a")).str(), "b");
  EXPECT_EQ(group(ssd).node_template.capacity.cpu, 6000);
  EXPECT_EQ(group(ssd).node_template.capacity.ephemeral_storage / 1024, 786'432'000 - 13'651'496);
  EXPECT_EQ(calls("machineTypes.get"), 5);

  EXPECT_EQ(parse_custom_type("custom-2-2048").value_or(MachineType()).memory, 2 * kGiB);
  EXPECT_EQ(parse_custom_type("e2-custom-small-2048").value_or(MachineType()).cpus, 2);
  EXPECT_FALSE(parse_custom_type("n2-custom-0-1") || parse_custom_type(""));
}

TEST(Failures, HaveUpstreamsCodes) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", "", "RESOURCE_POOL_EXHAUSTED"},
      {"INSUFFICIENT_CAPACITY", "", "RESOURCE_POOL_EXHAUSTED"},
      {"GPU_QUOTA", "", "QUOTA_EXCEEDED"},
      {"IP_SPACE_EXHAUSTED_WITH_DETAILS", "", "IP_SPACE_EXHAUSTED"},
      {"CONDITION_NOT_MET", "Constraint constraints/compute.vmExternalIpAccess violated for",
       "VM_EXTERNAL_IP_ACCESS_POLICY_CONSTRAINT"},
      {"X", "It must use ReservationAffinity of one kind", "INVALID_RESERVATION"},
      {"X", "Specified reservations [a] do not exist", "RESERVATION_NOT_FOUND"},
      {"X", "Specified reservation a does not have available resources",
       "RESERVATION_CAPACITY_EXCEEDED"},
      {"X", "Unsupported TPU configuration", "OTHER"}};
  for (const auto& [code, message, reported] : cases) {
    const std::vector<Json> errors = {{{"code", code}, {"message", message}},
                                      {{"code", "Y"}, {"message", "And more"}}};
    const Error failure = failure_of(errors).value_or(Error());
    EXPECT_EQ(failure.code, reported);
    EXPECT_TRUE(failure.message.ends_with("; And more"));
  }
}

TEST(Failures, BelongOnlyToInstancesThatDoNotRun) {
  const auto state = [](const char* action, const char* status, const char* code) {
    const Json errors = {{"errors", Json::array({{{"code", code}}})}};
    const Json member = {{"name", "a"},
                         {"currentAction", action},
                         {"instanceStatus", status},
                         {"lastAttempt", {{"errors", errors}}}};
    return parse_member(member, {"p", "z"}).value_or(Instance{.state = kEvicted}).state;
  };
  EXPECT_EQ(state("CREATING", "", "ODD"), kFailed);
  EXPECT_EQ(state("RECREATING", "STOPPING", "QUOTA"), kFailed);
  EXPECT_EQ(state("RECREATING", "STOPPING", "ODD"), kCreating);
  EXPECT_EQ(state("CREATING", "RUNNING", "QUOTA"), kCreating);
  EXPECT_EQ(state("VERIFYING", "RUNNING", "QUOTA"), kRunning);
  EXPECT_EQ(state("ABANDONING", "RUNNING", "QUOTA"), kDeleting);
}

}  // namespace
}  // namespace bellows::gce
