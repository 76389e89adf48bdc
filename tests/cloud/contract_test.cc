#include "tests/cloud/contract.h"

#include <algorithm>

namespace bellows::contract {

bool Contract::start() { return driver.start(std::bind_front(&Cloud::connect, cloud.get())); }

std::set<std::string> Contract::survivors(const std::string& name) {
  std::set<std::string> ids;
  for (const auto& [id, provider_id] : cloud->machines(name)) ids.insert(id);
  return ids;
}

namespace {

using enum InstanceState;
using Names = std::set<std::string>;

TEST_P(Contract, ReportsEachGroupWithItsMachinesBoundsAndTemplate) {
  const GroupId busy = cloud->add_group("busy", 2);
  const GroupId empty = cloud->add_group("empty", 0);
  ASSERT_TRUE(start());

  EXPECT_EQ(driver.group(busy).target, 2);
  EXPECT_EQ(driver.count(busy, kRunning), 2);
  EXPECT_EQ(driver.group(empty).target, 0);
  EXPECT_TRUE(driver.group(empty).instances.empty());
  for (const GroupId& id : {busy, empty}) {
    const Group& group = driver.group(id);
    EXPECT_EQ(group.selection, Selection::kSelected);
    EXPECT_EQ(group.hold, Hold::kNone) << group.hold_reason;
    if (const ProviderTraits traits = driver.provider->traits(); !traits.min_tag.empty()) {
      EXPECT_EQ(group.tags.at(traits.min_tag), "0");
      EXPECT_EQ(group.tags.at(traits.max_tag), "10");
    } else {
      EXPECT_TRUE(group.hard_bounds == (Bounds{0, 10}) || group.default_bounds == (Bounds{0, 10}));
    }
    EXPECT_TRUE(driver.until([&] { return driver.group(id).node_template.capacity.cpu == 4000; }));
  }

  const std::map<std::string, std::string> machines = cloud->machines("busy");
  for (const Instance& instance : driver.group(busy).instances) {
    Node node{.provider_id = ProviderId(machines.at(instance.id.str()))};
    driver.provider->interpret(node);
    EXPECT_EQ(node.provider_id.str(), instance.provider_id.str());
  }
}

TEST_P(Contract, ReportsAGrowthBeforeItsOrderEndsAndNeverGoesBack) {
  const GroupId id = cloud->add_group("pool", 0);
  ASSERT_TRUE(start());
  for (int size = 0; size < 3; ++size) {
    ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, size, size + 1})));
    EXPECT_EQ(driver.group(id).target, size + 1);
  }
  ASSERT_TRUE(driver.until([&] { return driver.count(id, kRunning) == 3; }));
  EXPECT_EQ(cloud->size("pool"), 3);
  EXPECT_TRUE(std::ranges::is_sorted(driver.targets[id]));
}

TEST_P(Contract, RefusesToGrowFromASizeThatIsOutOfDate) {
  const GroupId id = cloud->add_group("pool", 1);
  ASSERT_TRUE(start());
  cloud->resize("pool", 4);
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(GrowGroup{id, 1, 2})));
  EXPECT_EQ(cloud->size("pool"), 4);
  EXPECT_EQ(driver.group(id).target, 4);
}

TEST_P(Contract, RemovesExactlyTheNamedMachinesHoweverOftenAsked) {
  const GroupId id = cloud->add_group("pool", 4);
  ASSERT_TRUE(start());
  const std::vector<InstanceId> all = driver.instances(id, kRunning);
  const RemoveInstances order{id, {all.at(1), all.at(3)}};

  ASSERT_TRUE(succeeded(driver.order(order)));
  EXPECT_EQ(driver.group(id).target, 2);
  EXPECT_EQ(driver.instances(id, kRunning), (std::vector{all[0], all[2]}));
  EXPECT_TRUE(succeeded(driver.order(order)));
  ASSERT_TRUE(start());
  EXPECT_TRUE(succeeded(driver.order(order)));

  ASSERT_TRUE(driver.until([&] { return driver.group(id).instances.size() == 2; }));
  EXPECT_EQ(survivors("pool"), (Names{all[0].str(), all[2].str()}));
  EXPECT_EQ(cloud->size("pool"), 2);
}

TEST_P(Contract, RemovalsAtOnceStopAtTheFloor) {
  const GroupId id = cloud->add_group("pool", 6);
  ASSERT_TRUE(start());
  const std::vector<InstanceId> all = driver.instances(id, kRunning);
  std::vector<Task<Result<>>> orders;
  for (std::size_t i = 2; i < 6; ++i)
    orders.push_back(driver.provider->remove({id, {all.at(i)}, 3}));
  const std::vector<Result<>> outcomes = driver.together(std::move(orders));

  Names expected{all[0].str(), all[1].str()};
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i]) continue;
    EXPECT_TRUE(failed_with(ErrorKind::kConflict, outcomes[i]));
    expected.insert(all[i + 2].str());
  }
  ASSERT_EQ(expected.size(), 3);
  EXPECT_EQ(driver.group(id).target, 3);
  ASSERT_TRUE(driver.until([&] { return driver.group(id).instances.size() == 3; }));
  EXPECT_EQ(survivors("pool"), expected);
}

TEST_P(Contract, AGrowthDuringARemovalNeitherSavesNorLosesAMachine) {
  const GroupId id = cloud->add_group("pool", 3);
  ASSERT_TRUE(start());
  const std::vector<InstanceId> all = driver.instances(id, kRunning);
  std::vector<Task<Result<>>> orders;
  orders.push_back(driver.provider->remove({id, {all.at(1)}}));
  orders.push_back(driver.provider->grow({id, 2, 4}));
  const std::vector<Result<>> outcomes = driver.together(std::move(orders));
  ASSERT_TRUE(succeeded(outcomes[0]));
  if (!outcomes[1]) {
    ASSERT_TRUE(failed_with(ErrorKind::kConflict, outcomes[1]));
    ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 2, 4})));
  }

  ASSERT_TRUE(driver.until(
      [&] { return driver.count(id, kRunning) == 4 && driver.group(id).instances.size() == 4; }));
  const Names left = survivors("pool");
  EXPECT_TRUE(left.contains(all[0].str()) && left.contains(all[2].str()));
  EXPECT_FALSE(left.contains(all[1].str()));
}

TEST_P(Contract, ShowsWhyMachinesFailedAndRemovesOnlyThose) {
  const GroupId id = cloud->add_group("pool", 1);
  ASSERT_TRUE(start());
  const Names healthy = survivors("pool");
  cloud->fail_new_machines("pool");
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 3})));
  ASSERT_TRUE(driver.until([&] { return driver.count(id, kFailed) == 2; }));
  EXPECT_EQ(driver.group(id).target, 3);
  for (const Instance& instance : driver.group(id).instances) {
    EXPECT_EQ(instance.failure && !instance.failure->code.empty(), instance.state == kFailed);
  }

  ASSERT_TRUE(succeeded(driver.order(RemoveInstances{
      .group = id, .instances = driver.instances(id, kFailed), .never_ran = true})));
  EXPECT_EQ(driver.group(id).target, 1);
  ASSERT_TRUE(driver.until([&] { return driver.group(id).instances.size() == 1; }));
  EXPECT_EQ(survivors("pool"), healthy);
}

TEST_P(Contract, NeverWithdrawsAnOrderThatHasAMachine) {
  const GroupId id = cloud->add_group("pool", 2);
  ASSERT_TRUE(start());
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(WithdrawOrders{id, 2, 1})));
  EXPECT_TRUE(failed_with(ErrorKind::kConflict, driver.order(WithdrawOrders{id, 3, 2})));
  EXPECT_EQ(cloud->size("pool"), 2);
  EXPECT_EQ(survivors("pool").size(), 2);
}

TEST_P(Contract, AnOrderForADeletedGroupFailsAndSparesTheOthers) {
  const GroupId doomed = cloud->add_group("doomed", 0);
  const GroupId other = cloud->add_group("other", 0);
  ASSERT_TRUE(start());
  cloud->delete_group("doomed");
  EXPECT_FALSE(driver.order(GrowGroup{doomed, 0, 1}));
  EXPECT_FALSE(driver.order(GrowGroup{GroupId("unheard-of"), 0, 1}));
  EXPECT_TRUE(driver.until([&] { return !driver.groups.contains(doomed); }));
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{other, 0, 1})));
}

}  // namespace
}  // namespace bellows::contract
