#include "tests/e2e_azure/harness.h"

namespace bellows::playground {
namespace {

using Spot = OnAzure;

TEST_F(Spot, AnEvictedMachineIsReplacedOnceAndClearedAway) {
  add({.name = "deleting", .capacity = 2, .spot = arm::Spot::kDelete});
  add({.name = "deallocating", .capacity = 2, .spot = arm::Spot::kDeallocate});
  need("deleting", 2);
  need("deallocating", 2);
  EVENTUALLY(ready_pods(api) == 4);

  // With reads this rare, only the change of the Node can prompt one.
  start_and_await({}, {{"AZURE_VMSS_CACHE_TTL", "3600"}});
  for (const char* pool : {"deleting", "deallocating"}) azure.evict(pool, "1");
  for (const char* pool : {"deleting", "deallocating"}) {
    SCOPED_TRACE(pool);
    EVENTUALLY(azure.vms(pool).size() == 2 && machines(pool) == 2 && running(pool) == 2);
  }
  THROUGHOUT(kWhile, azure.calls(arm::Api::kUpdateScaleSet).size() == 2);
  for (const char* pool : {"deleting", "deallocating"}) EXPECT_EQ(azure.vms(pool).at(1).id, "2");
}

TEST_F(Spot, AMachineThatAzureWillRestoreIsKept) {
  add({.name = "restoring", .capacity = 2, .spot = arm::Spot::kDeallocate, .restores_spot = true});
  need("restoring", 2);
  EVENTUALLY(running("restoring") == 2);
  start_and_await();
  azure.evict("restoring", "1");
  THROUGHOUT(kWhile + 2s, azure.lost().empty());
}

TEST_F(Spot, OnlyAPreemptionNoticeDrains) {
  for (const std::string pool : {"preempt", "freeze", "reboot"}) {
    add({.name = pool, .capacity = 1, .spot = arm::Spot::kDelete});
    need(pool, 1);
    EVENTUALLY(running(pool) == 1);
  }
  start_and_await();
  const std::string frozen_pod = name_of(pods(api, "freeze").at(0));
  const std::string rebooted_pod = name_of(pods(api, "reboot").at(0));
  azure.announce("freeze", "0", "Freeze");
  azure.announce("reboot", "0", "Reboot");
  azure.announce("preempt", "0", "Preempt");

  EVENTUALLY(machines("preempt") > 0 && azure.vms("preempt").back().id == "1");
  const std::string replacement = azure.vms("preempt").back().node_name;
  EVENTUALLY(std::ranges::any_of(pods(api, "preempt"), [&](const Json& pod) {
    return is_ready(pod) && text_at(pod, {"spec", "nodeName"}) == replacement;
  }));
  EXPECT_EQ(capacities_written("preempt").size(), 1);
  EXPECT_EQ(name_of(pods(api, "freeze").at(0)), frozen_pod);
  EXPECT_EQ(name_of(pods(api, "reboot").at(0)), rebooted_pod);
  EXPECT_TRUE(azure.writes("freeze").empty() && azure.writes("reboot").empty());
}

}  // namespace
}  // namespace bellows::playground
