#include <gtest/gtest.h>

#include "cloud/clusterapi/clusterapi.h"
#include "cloud/clusterapi/node_template.h"
#include "cloud/clusterapi/roster.h"

namespace bellows::clusterapi {
namespace {

const Api kApi{"cluster.x-k8s.io", "v1beta2"};

TEST(ClusterApiSpecs, AreRefusedByName) {
  EXPECT_TRUE(validate({.discovery = {"clusterapi:", " clusterapi: namespace = a ,, x.io/y=z"}}));
  for (const char* spec :
       {"asg:tag=a", "clusterapi", "clusterapi:a=b:c", "clusterapi:a", "clusterapi:a=b=c",
        "clusterapi:a b=c", "clusterapi:a=b/c", "clusterapi:namespace=a,namespace=b"}) {
    const Result<> outcome = validate({.discovery = {spec}});
    ASSERT_FALSE(outcome) << spec;
    EXPECT_TRUE(outcome.error().message.contains(spec)) << outcome.error().message;
  }
}

TEST(ClusterApiProviderIds, JoinSpellingsOfOneMachineAndKeepNamesakesApart) {
  const auto are_same = [](std::string_view a, std::string_view b) {
    return canonical_provider_id(a) == canonical_provider_id(b);
  };
  EXPECT_TRUE(are_same("aws:///us-east-1a/i-0abc", "aws:////i-0abc"));
  EXPECT_TRUE(are_same("openstack:///6BA7B810-9dad-11d1-80b4-00c04fd430c8",
                       "openstack://one/6ba7b810-9dad-11d1-80b4-00c04fd430c8"));
  EXPECT_TRUE(are_same("azure:///resourceGroups/RG/vm/0", "azure:///resourcegroups/rg/vm/0"));
  EXPECT_FALSE(are_same("azure:///sets/a/virtualMachines/0", "azure:///sets/b/virtualMachines/0"));
  EXPECT_FALSE(are_same("gce://one/zone/worker-0", "gce://two/zone/worker-0"));
  EXPECT_TRUE(canonical_provider_id("").empty());
}

TEST(ClusterApiMachines, FailWhenTheCloudRefusesButNotWhileItIsSlow) {
  const auto failure = [](std::string_view message) {
    const Json condition = {{"type", "InfrastructureReady"},
                            {"status", "False"},
                            {"reason", "InstanceProvisionFailed"},
                            {"message", message}};
    const Json machine = {{"status", {{"conditions", Json::array({condition})}}}};
    const std::optional<Error> error = read_machine(to_text(machine), kApi).instance.failure;
    return error ? std::optional(error->kind) : std::nullopt;
  };
  EXPECT_EQ(failure("InsufficientInstanceCapacity: none left"), ErrorKind::kOutOfStock);
  EXPECT_EQ(failure("ZONE_RESOURCE_POOL_EXHAUSTED"), ErrorKind::kOutOfStock);
  EXPECT_EQ(failure("Quota 'CPUS' exceeded"), ErrorKind::kQuota);
  EXPECT_EQ(failure("rateLimitExceeded: quota of read requests"), std::nullopt);
  EXPECT_EQ(failure("waiting for the bootstrap data"), std::nullopt);
}

TEST(ClusterApiTemplates, TakeAPoolsFailureDomainsForItsZonesUnlessTheyAreNumbers) {
  const auto zones = [](const std::vector<std::string>& domains) {
    const Json pool = {{"metadata", {{"uid", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"}}},
                       {"spec", {{"failureDomains", domains}}}};
    std::vector<std::string> problems;
    return make_node_template(read_scalable(to_text(pool), kMachinePool, kApi), nullptr,
                              Symbol("amd64"), problems)
        .zones;
  };
  EXPECT_EQ(zones({"us-east-1a", "us-east-1b"}),
            (std::vector{Labels{{kZoneLabel.str(), "us-east-1a"}},
                         Labels{{kZoneLabel.str(), "us-east-1b"}}}));
  EXPECT_TRUE(zones({"1", "2"}).empty());
}

TEST(ClusterApiTemplates, KeepWhatIsGoodAndNameWhatIsBad) {
  Scalable group{.machine_labels = {{"node-role.kubernetes.io/gpu", ""},
                                    {"a.node.cluster.x-k8s.io/b", "c"},
                                    {"xnode.cluster.x-k8s.io/b", "stays-on-the-machine"}},
                 .taints = {{Symbol("gpu"), Symbol("old")}, {Symbol("kept")}}};
  for (const auto& [name, value] :
       std::map<std::string, std::string>{{"cpu", " 4 "},
                                          {"memory", "8G"},
                                          {"ephemeral-disk", "0"},
                                          {"maxPods", "1.5"},
                                          {"gpu-type", "nvidia.com/gpu"},
                                          {"gpu-count", "2"},
                                          {"labels", "a=b, c=,broken"},
                                          {"taints", "gpu=new:NoSchedule,x:Never"},
                                          {"csi-driver", "ebs=25, nfs=0"}}) {
    group.tags["capacity.cluster-autoscaler.kubernetes.io/" + name] = value;
  }
  std::vector<std::string> problems;
  const NodeTemplate node = make_node_template(group, nullptr, Symbol("arm64"), problems);

  EXPECT_EQ(node.capacity,
            (Resources{4000, 8'000'000'000, 0, 110, {{Symbol("nvidia.com/gpu"), 2}}}));
  EXPECT_EQ(node.labels, (Labels{{"a", "b"},
                                 {"c", ""},
                                 {"node-role.kubernetes.io/gpu", ""},
                                 {"a.node.cluster.x-k8s.io/b", "c"}}));
  EXPECT_EQ(node.guessed_labels.get(kArchLabel), "arm64");
  EXPECT_EQ(node.taints, (std::vector<Taint>{{Symbol("kept")}, {Symbol("gpu"), Symbol("new")}}));
  EXPECT_EQ(node.attach_limits, (std::map<Symbol, int>{{Symbol("ebs"), 25}}));
  ASSERT_EQ(problems.size(), 3);
  EXPECT_TRUE(problems[0].contains("maxPods") && problems[1].contains("broken") &&
              problems[2].contains("x:Never"));
}

TEST(ClusterApiTemplates, ReadAQuantityWrittenAsANumber) {
  const std::string json = R"({"status": {"capacity": {"cpu": 4, "memory": "1Gi", "pods": "?"}}})";
  EXPECT_EQ(read_infrastructure(json).capacity, (Resources{.cpu = 4000, .memory = kGiB}));
}

class ClusterApiInventory : public testing::Test {
 protected:
  void set_replicas(int replicas, Version version) {
    inventory.put(
        Scalable{.id = id, .kind = kMachineSet, .version = version, .replicas = replicas});
  }
  Machine machine(char name, Version version, InstanceState state = InstanceState::kRunning) const {
    return {.uid = {1, static_cast<std::uint64_t>(name)},
            .version = version,
            .owner = id,
            .instance = {.id = InstanceId(std::string(1, name)), .state = state}};
  }
  Roster roster() const { return {inventory, *inventory.find_group(id)}; }

  const GroupId id{"MachineSet/default/set"};
  Inventory inventory{[](const GroupId&) {}};
};

TEST_F(ClusterApiInventory, NothingLateRevivesAMachine) {
  set_replicas(1, 1);
  inventory.put(machine('a', 2));
  inventory.put_all(id, {machine('b', 3)}, 10);
  inventory.put(machine('a', 4));  // The watch catches up.
  inventory.put(machine('c', 5));  // It came and went before the list.
  inventory.put(machine('d', 11));
  inventory.erase(machine('b', 0).uid);
  inventory.put_all(id, {machine('b', 3)}, 10);  // A reply that was on its way.
  ASSERT_EQ(roster().instances().size(), 1);
  EXPECT_EQ(roster().instances()[0].id, "d");
}

TEST_F(ClusterApiInventory, NoRemovalWhileAMachineAwaitsItsReplacement) {
  set_replicas(2, 1);
  inventory.put(machine('a', 2, InstanceState::kDeleting));
  inventory.put(machine('b', 3));
  const RemoveInstances order{id, {InstanceId("b")}};
  EXPECT_FALSE(next_step(roster(), order));
  EXPECT_EQ(roster().why_no_removal(), "Machine a is being replaced");
  set_replicas(1, 4);
  EXPECT_EQ(next_step(roster(), order).value().replicas, 0);
}

TEST_F(ClusterApiInventory, NoRemovalFromAPoolWhoseProviderIgnoresMarks) {
  inventory.put(machine('a', 1));
  for (const auto& [kind, is_allowed] :
       {std::pair("AWSMachinePool", false), std::pair("AzureMachinePool", true)}) {
    inventory.put(Scalable{.id = id,
                           .kind = kMachinePool,
                           .replicas = 1,
                           .infrastructure_kind = {.name = Symbol(kind)}});
    EXPECT_EQ(next_step(roster(), {id, {InstanceId("a")}}).has_value(), is_allowed) << kind;
    EXPECT_EQ(roster().why_no_removal().empty(), is_allowed) << kind;
  }
}

TEST_F(ClusterApiInventory, ARemovalAddsNothingToAShrinkThatIsUnderWay) {
  set_replicas(1, 1);
  inventory.put(machine('a', 2));
  inventory.put(machine('b', 3));
  const RemovalStep step = next_step(roster(), {id, {InstanceId("b")}, 1}).value();
  EXPECT_EQ(step.replicas, 1);
  EXPECT_EQ(step.to_mark.size(), 1);
}

}  // namespace
}  // namespace bellows::clusterapi
