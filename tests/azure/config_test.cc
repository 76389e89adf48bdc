#include "cloud/azure/node_template.h"
#include "tests/azure/rig.h"

// Nothing here makes a client, so nothing is sent.
namespace bellows::azure {
namespace {

constexpr std::string_view kFile =
    R"({"cloud": "AzureChinaCloud", "TENANTID": "t", "subscriptionId": "s",
  "aadClientId": "c", "aadClientSecret": "hunter2", "resourceGroup": " rg ", "vmType": "VMSS",
  "vmssCacheTTLInSeconds": 20, "enableForceDelete": true, "routeTableName": [1]})";

Result<Config> load(const Environment& environment, std::string_view text = kFile) {
  return load_config(TestFile("azure.json", text).path, environment);
}

TEST(Config, VariablesWinOverTheFileUnlessBlank) {
  const Config config =
      load({{"ARM_TENANT_ID", "arm"}, {"AZURE_TENANT_ID", " azure\n"}, {"ARM_CLIENT_ID", " "}})
          .value();
  EXPECT_EQ(config.identity.tenant, "azure");
  EXPECT_EQ(config.identity.client_id, "c");
  EXPECT_EQ(config.identity.kind, Identity::Kind::kSecret);
  EXPECT_EQ(config.resource_group, "rg");
  EXPECT_EQ(config.refresh, 20s);
  EXPECT_TRUE(config.force_delete);
  EXPECT_EQ(config.endpoints.arm, "https://management.chinacloudapi.cn");
  EXPECT_EQ(config.endpoints.authority, "https://login.chinacloudapi.cn");
  EXPECT_EQ(load({}, "\xEF\xBB\xBF" + std::string(kFile) + "\r\n").value().identity.tenant, "t");
}

TEST(Config, AzureStackTakesItsEndpointsFromAFile) {
  const TestFile stack("stack.json", R"({"resourceManagerEndpoint": "https://arm.example/",
      "activeDirectoryEndpoint": "https://login.example/adfs/", "tokenAudience": "https://aud.example/"})");
  const Config config =
      load({{"ARM_CLOUD", "azurestackcloud"}, {"AZURE_ENVIRONMENT_FILEPATH", stack.path}}).value();
  EXPECT_EQ(config.endpoints.arm, "https://arm.example");
  EXPECT_EQ(config.endpoints.audience, "https://aud.example/");
  EXPECT_TRUE(config.endpoints.is_stack);
}

TEST(Config, WhatIsMalformedIsRefusedByName) {
  const std::pair<const char*, const char*> bad[] = {
      {"ARM_CLOUD", "Mars"},
      {"ARM_VM_TYPE", "standard"},
      {"ARM_VM_TYPE", "big"},
      {"AZURE_VMSS_CACHE_TTL", "1m"},
      {"AZURE_ENABLE_FORCE_DELETE", "yes"},
      {"HOSTED_RESOURCE_PROXY_URL", "arm.example"},
      {"AZURE_AUTHORITY_HOST", "http://login.example"}};
  for (const auto& [name, value] : bad) EXPECT_TRUE(refused_for(load({{name, value}}), name));
  EXPECT_TRUE(refused_for(load({{"ARM_CLOUD", "AzureStackCloud"}}), "AZURE_ENVIRONMENT_FILEPATH"));
  EXPECT_TRUE(refused_for(load({{"ARM_USE_MANAGED_IDENTITY_EXTENSION", "1"},
                                {"ARM_USE_WORKLOAD_IDENTITY_EXTENSION", "t"}}),
                          "both"));
  EXPECT_TRUE(refused_for(load({}, "{}"), "ARM_RESOURCE_GROUP"));
  EXPECT_TRUE(refused_for(load({}, "{}"), "no credential"));
  EXPECT_TRUE(refused_for(load({}, R"({"vmType": {"a": 1}})"), "azure.json: vmType"));
  EXPECT_TRUE(refused_for(load({}, "[]"), "one JSON object"));

  const auto broken = load({}, "{\n\"aadClientSecret\": \"hunter2\n}");
  EXPECT_TRUE(refused_for(broken, "line 2"));
  EXPECT_FALSE(refused_for(broken, "hunter2"));
}

Group selected(const std::vector<std::string>& nodes, const std::vector<std::string>& specs,
               Tags tags) {
  Group group{.id = GroupId("pool"), .tags = std::move(tags)};
  Discovery::parse(nodes, specs).value().select(group);
  return group;
}

TEST(Discovery, SpecsAreAllNeededAndTheirTightestBoundsApply) {
  const std::vector<std::string> specs = {"label:a=0,a=1,min=1,max=9", "label:b=2,min=2",
                                          "label:b=2,max=5"};
  EXPECT_EQ(selected({}, specs, {{"a", "1"}, {"b", "2"}}).selection, Selection::kSelected);
  EXPECT_EQ(selected({}, specs, {{"a", "1"}, {"b", "2"}}).default_bounds, (Bounds{2, 5}));
  EXPECT_EQ(selected({}, specs, {{"a", "1"}}).why_unselected, "it has no tag b=2");
  EXPECT_EQ(selected({}, {"label:a=1", "label:min=1"}, {{"a", "1"}}).selection,
            Selection::kUnselected);
  EXPECT_EQ(selected({"0:3:pool"}, specs, {}).selection, Selection::kSelected);
  EXPECT_EQ(selected({"0:3:pool"}, specs, {}).fixed_bounds, (Bounds{0, 3}));
}

TEST(Discovery, ANearMissIsReportedAndNotAdopted) {
  for (const Group& group :
       {selected({}, {"label:a=x"}, {{"A", "x"}}), selected({}, {"label:a=x"}, {{"a", "x "}}),
        selected({"0:1:Pool"}, {}, {})}) {
    EXPECT_EQ(group.selection, Selection::kUnselected);
    EXPECT_EQ(group.problems.size(), 1);
  }
  EXPECT_TRUE(selected({}, {"label:a=x,b=y"}, {{"A", "x"}}).problems.empty());
}

TEST(Discovery, AMalformedSpecIsRefusedByName) {
  for (const char* spec : {"a=b", "asg:a=b", "label:a=b:c", "label:", "label:a", "label:a=b=c",
                           "label:=b", "label:a=", "label:a=b,min=-1", "label:a=b,max=x",
                           "label:a=b,min=3,max=2", "label:a=b,max=99999999999"}) {
    EXPECT_TRUE(refused_for(Discovery::parse({}, {spec}), spec));
  }
  for (const char* spec : {"pool", "1:2", "1:2:", "x:2:pool", "-1:2:pool", "3:2:pool"}) {
    EXPECT_TRUE(refused_for(Discovery::parse({spec}, {}), spec));
  }
}

Group described(const Definition& definition, const AgentPool* pool = nullptr) {
  Group group;
  describe_nodes(definition, built_in_size(definition.size), pool, true, group);
  return group;
}

std::string tag(std::string_view name) { return fmt::format("{}{}", kTemplatePrefix, name); }

TEST(Template, TagsGiveLabelsTaintsAndResources) {
  const Group group = described({.location = "eastus",
                                 .zones = {"2"},
                                 .tags = {{tag("label_example.com_a~2b"), " x "},
                                          {tag("taint_only"), "gpu:NoExecute"},
                                          {tag("resources_example.com_dongle"), "2"},
                                          {tag("resources_memory"), "12Gi"},
                                          {tag("autoscaling-options_scaledownunneededtime"), "1m"}},
                                 .size = "standard_d4S_v5"});
  const NodeTemplate& node = group.node_template;
  EXPECT_TRUE(group.problems.empty());
  EXPECT_EQ(node.labels.get(Symbol("example.com/a_b")).str(), "x");
  EXPECT_EQ(node.labels.get(kZoneLabel).str(), "eastus-2");
  EXPECT_EQ(node.taints, (std::vector<Taint>{{Symbol("only"), Symbol("gpu"), Effect::kNoExecute}}));
  EXPECT_EQ(node.capacity.get(Symbol("example.com/dongle")), 2);
  EXPECT_EQ(node.capacity.memory, 16 * kGiB);
  EXPECT_EQ(node.declared.memory, 12 * kGiB);
}

TEST(Template, EachBadTagIsOneProblemThatNamesIt) {
  const Tags bad = {{tag("label_"), "x"},
                    {tag("label_a_b_c"), "x"},
                    {tag("label_a"), "two words"},
                    {tag("taint_a"), "x"},
                    {tag("taint_b"), "x:noschedule"},
                    {tag("resources_cpu"), "many"},
                    {tag("resources_memory"), "-1"},
                    {tag("lable_a"), "x"},
                    {"K8S.io_cluster-autoscaler_node-template_label_a", "x"}};
  for (const auto& [name, value] : bad) {
    const Group group = described({.tags = {{name, value}}, .size = "Standard_D4s_v5"});
    ASSERT_EQ(group.problems.size(), 1) << name;
    EXPECT_TRUE(mentions(group.problems[0], name));
    EXPECT_EQ(group.node_template.capacity.cpu, 4000);
  }
  EXPECT_TRUE(mentions(described({.size = "Standard_Nope"}).problems.at(0), "Standard_Nope"));
}

// The rules are those that AKS publishes.
TEST(Template, AllowsForWhatAksReserves) {
  const AgentPool pool{.max_pods = 30, .version = "1.30"};
  const Resources kept =
      described({.is_aks = true, .size = "Standard_D2s_v3"}, &pool).node_template.reserved;
  EXPECT_EQ(kept.cpu, 100);
  EXPECT_EQ(kept.memory, 750 * kMiB);
  const AgentPool old{.version = "1.28.5"};
  EXPECT_EQ(
      described({.is_aks = true, .size = "Standard_D2_v2"}, &old).node_template.reserved.memory /
          kMiB,
      750 + 1638);
  EXPECT_EQ(described({.is_aks = true, .size = "Standard_D64s_v5"}).node_template.reserved.cpu,
            740);
}

TEST(Template, KnowsZonesSpotConstrainedSizesAndAccelerators) {
  const Group spot = described({.location = "eastus",
                                .zones = {"1", "3"},
                                .is_aks = true,
                                .size = "Standard_M8-2ms",
                                .is_spot = true});
  EXPECT_EQ(spot.node_template.capacity.cpu, 2000);
  EXPECT_EQ(spot.node_template.zones.at(1).get(kZoneLabel).str(), "eastus-3");
  EXPECT_EQ(spot.node_template.taints.at(0).key.str(), "kubernetes.azure.com/scalesetpriority");
  EXPECT_LT(spot.hourly_price, described({.size = "Standard_M8-2ms"}).hourly_price);
  const auto amount = [](const char* size, const char* resource) {
    return described({.size = size}).node_template.capacity.get(Symbol(resource));
  };
  EXPECT_EQ(amount("Standard_NC40ads_H100_v5", "nvidia.com/gpu"), 1);
  EXPECT_EQ(amount("Standard_NV4as_v4", "nvidia.com/gpu"), 0);
  EXPECT_EQ(amount("Standard_NV4as_v4", "amd.com/gpu"), 1);
}

TEST(Roster, OnlyAMachineThatNeverWorkedIsFailed) {
  const auto after = [](std::vector<Vm> history) {
    Roster roster;
    for (Vm& vm : history) {
      vm.instance_id = "0";
      vm.has_view = true;
      roster.update({.capacity = 1}, {vm});
    }
    return roster.instances().at(0).state;
  };
  const Vm creating{.provisioning = "creating"};
  const Vm running{.provisioning = "succeeded", .power = "running"};
  const Vm unallocated{.provisioning = "failed"};
  const Vm off{.provisioning = "failed", .power = "deallocated"};
  const Vm on{.provisioning = "failed", .power = "running", .bootstrap_failed = true};
  for (const Vm& failed : {unallocated, off, on})
    EXPECT_EQ(after({creating, failed}), InstanceState::kFailed);
  EXPECT_EQ(after({unallocated}), InstanceState::kFailed);
  EXPECT_EQ(after({running, unallocated}), InstanceState::kRunning);
  EXPECT_EQ(after({on}), InstanceState::kRunning);
  EXPECT_EQ(after({running, off}), InstanceState::kStopped);
  EXPECT_EQ(after({off}), InstanceState::kStopped);
}

TEST(Roster, TheCapacityToAddToIsNeverBelowTheMachines) {
  const std::vector<Vm> vms = {{.instance_id = "0", .provisioning = "succeeded"},
                               {.instance_id = "1", .provisioning = "creating"}};
  Roster roster;
  roster.update({.capacity = 1}, vms);
  EXPECT_EQ(roster.real_capacity(), 2);
  roster.update({.capacity = 1, .overprovisions = true}, vms);
  EXPECT_EQ(roster.target(), 1);
  roster.update({.capacity = 5}, vms);
  EXPECT_EQ(roster.target(), 5);
  EXPECT_EQ(roster.unfilled(), 3);
}

}  // namespace
}  // namespace bellows::azure
