#include "tests/e2e/recorded.h"
#include "tests/e2e_azure/harness.h"

namespace bellows::playground {
namespace {

using arm::PoolKind;
using Scaling = OnAzure;

TEST_F(Scaling, EveryKindOfPoolGrowsFromZeroAndShrinksByName) {
  const std::string machines_pool = "vms/Standard_D4s_v5";
  add({.name = "uniform", .zones = {"1", "2", "3"}});
  add({.name = "flexible", .kind = PoolKind::kFlexible});
  add({.name = machines_pool, .kind = PoolKind::kVirtualMachines}, "vms");
  const std::map<std::string, std::string> pools = {
      {"uniform", "uniform"}, {"flexible", "flexible"}, {"vms", machines_pool}};
  for (const auto& [team, pool] : pools) need(team, 3);

  start({"--nodes=0:5:" + machines_pool}, {{"AZURE_ENABLE_VMSS_FLEX", "true"},
                                           {"AZURE_ENABLE_VMS_AGENT_POOLS", "true"},
                                           {"CLUSTER_NAME", "aks"},
                                           {"ARM_CLUSTER_RESOURCE_GROUP", "playground"}});
  EVENTUALLY(ready_pods(api) == 9);
  for (const auto& [team, pool] : pools) EXPECT_EQ(capacities_written(team), Sizes{3}) << team;

  std::map<std::string, std::string> kept;
  for (const auto& [team, pool] : pools) {
    need(team, 1);
    kept[pool] = host_of(team, pool).name;
  }
  for (const auto& [team, pool] : pools) {
    EVENTUALLY(azure.vms(pool).size() == 1);
    EXPECT_EQ(azure.vms(pool)[0].name, kept[pool]);
    EXPECT_EQ(capacities_written(team), Sizes{3}) << team;
  }
}

TEST_F(Scaling, NoNodeIsBoughtForAPodThatFitsOnlyTheNominalSize) {
  add({.name = "small", .agent_pool = "small"});
  need("small", 1, "3950m");
  start();
  EVENTUALLY(!events(api, "NotTriggerScaleUp").empty());
  EXPECT_TRUE(azure.writes().empty());
}

TEST_F(Scaling, AZonalPodGrowsTheScaleSetInItsZone) {
  add({.name = "one", .zones = {"1"}}, "zonal");
  add({.name = "two", .zones = {"2"}}, "zonal");
  const Json spec = {{"nodeSelector", {{"topology.kubernetes.io/zone", "eastus-2"}}},
                     {"tolerations", Json::array({{{"operator", "Exists"}}})}};
  deploy(api, {.name = "zonal", .pod = {{"spec", spec}}});
  start();
  EVENTUALLY(running("zonal") == 1);
  EXPECT_TRUE(azure.writes("one").empty());
}

TEST_F(Scaling, AClientSecretAndARoleOnTheNodeGroupAloneAreEnough) {
  azure.grant_only({azure.node_group_scope()});
  add({.name = "work",
       .tags = {{"token", "secret-in-a-tag"}},
       .custom_data = base64_encode("secret-in-custom-data"),
       .agent_pool = "work"});
  const arm::Options& account = azure.options();
  const Recorded recorded;
  Bellows& bellows = start({recorded.flag()}, {{"ARM_USE_MANAGED_IDENTITY_EXTENSION", "false"},
                                               {"ARM_TENANT_ID", account.tenant},
                                               {"ARM_CLIENT_ID", account.client_id},
                                               {"ARM_CLIENT_SECRET", account.client_secret}});
  need("work", 2);
  EVENTUALLY(running("work") == 2);
  azure.revoke_tokens();
  need("work", 0);
  EVENTUALLY(azure.vms("work").empty());
  EXPECT_EQ(azure.calls(arm::Api::kToken).at(0).request.method, "POST");
  EXPECT_FALSE(bellows.logged(account.client_secret));
  EXPECT_FALSE(bellows.logged("emulated-token"));
  EVENTUALLY(bellows.logged("node removed by"));
  recorded.expect_exact_and_discreet(
      bellows, {account.client_secret, account.client_id, "emulated-token", "secret-in-a-tag",
                "secret-in-custom-data", azure.url()});
}

class ShoutingAzure : public OnAzure {
 protected:
  ShoutingAzure() : OnAzure({.shouts_resource_group = true}) {}
};

TEST_F(ShoutingAzure, IdsMatchInAnyCase) {
  add({.name = "mixed", .capacity = 2});
  add({.name = "plain"});
  azure.set_trouble("plain", {.never_registers = true});
  azure.resize("plain", 1);
  azure.settle();
  std::string lowered = azure.vms("plain")[0].provider_id;
  std::ranges::transform(lowered, lowered.begin(), ::tolower);
  kubelets.boot(
      {.name = "lowered",
       .provider_id = lowered,
       .annotations = {{"cluster-autoscaler.kubernetes.io/scale-down-disabled", "true"}}});
  need("mixed", 2);
  EVENTUALLY(running("mixed") == 2 && kubelets.registered("lowered"));

  start_and_await({"--max-node-provision-time=1s"});
  THROUGHOUT(kWhile, azure.writes().empty());
  EXPECT_TRUE(status_of("mixed").contains(R"("ready":"2")")) << status_of("mixed");
  EXPECT_TRUE(status_of("plain").contains(R"("ready":"1")")) << status_of("plain");
}

}  // namespace
}  // namespace bellows::playground
