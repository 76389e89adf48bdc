#include "cloud/aws/launches.h"
#include "tests/aws/rig.h"

namespace bellows::aws {
namespace {

using enum InstanceState;
using enum ErrorKind;

const std::string kSet = "SetDesiredCapacity";
const std::string kProtect = "SetInstanceProtection";
const std::string kTerminate = "TerminateInstanceInAutoScalingGroup";

TEST_F(OnMoto, APartlyFilledOrderKeepsWhatCameAndAnOldFailureDoesNotCount) {
  aws->add({.name = "pool"});
  start();
  aws->set_stock("pool", 1, "You have requested more vCPU capacity than your current vCPU limit");
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{pool, 0, 3})));
  ASSERT_TRUE(driver.until([&] { return driver.count(pool, kFailed) == 2; }));
  EXPECT_EQ(group("pool").instances.back().failure->code, "VcpuLimitExceeded");
  ASSERT_TRUE(
      succeeded(driver.order(RemoveInstances{pool, driver.instances(pool, kFailed), 0, true})));
  EXPECT_EQ(aws->desired("pool"), 1);

  aws->set_stock("pool", 0, "");
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{pool, 1, 2})));
  const std::size_t reads = aws->calls("DescribeScalingActivities").size();
  ASSERT_TRUE(
      driver.until([&] { return aws->calls("DescribeScalingActivities").size() > reads + 1; }));
  EXPECT_EQ(driver.count(pool, kFailed), 0);
}

TEST_F(OnMoto, AnOrderThatIsFilledAfterAllIsNotWithdrawn) {
  aws->add({.name = "pool", .size = 1});
  start();
  aws->set_stock("pool", 0);
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{pool, 1, 2})));
  ASSERT_TRUE(driver.until([&] { return driver.count(pool, kFailed) == 1; }));
  const RemoveInstances order{pool, driver.instances(pool, kFailed), 0, true};
  aws->set_stock("pool", 1);
  EXPECT_TRUE(succeeded(driver.order(order)));
  EXPECT_EQ(aws->machines("pool").size(), 2);
}

TEST_F(OnMoto, ALaunchThatSlipsPastAWithdrawalGetsItsPlaceBack) {
  aws->add({.name = "pool", .size = 1});
  start();
  aws->set_stock("pool", 0, "");
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{pool, 1, 3})));
  ASSERT_TRUE(succeeded(driver.order(WithdrawOrders{pool, 3, 1})));
  show("<Instances>",
       "<Instances><member><InstanceId>i-late</InstanceId><LifecycleState>Pending</"
       "LifecycleState></member>");
  ASSERT_TRUE(driver.until([&] { return aws->desired("pool") == 2; }));
}

TEST_F(OnMoto, ALaunchThatRacesAWithdrawalCostsNoRunningInstance) {
  aws->add({.name = "pool", .size = 2});
  const Fields running = aws->machines("pool");
  aws->moto.call("autoscaling", kProtect,
                 {{"AutoScalingGroupName", "pool"},
                  {"InstanceIds.member.1", running.begin()->first},
                  {"ProtectedFromScaleIn", "true"}});
  start();
  aws->set_stock("pool", 0, "");
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{pool, 2, 3})));
  aws->intercept(kSet, [&](const auto& usual) {
    aws->set_stock("pool", 1);
    return usual();
  });
  ASSERT_TRUE(succeeded(driver.order(WithdrawOrders{pool, 3, 2})));
  chosen_by_aws = 1;
  EXPECT_EQ(aws->machines("pool"), running);

  // The owner's protection is neither set nor lifted.
  ASSERT_TRUE(driver.until([&] { return aws->calls(kProtect).size() == 2; }));
  const std::vector<Fields> calls = aws->calls(kProtect);
  EXPECT_EQ(calls[1].at("ProtectedFromScaleIn"), "false");
  for (const Fields& call : calls) {
    EXPECT_EQ(call.at("InstanceIds.member.1"), running.rbegin()->first);
    EXPECT_FALSE(call.contains("InstanceIds.member.2"));
  }
  EXPECT_EQ(ask_botocore("mistakes", calls), Json::array({"", ""}));
}

TEST_F(OnMoto, WithoutProtectionOnlyAnEmptyGroupsOrderIsWithdrawnAndNonePileUp) {
  aws->add({.name = "pool", .size = 1});
  aws->add({.name = "empty"});
  start();
  refuse(kProtect, aws_error(403, "AccessDenied"));
  const auto fail_and_withdraw = [&](const GroupId& id, int size) {
    aws->set_stock(id.str(), 0);
    EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, size, size + 1})));
    EXPECT_TRUE(driver.until([&] { return driver.count(id, kFailed) == 1; }));
    return driver.order(RemoveInstances{id, driver.instances(id, kFailed), 0, true});
  };
  EXPECT_TRUE(succeeded(fail_and_withdraw(GroupId("empty"), 0)));
  EXPECT_TRUE(failed_with(kForbidden, fail_and_withdraw(pool, 1)));
  EXPECT_TRUE(failed_with(kOutOfStock, driver.order(GrowGroup{pool, 2, 3})));
  EXPECT_EQ(aws->desired("pool"), 2);
}

TEST_F(OnMoto, NothingIsWithdrawnBesideAnInstanceThatCannotBeProtectedYet) {
  aws->add({.name = "pool", .size = 1});
  start();
  aws->set_stock("pool", 0, "");
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{pool, 1, 2})));
  show("<LifecycleState>InService", "<LifecycleState>Pending:Wait");
  EXPECT_TRUE(failed_with(kConflict, driver.order(WithdrawOrders{pool, 2, 1})));
  EXPECT_EQ(aws->desired("pool"), 2);
}

TEST_F(OnMoto, AThrottledWriteIsTriedAgainOnlyAfterAnotherRead) {
  aws->add({.name = "pool", .size = 1});
  options.refresh = 1h;
  start();
  refuse(kSet, aws_error(400, "Throttling", "Rate exceeded"), 1);
  refuse("DescribeAutoScalingGroups", aws_error(400, "Throttling", "Rate exceeded"), 1);
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{pool, 1, 2})));

  aws->intercept(kSet, [&](const auto&) {
    aws->resize("pool", 6);
    return aws_error(400, "Throttling", "Rate exceeded");
  });
  EXPECT_TRUE(failed_with(kConflict, driver.order(GrowGroup{pool, 2, 3})));
  EXPECT_EQ(aws->desired("pool"), 6);
}

TEST_F(OnMoto, AWriteWhoseReplyIsLostIsNeverSentTwice) {
  aws->add({.name = "pool", .size = 3});
  start();
  const auto lose = [](const auto& usual) {
    usual();
    return Reply{504};
  };
  aws->intercept(kTerminate, lose);
  EXPECT_TRUE(
      succeeded(driver.order(RemoveInstances{pool, {driver.instances(pool, kRunning).at(0)}})));
  EXPECT_EQ(aws->calls(kTerminate).size(), 1);
  EXPECT_EQ(group("pool").target, 2);

  aws->intercept(kSet, [&](const auto& usual) {
    refuse("DescribeAutoScalingGroups", aws_error(403, "AccessDenied"));
    return lose(usual);
  });
  EXPECT_TRUE(failed_with(kUnavailable, driver.order(GrowGroup{pool, 2, 4})));
  EXPECT_EQ(group("pool").hold, Hold::kFrozen);
  aws->intercept("DescribeAutoScalingGroups", nullptr);
  EXPECT_TRUE(
      driver.until([&] { return group("pool").hold == Hold::kNone && group("pool").target == 4; }));
  EXPECT_EQ(aws->calls(kSet).size(), 1);
}

TEST_F(OnMoto, AReadThatLagsBehindAWriteIsNotBelieved) {
  aws->add({.name = "pool", .size = 3});
  options.refresh = 1h;
  start();
  const Reply old{.body = aws->moto.call("autoscaling", "DescribeAutoScalingGroups", {})};
  const RemoveInstances order{pool, {driver.instances(pool, kRunning).at(0)}};
  ASSERT_TRUE(succeeded(driver.order(order)));
  refuse("DescribeAutoScalingGroups", old, 1);
  EXPECT_TRUE(succeeded(driver.order(order)));
  EXPECT_EQ(aws->calls(kTerminate).size(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(driver.targets[pool], std::greater()));
}

TEST_F(OnMoto, InstancesOutOfServiceAndSuspendedProcessesAreRespected) {
  aws->add({.name = "pool", .size = 2});
  start();
  const std::vector<InstanceId> all = driver.instances(pool, kRunning);
  const auto first_is = [&](const std::string& state) {
    show("<LifecycleState>InService", "<LifecycleState>" + state);
    return driver.order(RemoveInstances{pool, all, 2});
  };
  EXPECT_TRUE(mentions(first_is("Standby").error().message, "out of service"));
  EXPECT_EQ(group("pool").instances.size(), 1);
  EXPECT_TRUE(failed_with(kConflict, first_is("Terminating:Wait")));
  EXPECT_EQ(driver.count(pool, kDeleting), 1);

  aws->intercept("DescribeAutoScalingGroups", nullptr);
  aws->moto.call("autoscaling", "SuspendProcesses",
                 {{"AutoScalingGroupName", "pool"},
                  {"ScalingProcesses.member.1", "Launch"},
                  {"ScalingProcesses.member.2", "Terminate"}});
  EXPECT_EQ(driver.order(GrowGroup{pool, 2, 3}).error().code, "LaunchSuspended");
  EXPECT_TRUE(failed_with(kConflict, driver.order(RemoveInstances{pool, all})));
  EXPECT_EQ(group("pool").hold, Hold::kNoShrink);
  EXPECT_TRUE(aws->calls(kTerminate).empty() && aws->calls(kSet).empty());
}

TEST_F(OnMoto, AStandbyReadsButCannotWrite) {
  aws->add({.name = "pool"});
  driver.http.allow_writes_until(Instant());
  start();
  EXPECT_FALSE(driver.order(GrowGroup{pool, 0, 1}));
  EXPECT_TRUE(aws->calls(kSet).empty());
}

TEST(Launches, AFailureStandsOnlyOnceNothingElseIsBeingTried) {
  using Outcome = Launch::Outcome;
  const Instant start = from_unix_seconds(1'800'000'000);
  const Launch failed{Outcome::kFailed, start + 1s, "", playground::kStockOut};
  const auto fails = [&](const std::vector<Launch>& all, const Asg& asg, Duration after) {
    Launches launches(start);
    launches.judge(all, asg, start + after);
    return launches.failure().has_value();
  };
  const Asg zonal{.machines = {{"i-1"}}, .zones = {"a"}};
  EXPECT_TRUE(fails({failed, {Outcome::kWorked, start + 2s}, {Outcome::kUnderWay, start, "i-1"}},
                    zonal, 3s));
  EXPECT_FALSE(fails({{Outcome::kFailed, start - 1s}}, zonal, 3s));
  EXPECT_FALSE(fails({failed, {Outcome::kWorked, start + 30s}}, zonal, 40s));
  EXPECT_FALSE(fails({failed, {Outcome::kUnderWay, start + 2s, "i-2"}}, zonal, 3s));
  EXPECT_FALSE(fails({failed}, {.zones = {"a", "b"}}, 3s));
  EXPECT_TRUE(fails({failed}, {.zones = {"a", "b"}}, 30s));
}

}  // namespace
}  // namespace bellows::aws
