#include <atomic>

#include "base/text.h"
#include "tests/azure/rig.h"

namespace bellows::azure {
namespace {

using enum InstanceState;
using arm::Api;

// Azure does not document whether a delete lowers the capacity as it begins or as it ends.
class EitherCounting : public testing::TestWithParam<bool> {
 protected:
  Rig rig{{.capacity_counts_deleting = GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(Azure, EitherCounting, testing::Bool());

TEST_P(EitherCounting, FailedDeletesDoNotWearDownTheSize) {
  const GroupId id = rig.add({.name = "pool", .capacity = 20});
  rig.azure.set_trouble("pool", {.failing_deletes = 10});
  ASSERT_TRUE(rig.start());
  const InstanceId victim = rig.instances(id, kRunning).front();
  for (int attempt = 0; attempt < 10; ++attempt) {
    ASSERT_FALSE(rig.order(RemoveInstances{id, {victim}}));
    ASSERT_EQ(rig.group(id).target, 20);
  }
  ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 20, 22})));
  EXPECT_EQ(rig.capacities_written(id), std::vector{22});
  EXPECT_FALSE(rig.has_lost_unnamed_machines());
}

TEST_P(EitherCounting, AStuckDeleteIsNotCapacityAndHoldsNothingUp) {
  const GroupId id = rig.add({.name = "pool", .capacity = 6});
  rig.azure.set_trouble("pool", {.deletion_hangs = true});
  ASSERT_TRUE(rig.start());
  const auto all = rig.instances(id, kRunning);
  std::optional<Result<>> removal;
  Scope scope;
  scope.spawn(store(rig.provider->remove({id, {all[0], all[1], all[2]}}), removal));
  ASSERT_TRUE(rig.until_count(id, kDeleting, 3));
  EXPECT_EQ(rig.group(id).target, 3);

  for (int size = 3; size < 5; ++size) {
    ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, size, size + 1})));
    EXPECT_EQ(rig.group(id).target, size + 1);
  }
  ASSERT_TRUE(rig.until_count(id, kRunning, 5));
  EXPECT_EQ(rig.group(id).target, 5);
  EXPECT_FALSE(removal);
  EXPECT_FALSE(rig.has_lost_unnamed_machines());

  scope.cancel();
  ASSERT_TRUE(rig.start());
  EXPECT_EQ(rig.group(id).target, 5);
}

TEST(Scaling, NothingIsWrittenUntilTheSizeHasBeenRead) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 200});
  rig.azure.inject(
      arm::throttling({Api::kListScaleSets, Api::kGetScaleSet, Api::kListInstances}, 1));
  rig.launch();
  ASSERT_TRUE(rig.until([&] { return rig.listed.has_value(); }));
  EXPECT_TRUE(failed_with(ErrorKind::kThrottled, *rig.listed));
  EXPECT_FALSE(rig.order(GrowGroup{id, 0, 4}));

  rig.azure.clear_faults();
  ASSERT_TRUE(rig.until([&] { return rig.listed->has_value(); }));
  ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 200, 204})));
  EXPECT_EQ(rig.capacities_written(id), std::vector{204});
  EXPECT_EQ(rig.targets[id].front(), 200);
  EXPECT_TRUE(rig.azure.writes().front().request.headers.contains("if-match"));
}

TEST(Scaling, ALostReplyLeadsToAFreshReadAndNoSecondWrite) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 2});
  ASSERT_TRUE(rig.start());
  rig.azure.inject(
      {.apis = {Api::kUpdateScaleSet}, .status = 504, .times = 1, .takes_effect = true});
  EXPECT_TRUE(failed_with(ErrorKind::kUnavailable, rig.order(GrowGroup{id, 2, 5})));
  EXPECT_EQ(rig.group(id).target, 5);
  EXPECT_EQ(rig.capacities_written(id), std::vector{5});
}

TEST(Scaling, AStaleETagIsAConflict) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 2});
  ASSERT_TRUE(rig.start());
  rig.azure.inject(
      {.apis = {Api::kUpdateScaleSet}, .status = 412, .code = "PreconditionFailed", .times = 1});
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, rig.order(GrowGroup{id, 2, 3})));
  EXPECT_TRUE(succeeded(rig.order(GrowGroup{id, 2, 3})));
}

TEST(Scaling, AnAllocationThatFailsLaterIsReportedWithItsCode) {
  for (const char* code : {"OverconstrainedAllocationRequest", "ZonalAllocationFailed"}) {
    Rig rig({.poll_after_seconds = 600});
    const GroupId id = rig.add({.name = "spot", .capacity = 1, .spot = arm::Spot::kDeallocate});
    rig.azure.set_trouble("spot", {.stock = 2, .stock_out_code = code});
    ASSERT_TRUE(rig.start());
    ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 1, 4})));
    ASSERT_TRUE(rig.until([&] { return rig.failures.contains(id); }));
    EXPECT_EQ(rig.failures[id].kind, ErrorKind::kOutOfStock);
    EXPECT_EQ(rig.failures[id].code, code);

    ASSERT_TRUE(rig.until_count(id, kFailed, 2));
    ASSERT_TRUE(succeeded(rig.order(RemoveInstances{id, rig.instances(id, kFailed), 0, true})));
    EXPECT_EQ(rig.group(id).target, 2);
    EXPECT_EQ(rig.count(id, kRunning), 2);
  }
}

TEST(Scaling, AFailedAllocationIsReportedAndReadEvenWhenRoutineReadsHaveRunOut) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 1});
  rig.azure.set_trouble("pool", {.stock = 1});
  ASSERT_TRUE(rig.start());
  rig.azure.pause();
  ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 1, 3})));
  const ProviderId node = rig.group(id).instances.front().provider_id;
  ASSERT_TRUE(rig.until([&] {
    rig.provider->node_changed(node);
    return rig.azure.calls(Api::kListInstances).size() >= 26 &&
           rig.azure.calls(Api::kPollOperation).size() >= 4;  // By then polls are at their slowest.
  }));

  // The worst moment to fail is just after a poll.
  const auto polls = rig.azure.calls(Api::kPollOperation).size();
  ASSERT_TRUE(rig.until([&] { return rig.azure.calls(Api::kPollOperation).size() > polls; }));
  const Instant failed_at = rig.loop.now();
  const auto record_delay = [&](const char* name) {
    RecordProperty(name, static_cast<int>((rig.loop.now() - failed_at) / 1ms));
  };
  rig.azure.settle();
  ASSERT_TRUE(rig.until([&] { return rig.failures.contains(id); }));
  record_delay("ms_to_failure");
  ASSERT_TRUE(rig.until_count(id, kFailed, 2));
  record_delay("ms_to_failed_instances");
}

// The emulator gives every order a machine, so the go-between shows a capacity of its own.
void show_capacity(Rig& rig, int capacity, const char* state) {
  rig.rewrite([=, &rig](const arm::Request&, Json& body) {
    if (!integer_at(body, {"sku", "capacity"}) || !rig.azure.writes().empty()) return;
    place_at(body, {"sku", "capacity"}) = capacity;
    place_at(body, {"properties", "provisioningState"}) = state;
  });
}

TEST(Withdrawal, GivesUpOrdersThatNeverGotAMachine) {
  for (const auto kind : {arm::PoolKind::kUniform, arm::PoolKind::kFlexible}) {
    Rig rig;
    const GroupId id = rig.add({.name = "pool", .kind = kind, .capacity = 3});
    show_capacity(rig, 5, "Failed");
    ASSERT_TRUE(rig.start());
    EXPECT_TRUE(failed_with(ErrorKind::kConflict, rig.order(WithdrawOrders{id, 5, 2})));
    EXPECT_TRUE(succeeded(rig.order(WithdrawOrders{id, 5, 3})));
    EXPECT_EQ(rig.group(id).target, 3);
    EXPECT_EQ(rig.capacities_written(id), std::vector{3});
    EXPECT_FALSE(rig.has_lost_unnamed_machines());
  }
}

TEST(Withdrawal, WaitsWhileAzureMayStillMakeTheMachines) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 3});
  show_capacity(rig, 5, "Updating");
  ASSERT_TRUE(rig.start());
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, rig.order(WithdrawOrders{id, 5, 3})));
  EXPECT_TRUE(rig.azure.writes().empty());
}

TEST(Withdrawal, DoesNotTrustAListThatLeavesOutRunningMachines) {
  for (const auto& [name, kind] :
       {std::pair("pool", arm::PoolKind::kFlexible),
        std::pair("vms/Standard_D4s_v5", arm::PoolKind::kVirtualMachines)}) {
    Rig rig;
    const GroupId id = rig.add({.name = name, .kind = kind, .capacity = 3});
    rig.rewrite([](const arm::Request& request, Json& body) {
      if (request.target.contains("/virtualMachines?")) body["value"] = Json::array();
    });
    ASSERT_TRUE(rig.start());
    EXPECT_TRUE(failed_with(ErrorKind::kConflict, rig.order(WithdrawOrders{id, 3, 0})));
    EXPECT_FALSE(rig.has_lost_unnamed_machines());
  }
}

TEST(Withdrawal, DoesNotTrustAShortListOfAFailedPool) {
  for (const auto& [name, kind] :
       {std::pair("pool", arm::PoolKind::kFlexible),
        std::pair("vms/Standard_D4s_v5", arm::PoolKind::kVirtualMachines)}) {
    Rig rig;
    const GroupId id = rig.add({.name = name, .kind = kind, .capacity = 3});
    rig.rewrite([](const arm::Request& request, Json& body) {
      if (request.target.contains("Microsoft.Compute/virtualMachines?")) {
        body["value"].erase(0);
      } else if (integer_at(body, {"sku", "capacity"}) || request.target.contains("/agentPools/")) {
        place_at(body, {"properties", "provisioningState"}) = "Failed";
      }
    });
    ASSERT_TRUE(rig.start());
    EXPECT_TRUE(refused_for(rig.order(WithdrawOrders{id, 3, 2}), "it has 3 machines"));
    EXPECT_TRUE(rig.azure.writes().empty());
  }
}

TEST(Withdrawal, GivesUpWhatAVirtualMachinesPoolSaysThatItLacks) {
  Rig rig;
  const GroupId id = rig.add(
      {.name = "vms/Standard_D4s_v5", .kind = arm::PoolKind::kVirtualMachines, .capacity = 3});
  rig.rewrite([](const arm::Request& request, Json& body) {
    if (request.method != "GET" || !request.target.contains("/agentPools/")) return;
    body["properties"]["provisioningState"] = "Failed";
    body["properties"]["virtualMachinesProfile"]["scale"]["manual"][0]["count"] = 5;
  });
  ASSERT_TRUE(rig.start());
  EXPECT_TRUE(succeeded(rig.order(WithdrawOrders{id, 5, 3})));
  EXPECT_EQ(rig.azure.writes().size(), 1);
  EXPECT_FALSE(rig.has_lost_unnamed_machines());
}

// A delete that ends between the list and the read of the capacity makes another look written off.
TEST(Withdrawal, LeavesRoomForMachinesThatAreBeingDeleted) {
  const Vm running{.instance_id = "0", .provisioning = "succeeded", .power = "running"};
  const Vm stuck{.instance_id = "1", .provisioning = "deleting"};
  const Vm gone{.instance_id = "2", .provisioning = "deleting"};
  Roster roster;
  roster.update({.capacity = 2}, {running, stuck, gone});
  roster.update({.capacity = 2}, {running, stuck});
  EXPECT_EQ(roster.unused_capacity(), 0);
}

TEST(Scaling, ALeaderWithoutItsLeaseWritesNothing) {
  Rig rig;
  const GroupId set = rig.add({.name = "pool", .capacity = 2});
  const GroupId pool = rig.add(
      {.name = "vms/Standard_D4s_v5", .kind = arm::PoolKind::kVirtualMachines, .capacity = 2});
  rig.http.allow_writes_until(Instant());
  ASSERT_TRUE(rig.start());
  for (const GroupId& id : {set, pool}) {
    EXPECT_FALSE(rig.order(GrowGroup{id, 2, 3}));
    EXPECT_FALSE(rig.order(RemoveInstances{id, rig.instances(id, kRunning)}));
    EXPECT_EQ(rig.count(id, kRunning), 2);
  }
  EXPECT_TRUE(rig.azure.writes().empty());
  rig.http.allow_writes_until(kNever);
  EXPECT_TRUE(succeeded(rig.order(GrowGroup{set, 2, 3})));
}

TEST(Scaling, AForcedDeleteThatIsNotAllowedBecomesAPlainOne) {
  Rig rig;
  rig.environment["AZURE_ENABLE_FORCE_DELETE"] = "true";
  const GroupId id = rig.add({.name = "pool", .capacity = 2});
  ASSERT_TRUE(rig.start());
  rig.azure.inject(
      {.apis = {Api::kDeleteInstances}, .status = 409, .code = "OperationNotAllowed", .times = 1});
  ASSERT_TRUE(succeeded(rig.order(RemoveInstances{id, {rig.instances(id, kRunning).front()}})));
  const auto deletes = rig.azure.calls(Api::kDeleteInstances);
  ASSERT_EQ(deletes.size(), 2);
  EXPECT_FALSE(deletes.back().request.target.contains("forceDeletion"));
  EXPECT_EQ(rig.azure.vms("pool").size(), 1);
}

// Any change in what the groups share has each of them reported again, at any moment.
TEST(Scaling, TheEndOfAnOperationBringsNoOlderStateBack) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 2, .agent_pool = "pool"});
  ASSERT_TRUE(rig.start());
  const InstanceId parked = rig.instances(id, kRunning).front();
  rig.azure.pause();
  std::optional<Result<>> removal;
  Scope scope;
  scope.spawn(store(rig.provider->remove({.group = id, .instances = {parked}, .stop_only = true}),
                    removal));
  ASSERT_TRUE(rig.until_count(id, kStopped, 1));
  rig.targets[id].clear();
  rig.azure.set_provisioning_state("", "Updating");
  rig.azure.resume();
  ASSERT_TRUE(rig.until([&] { return removal.has_value(); }));
  EXPECT_EQ(std::ranges::count(rig.targets[id], 2), 0);
}

TEST(Scaling, AStormOfOrdersAndNodeChangesStaysWithinAzuresBudgets) {
  Rig rig({.enforces_rate_limits = true});
  const GroupId id = rig.add({.name = "pool", .capacity = 1, .agent_pool = "pool"});
  ASSERT_TRUE(rig.start());
  const ProviderId node = rig.group(id).instances.front().provider_id;
  for (int size = 1; size <= 12; ++size) {
    ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, size, size + 1})));
  }
  // The thirteenth write has to wait for its budget, and so do the reads after a while.
  Scope scope;
  std::optional<Result<>> late;
  scope.spawn(store(rig.provider->grow({id, 13, 14}), late));
  for (int turn = 0; turn < 100; ++turn) {
    rig.provider->node_changed(node);
    rig.loop.run(rig.loop.sleep(30ms));
  }
  EXPECT_EQ(std::ranges::count(rig.azure.calls(), 429, &arm::Call::status), 0);
  EXPECT_EQ(rig.group(id).hold, Hold::kNone);
}

TEST(Scaling, ASoldOutGroupIsNotAskedAgainBeforeThePollTells) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool"});
  rig.azure.set_trouble("pool", {.stock = 0, .drops_failed_vms = true});
  ASSERT_TRUE(rig.start());
  rig.azure.pause();
  ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 0, 3})));
  rig.azure.settle();

  const Result<> again = rig.order(GrowGroup{id, 0, 3});
  ASSERT_FALSE(again);
  EXPECT_EQ(again.error().kind, ErrorKind::kOutOfStock);
  EXPECT_EQ(rig.azure.writes().size(), 1);
}

TEST(Scaling, AMachineWhoseBootstrapFailedIsFailed) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 1});
  rig.azure.set_trouble("pool", {.bootstrap_fails = true});
  ASSERT_TRUE(rig.start());
  ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 1, 2})));
  EXPECT_TRUE(rig.until_count(id, kFailed, 1));
}

const Quota* family_quota(const Group& group) {
  for (const Quota& quota : group.quotas) {
    if (quota.name.contains("Family")) return &quota;
  }
  return nullptr;
}

TEST(Quota, IsReadSharedAndSpent) {
  Rig rig;
  const GroupId large = rig.add({.name = "large", .size = "Standard_D8s_v5"});
  const GroupId small = rig.add({.name = "small", .size = "Standard_D2s_v5"});
  rig.azure.set_quota("standardDSv5Family", 1000, 986);
  ASSERT_TRUE(rig.start());
  ASSERT_TRUE(family_quota(rig.group(large)));
  EXPECT_EQ(*family_quota(rig.group(large)), (Quota{"standardDSv5Family in eastus", 14, 8}));

  ASSERT_TRUE(succeeded(rig.order(GrowGroup{large, 0, 1})));
  EXPECT_EQ(*family_quota(rig.group(small)), (Quota{"standardDSv5Family in eastus", 6, 2}));
  ASSERT_TRUE(rig.until_count(large, kRunning, 1));
  ASSERT_TRUE(succeeded(rig.order(RemoveInstances{large, rig.instances(large, kRunning)})));
  EXPECT_TRUE(rig.until([&] { return family_quota(rig.group(small))->remaining == 14; }));
}

TEST(Quota, IsLearnedFromARefusalAndForgotten) {
  Rig rig;
  rig.refresh = 400ms;
  const GroupId id = rig.add({.name = "pool", .size = "Standard_D8s_v5"});
  rig.azure.set_quota("standardDSv5Family", 1000, 986);
  rig.azure.grant_only({rig.azure.node_group_scope()});
  ASSERT_TRUE(rig.start());
  EXPECT_TRUE(rig.group(id).quotas.empty());

  EXPECT_TRUE(failed_with(ErrorKind::kQuota, rig.order(GrowGroup{id, 0, 8})));
  EXPECT_EQ(rig.group(id).quotas, (std::vector<Quota>{{"standardDSv5Family in eastus", 14, 8}}));
  EXPECT_TRUE(succeeded(rig.order(GrowGroup{id, 0, 1})));
  EXPECT_TRUE(rig.until([&] { return rig.group(id).quotas.empty(); }));
}

TEST(Scaling, IdsMatchInAnyCase) {
  Rig rig({.shouts_resource_group = true});
  const GroupId id = rig.add({.name = "MixedCase", .capacity = 1});
  ASSERT_TRUE(rig.start());
  const std::string spelled = rig.azure.vms("MixedCase").front().provider_id;
  for (const std::string& spelling : {spelled, lower(spelled)}) {
    Node node{.provider_id = ProviderId(spelling)};
    rig.provider->interpret(node);
    EXPECT_EQ(node.provider_id.str(), rig.group(id).instances.front().provider_id.str());
  }
}

TEST(Scaling, AMalformedIdIsDroppedSoThatTheNameCounts) {
  Rig rig;
  ASSERT_TRUE(rig.start());
  for (const auto& [given, expected] : std::map<std::string, std::string>{
           {"azure:///subscriptions/s", ""}, {"/subscriptions/s", ""}, {"kind://a", "kind://a"}}) {
    Node node{.provider_id = ProviderId(given)};
    rig.provider->interpret(node);
    EXPECT_EQ(node.provider_id.str(), expected);
  }
}

TEST(Scaling, RemovalsAtOnceShareOneCall) {
  Rig rig;
  rig.environment["AZURE_ENABLE_FORCE_DELETE"] = "true";
  const GroupId id = rig.add({.name = "pool", .capacity = 30});
  ASSERT_TRUE(rig.start());
  std::vector<Task<Result<>>> orders;
  for (const auto& instance : rig.instances(id, kRunning))
    orders.push_back(rig.provider->remove({id, {instance}}));
  for (const auto& outcome : rig.together(std::move(orders))) EXPECT_TRUE(succeeded(outcome));
  ASSERT_EQ(rig.azure.writes().size(), 1);
  EXPECT_EQ(rig.azure.writes().front().instances.size(), 30);
  EXPECT_TRUE(mentions(rig.azure.writes().front().request.target, "forceDeletion=true"));
}

TEST(Scaling, APreemptedOperationIsNoFailure) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 2});
  rig.azure.set_trouble("pool", {.preempts_operations = true});
  ASSERT_TRUE(rig.start());
  rig.azure.pause();
  std::optional<Result<>> removal;
  Scope scope;
  scope.spawn(store(rig.provider->remove({id, {rig.instances(id, kRunning).front()}}), removal));
  ASSERT_TRUE(rig.until_count(id, kDeleting, 1));
  ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 1, 2})));
  ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 2, 3})));
  rig.azure.resume();
  ASSERT_TRUE(rig.until([&] { return removal && rig.count(id, kRunning) == 3; }));
  EXPECT_TRUE(succeeded(*removal));
  EXPECT_TRUE(rig.failures.empty());
}

TEST(Scaling, DeallocatedMachinesAreStartedBeforeNewOnesAreMade) {
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 3});
  ASSERT_TRUE(rig.start());
  ASSERT_TRUE(rig.group(id).can_stop_instances);
  const auto all = rig.instances(id, kRunning);
  ASSERT_TRUE(succeeded(
      rig.order(RemoveInstances{.group = id, .instances = {all[0], all[1]}, .stop_only = true})));
  EXPECT_EQ(rig.group(id).target, 1);
  EXPECT_EQ(rig.count(id, kStopped), 2);

  ASSERT_TRUE(succeeded(rig.order(GrowGroup{id, 1, 3, {all[0]}})));
  EXPECT_EQ(rig.group(id).target, 3);
  ASSERT_TRUE(rig.until_count(id, kRunning, 3));
  EXPECT_EQ(rig.instances(id, kStopped), std::vector{all[1]});
  EXPECT_EQ(rig.capacities_written(id), std::vector{4});
}

TEST(Scaling, AMachineThatSomeoneJustDeallocatedIsNotDeleted) {
  for (const auto& [name, kind] :
       {std::pair("pool", arm::PoolKind::kUniform), std::pair("pool", arm::PoolKind::kFlexible),
        std::pair("vms/Standard_D4s_v5", arm::PoolKind::kVirtualMachines)}) {
    Rig rig;
    const GroupId id = rig.add({.name = name, .kind = kind, .capacity = 2});
    ASSERT_TRUE(rig.start());
    const InstanceId theirs = rig.instances(id, kRunning).front();
    rig.azure.deallocate_instances(name, {theirs.str()});
    rig.azure.settle();
    EXPECT_TRUE(failed_with(ErrorKind::kConflict, rig.order(RemoveInstances{id, {theirs}})));
    EXPECT_EQ(rig.instances(id, kStopped), std::vector{theirs});
    EXPECT_TRUE(rig.azure.writes().empty());
  }
}

TEST(Scaling, ANewMachineWithADeletedOnesInstanceIdIsNotDeleted) {
  std::atomic<bool> is_replaced = false;
  Rig rig;
  const GroupId id = rig.add({.name = "pool", .capacity = 2});
  rig.rewrite([&](const arm::Request& request, Json& body) {
    if (request.target.contains("/virtualMachines?"))
      body["value"][0]["properties"]["vmId"] = is_replaced ? "second" : "first";
  });
  ASSERT_TRUE(rig.start());
  is_replaced = true;
  EXPECT_TRUE(succeeded(rig.order(RemoveInstances{id, {InstanceId("0")}})));
  EXPECT_TRUE(rig.azure.writes().empty());
  EXPECT_EQ(rig.count(id, kRunning), 2);
}

TEST(Scaling, AnEmptyScaleSetOfAnotherClusterIsNotGrown) {
  Rig rig;
  rig.nodes = {"0:5:named"};
  const auto add = [&](const char* name, const char* cluster, int capacity = 0) {
    return rig.add({.name = name, .capacity = capacity, .tags = {{"resourceNameSuffix", cluster}}});
  };
  const GroupId ours = add("ours", "24569115", 1);
  const GroupId theirs = add("theirs", "77001234");
  const std::array others{add("empty", "24569115"), add("windows", "24569"),
                          add("named", "77001234"), rig.add({.name = "untagged"})};
  ASSERT_TRUE(rig.start());
  rig.provider->node_changed(rig.group(ours).instances.front().provider_id);
  EXPECT_EQ(rig.group(theirs).selection, Selection::kExcluded);
  EXPECT_TRUE(refused_for(rig.order(GrowGroup{theirs, 0, 1}), "another cluster's"));
  for (const GroupId& id : others) EXPECT_TRUE(succeeded(rig.order(GrowGroup{id, 0, 1})));
}

TEST(Scaling, AVirtualMachinesPoolShowsWhatSomeoneElseDeallocated) {
  Rig rig;
  const std::string name = "vms/Standard_D4s_v5";
  const GroupId id =
      rig.add({.name = name, .kind = arm::PoolKind::kVirtualMachines, .capacity = 3});
  ASSERT_TRUE(rig.start());
  const Instance theirs = rig.group(id).instances.front();
  rig.azure.deallocate_instances(name, {theirs.id.str()});
  rig.azure.settle();
  rig.azure.clear_calls();
  rig.provider->node_changed(theirs.provider_id);
  ASSERT_TRUE(rig.until_count(id, kStopped, 1));
  EXPECT_EQ(rig.group(id).target, 2);
  EXPECT_EQ(rig.azure.calls(Api::kGetVm).size(),
            rig.azure.calls(Api::kGetVm, theirs.id.str()).size());

  ASSERT_TRUE(rig.start());
  EXPECT_EQ(rig.instances(id, kStopped), std::vector{theirs.id});
}

TEST(Spot, ANodeThatGoesPromptsAReadThatShowsTheEviction) {
  Rig rig;
  const GroupId deleted = rig.add({.name = "deleted", .capacity = 2, .spot = arm::Spot::kDelete});
  const GroupId kept = rig.add({.name = "kept", .capacity = 2, .spot = arm::Spot::kDeallocate});
  const GroupId restored = rig.add(
      {.name = "restored", .capacity = 2, .spot = arm::Spot::kDeallocate, .restores_spot = true});
  ASSERT_TRUE(rig.start());
  rig.azure.clear_calls();
  for (const GroupId& id : {deleted, kept, restored}) {
    const Instance victim = rig.group(id).instances.front();
    rig.azure.evict(id.str(), victim.id.str());
    for (int burst = 0; burst < 100; ++burst) rig.provider->node_changed(victim.provider_id);
    ASSERT_TRUE(rig.until([&] { return rig.group(id).target == 1; }));
    EXPECT_LE(rig.azure.calls(Api::kListInstances, id.str()).size(), 3);
  }
  EXPECT_EQ(rig.count(kept, kEvicted), 1);
  EXPECT_EQ(rig.count(restored, kStopped), 1);
}

TEST(Spot, OnlyAPreemptionNoticeMarksANode) {
  Rig rig;
  ASSERT_TRUE(rig.start());
  const auto marks = [&](std::string type, std::string message) {
    Node node{.conditions = {{.type = std::move(type), .message = std::move(message)}}};
    rig.provider->interpret(node);
    return node.preempted;
  };
  EXPECT_TRUE(marks("VMEventScheduled", "Preempt Scheduled: Wed, 26 Feb 2025 10:13:13 GMT."));
  EXPECT_TRUE(marks("PreemptionScheduled", "Preempt Started."));
  EXPECT_TRUE(marks("PreemptScheduled", ""));
  EXPECT_FALSE(marks("PreemptionScheduled", "SpotRebalanceRecommendation Advisory."));
  EXPECT_FALSE(marks("VMEventScheduled", "Freeze Scheduled: Wed, 26 Feb 2025 10:13:13 GMT."));
  EXPECT_FALSE(marks("RebootScheduled", "Reboot Scheduled."));
}

}  // namespace
}  // namespace bellows::azure
