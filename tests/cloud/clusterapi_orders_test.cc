#include <algorithm>

#include "tests/cloud/clusterapi_fixture.h"

namespace bellows::contract {
namespace {

using enum InstanceState;
using enum Proxy::Fate;
using playground::Boot;

class ClusterApiOrders : public ClusterApiTest {
 protected:
  // A MachineDeployment named "pool", behind the proxy.
  void set_up_pool(int replicas) {
    id = cloud.add({.name = "pool", .replicas = replicas});
    ASSERT_TRUE(start_behind_proxy());
    all = driver.instances(id, kRunning);
    ASSERT_EQ(std::ssize(all), replicas);
  }

  void on_first_scale_write(std::function<Proxy::Fate()> judge) {
    proxy->set_judge([judge = std::move(judge), met = false](const std::string& request) mutable {
      return request.ends_with("/scale") && !std::exchange(met, true) ? judge() : kPasses;
    });
  }

  GroupId id;
  std::vector<InstanceId> all;
};

TEST_F(ClusterApiOrders, AGrowthIsOneReadAndOneWrite) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(0));
  // Once the controllers have reported, nothing else writes the group.
  REPORTED(api.get(capi.path("pool")).contains("status"));
  proxy->take_requests();
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 0, 2})));
  std::vector<std::string> requests = proxy->take_requests();
  std::erase_if(requests, [](const std::string& each) { return each.contains("infrastructure"); });
  EXPECT_EQ(requests, (std::vector{"GET " + capi.collection("machinedeployments"),
                                   "PATCH " + capi.path("pool") + "/scale"}));
}

TEST_F(ClusterApiOrders, RemovalsCountRightWhileTheWatchIsFarBehind) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(6));
  proxy->hold_watches(true);
  for (const int i : {5, 1, 3}) {
    ASSERT_TRUE(succeeded(driver.order(RemoveInstances{id, {all[i]}, 3})));
  }
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(RemoveInstances{id, {all[0]}, 3})));
  const std::vector kept{all[0], all[2], all[4]};
  EXPECT_EQ(driver.group(id).target, 3);
  EXPECT_EQ(driver.instances(id, kRunning), kept);

  // The late events tell of 6, 5 and 4 replicas, and of Machines that ran.
  capi.annotate("pool", "caught-up", "yes");
  proxy->hold_watches(false);
  REPORTED(driver.instances(id, kRunning) != kept ||
           (driver.group(id).tags.contains("caught-up") && driver.group(id).instances.size() == 3));
  EXPECT_EQ(driver.instances(id, kRunning), kept);
  EXPECT_TRUE(std::ranges::is_sorted(driver.targets[id], std::greater()));
  EXPECT_EQ(survivors("pool"), kept);
  EXPECT_EQ(marked("pool"), Names());
  EXPECT_EQ(capi.replicas("pool"), 3);
}

TEST_F(ClusterApiOrders, RemovalsThatWaitForATurnShareOneResize) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(6));
  std::vector<Task<Result<>>> orders;
  for (std::size_t i = 1; i < 6; ++i) orders.push_back(driver.provider->remove({id, {all[i]}}));
  for (const Result<>& outcome : driver.together(std::move(orders)))
    EXPECT_TRUE(succeeded(outcome));
  EXPECT_EQ(survivors("pool"), std::vector{all[0]});
  EXPECT_LE(capi.sizes("pool").size(), 3) << "the first size, and two resizes";
}

TEST_F(ClusterApiOrders, AnotherWriterBetweenReadAndWriteMakesARemovalConflict) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(3));
  on_first_scale_write([&] {
    capi.resize("pool", 4);
    return kPasses;
  });
  EXPECT_TRUE(
      failed_with(ErrorKind::kConflict, driver.order(RemoveInstances{id, {all[1], all[2]}})));
  EXPECT_EQ(driver.group(id).target, 4);
  EXPECT_EQ(capi.replicas("pool"), 4);
  EXPECT_EQ(marked("pool"), Names());
  EXPECT_TRUE(std::ranges::includes(survivors("pool"), all));
}

TEST_F(ClusterApiOrders, AnotherWriterBetweenReadAndWriteIsNotOverwrittenByAGrowth) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(0));
  on_first_scale_write([&] {
    capi.resize("pool", 3);
    return kPasses;
  });
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(GrowGroup{id, 0, 1})));
  EXPECT_EQ(capi.replicas("pool"), 3);
}

TEST_F(ClusterApiOrders, AWriteThatLeavesTheSizeAloneCostsOnlyAnotherTry) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(0));
  on_first_scale_write([&] {
    capi.annotate("pool", "note", "unrelated");
    return kPasses;
  });
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, 0, 1})));
  EXPECT_EQ(capi.replicas("pool"), 1);
}

TEST_F(ClusterApiOrders, ALostRequestOrReplyTakesEffectExactlyOnce) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(4));
  for (const auto& [fate, victim] : {std::pair(kReplyLost, all[3]), {kRequestLost, all[1]}}) {
    on_first_scale_write([fate] { return fate; });
    EXPECT_TRUE(succeeded(driver.order(RemoveInstances{id, {victim}})));
  }
  REPORTED(survivors("pool") == std::vector{all[0], all[2]});
  on_first_scale_write([] { return kReplyLost; });
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, 2, 3})));
  REPORTED(capi.sizes("pool") == std::vector{4, 3, 2, 3});
}

TEST_F(ClusterApiOrders, KeepsItsMarkWhileAWriteMayYetLandAndFreezesWhatItCannotRead) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(2));
  proxy->set_judge([lost = false](const std::string& request) mutable {
    if (lost) return kForbidden;
    lost = request.ends_with("/scale");
    return lost ? kRequestLost : kPasses;
  });
  EXPECT_FALSE(driver.order(RemoveInstances{id, {all[1]}}));
  EXPECT_EQ(driver.group(id).hold, Hold::kFrozen);
  EXPECT_EQ(marked("pool"), Names{all[1].str()});

  proxy->set_judge({});
  REPORTED(driver.group(id).hold == Hold::kNone);
  EXPECT_TRUE(succeeded(driver.order(RemoveInstances{id, {all[0]}})));
  REPORTED(survivors("pool") == std::vector{all[1]});
  EXPECT_EQ(marked("pool"), Names());
}

TEST_F(ClusterApiOrders, TakesBackTheMarkThatACrashLeft) {
  id = cloud.add({.name = "pool", .replicas = 2});
  mark(survivors("pool")[0], "bellows/v1 2026-01-01T00:00:00Z");
  ASSERT_TRUE(start());
  EXPECT_EQ(driver.count(id, kRunning), 2);
  REPORTED(marked("pool").empty());
  EXPECT_EQ(capi.replicas("pool"), 2);
}

TEST_F(ClusterApiOrders, AStandbyLeavesMarksToTheLeader) {
  id = cloud.add({.name = "pool", .replicas = 2});
  mark(survivors("pool")[0], "bellows/v1 2026-01-01T00:00:00Z");
  driver.launch(connect());
  REPORTED(driver.groups.contains(id));
  driver.provider->track({id});
  driver.loop.run(driver.loop.sleep(2s));  // A leader begins within half a second.
  EXPECT_EQ(marked("pool").size(), 1);
  driver.provider->lead();
  REPORTED(marked("pool").empty());
}

TEST_F(ClusterApiOrders, ALeaderWithoutItsLeaseWritesNothing) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(2));
  driver.http.allow_writes_until(Instant());
  EXPECT_FALSE(driver.order(GrowGroup{id, 2, 3}));
  EXPECT_FALSE(driver.order(RemoveInstances{id, {all[0]}}));
  for (const std::string& request : proxy->take_requests())
    EXPECT_TRUE(request.starts_with("GET ")) << request;
}

TEST_F(ClusterApiOrders, SomeoneElsesMarkHoldsRemovalsAndStays) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(3));
  proxy->hold_watches(true);
  mark(all[0], "yes");
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(RemoveInstances{id, {all[2]}})));
  EXPECT_EQ(driver.group(id).hold, Hold::kNoShrink);
  EXPECT_TRUE(driver.group(id).hold_reason.contains(all[0].str()));
  EXPECT_EQ(marked("pool"), Names{all[0].str()});
  EXPECT_EQ(survivors("pool"), all);
}

TEST_F(ClusterApiOrders, AMarkedMachineWhoseReplicaIsGivenUpIsDeleting) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(2));
  set_controlled("pool", false);
  mark(all[1], "yes");
  capi.resize("pool", 1);
  REPORTED(driver.instances(id, kDeleting) == std::vector{all[1]});
  EXPECT_EQ(driver.group(id).hold, Hold::kNone);
  EXPECT_EQ(survivors("pool"), all);
  set_controlled("pool", true);
}

TEST_F(ClusterApiOrders, WithdrawsReplicasThatNeverGotAMachine) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(1));
  set_controlled("pool", false);
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 4})));
  EXPECT_TRUE(succeeded(driver.order(WithdrawOrders{id, 4, 1})));
  EXPECT_EQ(driver.group(id).target, 1);
  set_controlled("pool", true);
  EXPECT_EQ(capi.replicas("pool"), 1);
}

TEST_F(ClusterApiOrders, RemovesExactlyTheMachinesThatNeverGotAVm) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(1));
  capi.set_boot("pool", Boot::kNoVm);
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 4})));
  REPORTED(driver.count(id, kCreating) == 3);
  RemoveInstances order{
      .group = id, .instances = driver.instances(id, kCreating), .never_ran = true};

  RemoveInstances too_many = order;
  too_many.instances.push_back(all[0]);
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(too_many)));
  EXPECT_EQ(marked("pool"), Names());
  ASSERT_TRUE(succeeded(driver.order(order)));
  REPORTED(survivors("pool") == all);
  EXPECT_EQ(capi.replicas("pool"), 1);
}

TEST_F(ClusterApiOrders, RefusedWritesToOneGroupLeaveNoMarkAndSpareAnother) {
  const GroupId other = cloud.add({.name = "other"});
  ASSERT_NO_FATAL_FAILURE(set_up_pool(1));
  capi.set_boot("pool", Boot::kFails);
  capi.resize("pool", 2);
  REPORTED(driver.count(id, kFailed) == 1);
  const RemoveInstances order{
      .group = id, .instances = driver.instances(id, kFailed), .never_ran = true};

  proxy->set_judge([](const std::string& request) {
    return request.contains("machinedeployments/pool") ? kForbidden : kPasses;
  });
  std::vector<Task<Result<>>> orders;
  orders.push_back(driver.provider->remove(order));
  orders.push_back(driver.provider->grow({other, 0, 1}));
  const std::vector<Result<>> outcomes = driver.together(std::move(orders));
  EXPECT_TRUE(failed_with(ErrorKind::kForbidden, outcomes[0]));
  EXPECT_TRUE(succeeded(outcomes[1]));
  EXPECT_EQ(marked("pool"), Names());

  proxy->set_judge({});
  ASSERT_TRUE(succeeded(driver.order(order)));
  REPORTED(survivors("pool") == all);
}

TEST_F(ClusterApiOrders, ARolloutStopsRemovalsButNotGrowth) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(2));
  proxy->hold_watches(true);
  capi.begin_rollout("pool");
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(RemoveInstances{id, {all[0]}})));
  EXPECT_EQ(driver.group(id).hold, Hold::kNoShrink);
  EXPECT_TRUE(driver.group(id).hold_reason.contains("rolling out"));
  EXPECT_EQ(marked("pool"), Names());
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, 2, 3})));

  proxy->hold_watches(false);
  capi.finish_rollout("pool");
  REPORTED(driver.group(id).hold == Hold::kNone && driver.count(id, kRunning) == 3);
}

TEST_F(ClusterApiOrders, APauseThatTheWatchHasNotShownStopsOrders) {
  ASSERT_NO_FATAL_FAILURE(set_up_pool(1));
  proxy->hold_watches(true);
  capi.annotate("pool", "cluster.x-k8s.io/paused", "");
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(GrowGroup{id, 1, 2})));
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(RemoveInstances{id, all})));
  EXPECT_EQ(driver.group(id).hold, Hold::kFrozen);
  EXPECT_EQ(capi.replicas("pool"), 1);
}

TEST_F(ClusterApiOrders, APoolWithoutMachinesGrowsButNeverShrinks) {
  id = cloud.add({.name = "pool", .kind = "MachinePool", .replicas = 2, .pool_machines = false});
  ASSERT_TRUE(start());
  all = driver.instances(id, kRunning);
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(driver.group(id).hold, Hold::kNoShrink);
  EXPECT_TRUE(driver.group(id).hold_reason.contains("no Machines"));
  EXPECT_FALSE(driver.order(RemoveInstances{id, {all[1]}}));
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, 2, 3})));
  EXPECT_FALSE(driver.order(WithdrawOrders{id, 3, 2}));
  REPORTED(driver.count(id, kRunning) == 3);
}

}  // namespace
}  // namespace bellows::contract
