#include "tests/gce/rig.h"

namespace bellows::gce {
namespace {

class Orders : public OnGoogle {
 protected:
  void start_with(int size) {
    id = add({.name = "k8s-a", .size = size});
    ASSERT_TRUE(succeeded(start()));
  }
  int size() const { return google.group("k8s-a").size; }

  GroupId id;
};

TEST_F(Orders, ALostReplyGrowsTheGroupOnce) {
  start_with(1);
  google.inject({.method = "createInstances", .times = 1, .takes_effect = true});
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 3})));
  UNTIL(driver.count(id, kRunning) == 3);
  const auto sent = google.calls("createInstances");
  ASSERT_EQ(sent.size(), 2);
  EXPECT_EQ(sent[0].request.target, sent[1].request.target);
  EXPECT_EQ(size(), 3);
  EXPECT_TRUE(driver.failures.empty());
}

TEST_F(Orders, WhenEveryReplyIsLostTheGroupIsReportedAsItIs) {
  start_with(1);
  google.inject({.method = "createInstances", .takes_effect = true});
  EXPECT_TRUE(failed_with(ErrorKind::kUnavailable, driver.order(GrowGroup{id, 1, 3})));
  EXPECT_EQ(group(id).target, 3);
}

TEST_F(Orders, AGrowthInDoubtThatIsOrderedAgainBuysOnce) {
  start_with(1);
  google.set_timing({.schedule = 1h});
  google.inject({.method = "createInstances", .takes_effect = true});
  EXPECT_TRUE(failed_with(ErrorKind::kUnavailable, driver.order(GrowGroup{id, 1, 3})));
  google.clear_faults();
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 3})));
  google.settle();
  EXPECT_EQ(size(), 3);
}

TEST_F(Orders, ASlowOperationIsNoFailureAndItsGrowthStaysReported) {
  start_with(1);
  google.set_timing({.schedule = 1h});
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 3})));
  const std::size_t reads = calls("listManagedInstances");
  UNTIL(calls("listManagedInstances") > reads && calls(".list") > 1);
  EXPECT_EQ(size(), 1);
  EXPECT_EQ(driver.count(id, kCreating), 2);

  google.settle();
  UNTIL(driver.count(id, kRunning) == 3);
  EXPECT_TRUE(std::ranges::is_sorted(driver.targets[id]));
  EXPECT_TRUE(driver.failures.empty());
}

TEST_F(Orders, AnEffectThatShowsNeedsNoOperation) {
  start_with(3);
  google.set_timing({.conclude = 1h});
  EXPECT_TRUE(succeeded(driver.order(RemoveInstances{id, {driver.instances(id, kRunning)[0]}})));
  google.inject({.method = "wait", .status = 403, .reason = "forbidden"});
  EXPECT_TRUE(succeeded(driver.order(RemoveInstances{id, {driver.instances(id, kRunning)[0]}})));
  EXPECT_EQ(group(id).target, 1);
}

TEST_F(Orders, AFailedOperationIsToldWithItsCause) {
  start_with(1);
  google.set_trouble("k8s-a", {.of_operations = gcp::quota_exceeded()});
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 3})));
  UNTIL(group(id).target == 1);
  EXPECT_EQ(driver.failures.at(id).kind, ErrorKind::kQuota);
  EXPECT_TRUE(driver.failures.at(id).message.contains("N2_CPUS"));
  EXPECT_FALSE(driver.order(RemoveInstances{id, driver.instances(id, kRunning)}));
  EXPECT_EQ(driver.count(id, kRunning), 1);
}

TEST_F(Orders, ARefusedWriteHasItsKind) {
  start_with(0);
  for (const auto& [reason, kind] : {std::pair("quotaExceeded", ErrorKind::kQuota),
                                     {"forbidden", ErrorKind::kForbidden},
                                     {"rateLimitExceeded", ErrorKind::kThrottled}}) {
    google.inject({.method = "createInstances", .status = 403, .reason = reason, .times = 1});
    EXPECT_TRUE(failed_with(kind, driver.order(GrowGroup{id, 0, 1}))) << reason;
    EXPECT_EQ(group(id).hold, Hold::kNone);
  }
  EXPECT_EQ(calls("createInstances"), 3);
  EXPECT_EQ(size(), 0);
}

TEST_F(Orders, NothingIsWrittenWithoutAFreshRead) {
  start_with(2);
  const std::vector<InstanceId> all = driver.instances(id, kRunning);
  google.inject({.method = "listManagedInstances", .status = 403});
  EXPECT_FALSE(driver.order(GrowGroup{id, 2, 3}));
  EXPECT_FALSE(driver.order(RemoveInstances{id, all}));
  EXPECT_EQ(group(id).hold, Hold::kFrozen);
  EXPECT_EQ(calls("createInstances") + calls("deleteInstances"), 0);
}

TEST_F(Orders, AFailedInstanceThatHasSinceStartedIsSpared) {
  start_with(0);
  google.set_trouble("k8s-a", {.of_instances = gcp::stock_out()});
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 0, 1})));
  UNTIL(driver.count(id, kFailed) == 1);
  EXPECT_EQ(group(id).instances[0].failure.value_or(Error()).kind, ErrorKind::kOutOfStock);

  google.set_trouble("k8s-a", {});
  google.settle();
  EXPECT_TRUE(failed_with(
      ErrorKind::kConflict,
      driver.order(RemoveInstances{
          .group = id, .instances = driver.instances(id, kFailed), .never_ran = true})));
  EXPECT_EQ(size(), 1);
}

TEST_F(Orders, APreemptedInstanceThatCannotReturnHasFailed) {
  start_with(2);
  google.set_trouble("k8s-a", {.of_instances = gcp::stock_out()});
  google.preempt("k8s-a", google.vms("k8s-a")[0].name);
  UNTIL(driver.count(id, kFailed) == 1);
  EXPECT_EQ(group(id).target, 2);
}

TEST_F(Orders, RemovalsAtOnceShareACall) {
  start_with(20);
  std::vector<Task<Result<>>> orders;
  for (const InstanceId& instance : driver.instances(id, kRunning)) {
    orders.push_back(driver.provider->remove({id, {instance}}));
  }
  for (const Result<>& outcome : driver.together(std::move(orders)))
    EXPECT_TRUE(succeeded(outcome));
  EXPECT_EQ(calls("deleteInstances"), 1);
  EXPECT_EQ(size(), 0);
}

TEST_F(Orders, MoreThanAThousandAreSplit) {
  id = add({.name = "k8s-a", .manager = {{"baseInstanceName", "vm-###"}}});
  ASSERT_TRUE(succeeded(start()));
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 0, 1001})));
  UNTIL(driver.count(id, kRunning) == 1001);
  EXPECT_TRUE(group(id).instances[0].id.str().starts_with("vm-"));
  ASSERT_TRUE(succeeded(driver.order(RemoveInstances{id, driver.instances(id, kRunning)})));
  EXPECT_EQ(calls("createInstances"), 2);
  EXPECT_EQ(calls("deleteInstances"), 2);
  EXPECT_EQ(size(), 0);
}

TEST_F(Orders, OnlyAGroupWithNoInstanceIsResized) {
  const GroupId empty = add({.name = "k8s-empty"});
  start_with(2);
  for (const char* name : {"k8s-a", "k8s-empty"}) {
    google.set_trouble(name, {.names_no_instances = true});
    google.resize(name, 5);
  }
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(WithdrawOrders{id, 5, 2})));
  EXPECT_EQ(size(), 5);
  EXPECT_TRUE(succeeded(driver.order(WithdrawOrders{empty, 5, 0})));
  EXPECT_EQ(group(empty).target, 0);
}

TEST_F(Orders, AGroupWithOnlyAStandbyPoolIsEmptyAndGrows) {
  start_with(1);
  google.suspend("k8s-a", google.vms("k8s-a").at(0).name);
  UNTIL(group(id).target == 0 && group(id).instances.empty());
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, 0, 1})));
}

}  // namespace
}  // namespace bellows::gce
