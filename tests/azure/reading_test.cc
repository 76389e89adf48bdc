#include <atomic>

#include "tests/azure/rig.h"

namespace bellows::azure {
namespace {

using enum InstanceState;
using arm::Api;

TEST(Reading, NewRetaggedAndDeletedScaleSetsAreNoticed) {
  Rig rig({.page_size = 1});
  rig.refresh = 100ms;
  const GroupId old = rig.add({.name = "old", .capacity = 3});
  ASSERT_TRUE(rig.start());
  EXPECT_EQ(rig.count(old, kRunning), 3);
  EXPECT_EQ(rig.group(old).default_bounds, (Bounds{0, 300}));

  const GroupId young = rig.add({.name = "young", .capacity = 1});
  ASSERT_TRUE(rig.until_count(young, kRunning, 1));
  rig.azure.edit_pool("old", [](arm::Pool& pool) { pool.tags["autoscaled"] = "True"; });
  ASSERT_TRUE(rig.until([&] { return rig.group(old).selection == Selection::kUnselected; }));
  EXPECT_TRUE(mentions(rig.group(old).problems.at(0), "letter case"));
  rig.azure.remove_pool("young");
  EXPECT_TRUE(rig.until([&] { return !rig.groups.contains(young); }));
}

TEST(Reading, AnUnselectedScaleSetIsReadOnlyOnceItIsTracked) {
  Rig rig;
  rig.azure.add_pool({.name = "other", .capacity = 2});
  rig.nodes = {"1:5:absent"};
  const GroupId id("other");
  ASSERT_TRUE(rig.start());
  EXPECT_EQ(rig.group(id).hold, Hold::kFrozen);
  EXPECT_EQ(rig.group(id).target, 2);
  EXPECT_TRUE(rig.azure.calls(Api::kListInstances).empty());
  EXPECT_TRUE(mentions(rig.group(GroupId("absent")).hold_reason, "no scale set"));

  rig.provider->track({id});
  ASSERT_TRUE(rig.until_hold(id, Hold::kNone));
  EXPECT_EQ(rig.count(id, kRunning), 2);
}

TEST(Reading, ThrottledReadsStopForAsLongAsAzureAsksAndThenResume) {
  Rig rig;
  rig.refresh = 50ms;
  const GroupId id = rig.add({.name = "pool", .capacity = 2});
  ASSERT_TRUE(rig.start());
  arm::Fault fault = arm::throttling({Api::kListScaleSets}, 3);
  fault.times = 1;
  rig.azure.inject(fault);
  ASSERT_TRUE(rig.until_hold(id, Hold::kFrozen));
  const Instant frozen_at = std::chrono::system_clock::now();
  EXPECT_TRUE(mentions(rig.group(id).hold_reason, "throttled"));
  EXPECT_EQ(rig.group(id).target, 2);
  ASSERT_TRUE(rig.until([&] {
    rig.provider->node_changed(rig.group(id).instances.front().provider_id);
    return rig.group(id).hold == Hold::kNone;
  }));

  const auto calls = rig.azure.calls();
  const Instant refused_at = std::ranges::find(calls, 429, &arm::Call::status)->time;
  for (const arm::Call& call : calls) {
    const bool is_silenced = call.api == Api::kListScaleSets || call.api == Api::kGetScaleSet ||
                             call.api == Api::kListInstances;
    // A read that was on the wire when the refusal came may land a little after it.
    EXPECT_FALSE(is_silenced && call.time > frozen_at + 1s && call.time < refused_at + 3s);
    EXPECT_FALSE(call.api == Api::kListScaleSets && call.time > refused_at &&
                 call.time < refused_at + 3s);
  }
}

TEST(Reading, NothingIsWrittenOnTheStrengthOfAThrottledRead) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 2});
  ASSERT_TRUE(rig.start());
  rig.azure.clear_calls();
  rig.azure.inject(arm::throttling({Api::kListInstances}, 120));
  EXPECT_TRUE(failed_with(ErrorKind::kThrottled, rig.order(GrowGroup{id, 2, 3})));
  EXPECT_TRUE(failed_with(ErrorKind::kThrottled,
                          rig.order(RemoveInstances{id, rig.instances(id, kRunning)})));
  EXPECT_EQ(rig.group(id).hold, Hold::kFrozen);
  EXPECT_EQ(rig.azure.calls(Api::kListInstances).size(), 1);
  EXPECT_TRUE(rig.azure.writes().empty());
}

TEST(Reading, OneUnreadableScaleSetIsFrozenAlone) {
  Rig rig;
  rig.refresh = 200ms;
  const GroupId bad = rig.add({.name = "bad", .capacity = 2});
  const GroupId good = rig.add({.name = "good", .capacity = 2});
  rig.azure.inject({.apis = {Api::kListInstances}, .resource = "bad"});
  ASSERT_TRUE(rig.start());
  EXPECT_TRUE(mentions(rig.group(bad).hold_reason, "InternalServerError"));
  EXPECT_TRUE(succeeded(rig.order(GrowGroup{good, 2, 3})));
  rig.azure.clear_faults();
  EXPECT_TRUE(rig.until_hold(bad, Hold::kNone));
}

// An hour is 60 refreshes, and everything periodic is counted in refreshes.
TEST(Reading, FiftyScaleSetsAtRestCostAtMost144CallsAnHour) {
#if __has_feature(address_sanitizer)
  GTEST_SKIP() << "A sanitized refresh outlasts the 60 ms that stand for a minute";
#endif
  Rig rig;
  rig.refresh = 60ms;
  for (int i = 0; i < 50; ++i) {
    const std::string name = fmt::format("pool{}", i);
    rig.add({.name = name,
             .capacity = 2,
             .spot = i % 2 == 0 ? arm::Spot::kDelete : arm::Spot::kNo,
             .agent_pool = name});
  }
  ASSERT_TRUE(rig.start());
  const auto lists = [&] { return rig.azure.calls(Api::kListScaleSets).size(); };
  ASSERT_TRUE(rig.until([&] { return lists() >= 15; }));
  rig.azure.clear_calls();
  ASSERT_TRUE(rig.until([&] { return lists() > 60; }));

  int calls = 0;
  int refreshes = 0;
  for (const arm::Call& call : rig.azure.calls()) {
    refreshes += call.api == Api::kListScaleSets ? 1 : 0;
    calls += refreshes >= 1 && refreshes <= 60 ? 1 : 0;
  }
  RecordProperty("calls_an_hour", calls);
  EXPECT_LE(calls, 144);
  EXPECT_FALSE(rig.azure.calls(Api::kListInstances).empty());
}

TEST(Reading, TheNodeResourceGroupIsEnough) {
  Rig rig;
  const GroupId id = rig.add({.name = "aks-work-1-vmss", .capacity = 1, .agent_pool = "work"});
  rig.azure.grant_only({rig.azure.node_group_scope()});
  ASSERT_TRUE(rig.start());
  EXPECT_EQ(rig.group(id).node_template.capacity.cpu, 4000);
  EXPECT_TRUE(rig.group(id).stops_by_emptying);
  EXPECT_TRUE(succeeded(rig.order(GrowGroup{id, 1, 2})));
  EXPECT_TRUE(succeeded(rig.order(RemoveInstances{id, {rig.instances(id, kRunning).front()}})));
  EXPECT_EQ(rig.azure.calls(Api::kGetCluster).size(), 1);
}

TEST(Reading, ASizeThatIsNotBuiltInComesFromTheSkus) {
  Rig rig({.sizes = {{.name = "Standard_Z6_v9",
                      .family = "zFamily",
                      .vcpus = 6,
                      .memory_gib = 10.5,
                      .is_arm = true}}});
  const GroupId id = rig.add({.name = "pool",
                              .size = "Standard_Z6_v9",
                              .node_labels = {{"team", "a"}},
                              .node_taints = {"team=a:NoSchedule"},
                              .max_pods = 40,
                              .agent_pool = "z"});
  ASSERT_TRUE(rig.start());
  const NodeTemplate& node = rig.group(id).node_template;
  EXPECT_EQ(node.capacity.cpu, 6000);
  EXPECT_EQ(node.capacity.memory, 21 * kGiB / 2);
  EXPECT_EQ(node.capacity.pods, 40);
  EXPECT_EQ(node.labels.get(kArchLabel).str(), "arm64");
  EXPECT_EQ(node.labels.get(Symbol("team")).str(), "a");
  EXPECT_EQ(node.taints.size(), 1);
}

TEST(Aks, NothingIsWrittenFromTheStopUntilTheStartIsOver) {
  for (const bool fails : {false, true}) {
    Rig rig;
    rig.refresh = 100ms;
    const GroupId id = rig.add({.name = "aks-work-1-vmss", .capacity = 3, .agent_pool = "work"});
    ASSERT_TRUE(rig.start());
    rig.azure.pause();
    rig.azure.stop();
    EXPECT_TRUE(failed_with(ErrorKind::kConflict, rig.order(GrowGroup{id, 3, 4})));
    EXPECT_EQ(rig.group(id).hold_reason, "the AKS cluster is stopping");
    rig.azure.settle();
    ASSERT_TRUE(
        rig.until([&] { return rig.group(id).hold_reason == "the AKS cluster is stopped"; }));

    rig.azure.start("", {.capacities = {{id.str(), 1}}, .fails = fails});
    ASSERT_TRUE(
        rig.until([&] { return rig.group(id).hold_reason == "the AKS cluster is starting"; }));
    EXPECT_FALSE(rig.order(GrowGroup{id, rig.group(id).target, 2}));
    EXPECT_TRUE(rig.azure.writes().empty());

    rig.azure.settle();
    ASSERT_TRUE(rig.until_hold(id, Hold::kNone));
    EXPECT_EQ(rig.group(id).target, 1);
    EXPECT_TRUE(succeeded(rig.order(GrowGroup{id, 1, 2})));
  }
}

TEST(Aks, APoolsStateHoldsThatPoolAlone) {
  Rig rig;
  const GroupId stopped = rig.add({.name = "a", .capacity = 1, .agent_pool = "a"});
  const GroupId upgrading = rig.add({.name = "b", .capacity = 1, .agent_pool = "b"});
  const GroupId theirs =
      rig.add({.name = "c", .capacity = 1, .agent_pool = "c", .has_aks_autoscaler = true});
  ASSERT_TRUE(rig.start());
  rig.azure.stop("a");
  rig.azure.settle();
  rig.azure.set_provisioning_state("b", "Upgrading");

  EXPECT_TRUE(
      failed_with(ErrorKind::kConflict,
                  rig.order(RemoveInstances{upgrading, rig.instances(upgrading, kRunning)})));
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, rig.order(GrowGroup{theirs, 1, 2})));
  EXPECT_EQ(rig.group(stopped).hold, Hold::kStopped);
  EXPECT_EQ(rig.group(upgrading).hold, Hold::kNoShrink);
  EXPECT_EQ(rig.group(theirs).selection, Selection::kExcluded);
  EXPECT_TRUE(rig.azure.writes().empty());
  EXPECT_TRUE(succeeded(rig.order(GrowGroup{upgrading, 1, 2})));
}

TEST(Aks, AClusterThatDoesNotAnswerIsNotTakenToBeRunning) {
  Rig rig;
  rig.refresh = 100ms;
  const GroupId id = rig.add({.name = "a", .capacity = 1, .agent_pool = "a"});
  ASSERT_TRUE(rig.start());
  rig.azure.inject({.apis = {Api::kGetCluster}});
  EXPECT_FALSE(rig.order(GrowGroup{id, 1, 2}));
  EXPECT_EQ(rig.group(id).hold, Hold::kFrozen);
  rig.azure.clear_faults();
  EXPECT_TRUE(rig.until_hold(id, Hold::kNone));
}

TEST(Aks, ALapseInCredentialsIsNotTakenForLackOfAccess) {
  for (const Api lapsing : {Api::kToken, Api::kGetCluster}) {
    Rig rig;
    const GroupId id =
        rig.add({.name = "a", .capacity = 1, .agent_pool = "a", .has_aks_autoscaler = true});
    ASSERT_TRUE(rig.start());
    rig.azure.revoke_tokens();
    rig.azure.inject({.apis = {lapsing}, .status = 401});
    EXPECT_FALSE(rig.order(GrowGroup{id, 1, 2}));
    EXPECT_EQ(rig.group(id).selection, Selection::kExcluded);
    EXPECT_TRUE(rig.azure.writes().empty());
  }
}

TEST(Aks, WithoutAccessAnUpgradeShowsInTheMachinesImages) {
  std::atomic<bool> is_upgrading = true;
  Rig rig;
  const GroupId id = rig.add({.name = "a", .capacity = 2, .agent_pool = "a"});
  rig.azure.grant_only({rig.azure.node_group_scope()});
  rig.rewrite([&](const arm::Request& request, Json& body) {
    const Json storage = {{"imageReference", {{"id", "/images/AKSUbuntu/versions/2"}}}};
    if (integer_at(body, {"sku", "capacity"}))
      body["properties"]["virtualMachineProfile"]["storageProfile"].update(storage);
    if (!request.target.contains("/virtualMachines?")) return;
    place_at(body["value"][0], {"properties", "storageProfile", "imageReference", "id"}) =
        is_upgrading ? "/images/AKSUbuntu/versions/1" : "/images/aksubuntu/versions/2";
  });
  ASSERT_TRUE(rig.start());
  EXPECT_EQ(rig.group(id).hold, Hold::kNoShrink);
  EXPECT_TRUE(failed_with(ErrorKind::kConflict,
                          rig.order(RemoveInstances{id, rig.instances(id, kRunning)})));

  is_upgrading = false;
  rig.provider->node_changed(rig.group(id).instances.front().provider_id);
  EXPECT_TRUE(rig.until_hold(id, Hold::kNone));
}

TEST(Reading, AScaleSetThatIsSelectedAgainIsReadAgain) {
  Rig rig;
  rig.refresh = 100ms;
  const GroupId id = rig.add({.name = "pool", .capacity = 2});
  rig.azure.deallocate_instances("pool", {rig.azure.vms("pool").front().id});
  rig.azure.settle();
  ASSERT_TRUE(rig.start());
  Node node{.provider_id = rig.group(id).instances.front().provider_id, .ready = true};
  rig.azure.edit_pool("pool", [](arm::Pool& pool) { pool.tags["autoscaled"] = "false"; });
  ASSERT_TRUE(rig.until_hold(id, Hold::kFrozen));
  rig.provider->interpret(node);  // It asks for a read, which an unselected group does not get.
  rig.azure.edit_pool("pool", [](arm::Pool& pool) { pool.tags["autoscaled"] = "true"; });
  EXPECT_TRUE(rig.until_hold(id, Hold::kNone));
}

TEST(Aks, OrdersForOneVirtualMachinesPoolWaitForEachOther) {
  Rig rig({.timing = {.create = 600ms, .remove = 600ms}});
  const auto add = [&](const char* name) {
    return rig.add({.name = name, .kind = arm::PoolKind::kVirtualMachines, .capacity = 2});
  };
  const GroupId small = add("vms/Standard_D2s_v5");
  const GroupId large = add("vms/Standard_D8s_v5");
  ASSERT_TRUE(rig.start());
  std::vector<Task<Result<>>> orders;
  orders.push_back(rig.provider->grow({small, 2, 3}));
  orders.push_back(rig.provider->grow({large, 2, 4}));
  orders.push_back(rig.provider->remove({small, {rig.instances(small, kRunning).front()}}));
  for (const auto& outcome : rig.together(std::move(orders))) EXPECT_TRUE(succeeded(outcome));
  EXPECT_EQ(rig.azure.pool(small.str()).capacity, 2);
  EXPECT_EQ(rig.azure.pool(large.str()).capacity, 4);
  EXPECT_FALSE(rig.has_lost_unnamed_machines());
}

TEST(Aks, GrowingOneSizeOfAVirtualMachinesPoolKeepsTheOther) {
  Rig rig;
  const GroupId small("vms/Standard_D2s_v5");
  const GroupId large("vms/Standard_D8s_v5");
  for (const GroupId& id : {small, large}) {
    rig.azure.add_pool({.name = id.str(),
                        .kind = arm::PoolKind::kVirtualMachines,
                        .capacity = 2,
                        .node_labels = {{"team", "a"}}});
  }
  rig.nodes = {"0:5:" + small.str()};
  ASSERT_TRUE(rig.start());
  EXPECT_EQ(rig.group(large).selection, Selection::kUnselected);
  ASSERT_TRUE(succeeded(rig.order(GrowGroup{small, 2, 3})));
  ASSERT_TRUE(rig.until_count(small, kRunning, 3));
  EXPECT_EQ(rig.azure.pool(large.str()).capacity, 2);
  EXPECT_EQ(rig.azure.pool(small.str()).node_labels.at("team"), "a");
}

}  // namespace
}  // namespace bellows::azure
