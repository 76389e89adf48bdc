#include "tests/e2e_azure/harness.h"

namespace bellows::playground {
namespace {

using arm::Power;
using Owners = OnAzure;

TEST_F(Owners, DeallocateModeStopsMachinesAndStartsThemFirst) {
  add({.name = "parked",
       .capacity = 2,
       .tags = {{kTemplateTag + "autoscaling-options_scaledownmode", "deallocate"}}});
  Bellows& first = start();
  EVENTUALLY(machines("parked", Power::kDeallocated) == 2);
  THROUGHOUT(kWhile, azure.lost().empty());

  // Which machines are its own to start outlives the process.
  first.stop();
  need("parked", 3);
  start();
  EVENTUALLY(running("parked") == 3);
  EXPECT_EQ(machines("parked"), 3);
  EXPECT_EQ(azure.vms("parked").size(), 3);
  EXPECT_TRUE(azure.lost().empty());
}

TEST_F(Owners, MachinesThatOthersDeallocatedAreNeitherDeletedNorStarted) {
  add({.name = "partly",
       .capacity = 2,
       .tags = {{kTemplateTag + "autoscaling-options_scaledownmode", "deallocate"}}});
  add({.name = "plain", .capacity = 2});
  add({.name = "wholly", .capacity = 2, .tags = {{"min", "2"}}});
  azure.deallocate_instances("partly", {"1"});
  azure.deallocate_instances("plain", {"1"});
  azure.deallocate_instances("wholly", {"0", "1"});
  EVENTUALLY(ready_nodes(api) == 2);
  for (const char* team : {"partly", "plain", "wholly"}) need(team, 2);

  start();
  EVENTUALLY(running("partly") == 2 && running("plain") == 2);
  EVENTUALLY(status_of("wholly").contains("deallocated"));
  THROUGHOUT(kWhile, azure.lost().empty() && azure.writes("wholly").empty());
  EXPECT_TRUE(azure.calls(arm::Api::kStartInstances).empty());
  EXPECT_EQ(capacities_written("partly"), Sizes{3});
  EXPECT_EQ(capacities_written("plain"), Sizes{3});
}

TEST_F(Owners, AksKeepsThePoolsThatItScalesOrUpgrades) {
  add({.name = "theirs", .capacity = 1, .agent_pool = "managed", .has_aks_autoscaler = true});
  add({.name = "upgrading", .capacity = 2, .agent_pool = "rolling"});
  add({.name = "ours", .capacity = 1, .agent_pool = "ours"});
  azure.set_provisioning_state("rolling", "Upgrading");
  need("theirs", 3);

  start();
  EVENTUALLY(azure.vms("ours").empty());
  EVENTUALLY(status().contains("theirs") && status_of("upgrading").contains("is upgrading"));
  THROUGHOUT(kWhile, azure.writes("theirs").empty() && azure.writes("upgrading").empty());

  azure.set_provisioning_state("rolling", "Succeeded");
  EVENTUALLY(azure.vms("upgrading").empty());
  EXPECT_TRUE(azure.writes("theirs").empty());
}

}  // namespace
}  // namespace bellows::playground
