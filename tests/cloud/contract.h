#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "cloud/provider.h"
#include "net/event_loop.h"
#include "net/http_client.h"

// What every provider must do. A provider joins by a Cloud and one line in this folder:
//   INSTANTIATE_TEST_SUITE_P(Name, Contract, testing::Values(CloudMaker{...}), cloud_name);
namespace bellows::contract {

// A cloud as its owner sees it. Groups are known by the names that the tests give them.
class Cloud {
 public:
  virtual ~Cloud() = default;

  // A provider, not yet started, that selects every group added here. It may be called again.
  virtual std::unique_ptr<Provider> connect(EventLoop& loop, HttpClient& http) = 0;

  // Returns once so many machines run. Each has 4 cores. The group's tags bound it to 0 to 10.
  virtual GroupId add_group(const std::string& name, int size) = 0;
  virtual void delete_group(const std::string& name) = 0;
  virtual void resize(const std::string& name, int size) = 0;
  virtual void fail_new_machines(const std::string& name) = 0;

  virtual int size(const std::string& name) = 0;

  // The machines that exist and are not being deleted, by instance ID. Each has the provider ID
  // that its Node would, as the cloud spells it.
  virtual std::map<std::string, std::string> machines(const std::string& name) = 0;
};

struct CloudMaker {
  std::string name;
  std::function<std::unique_ptr<Cloud>()> make;

  friend void PrintTo(const CloudMaker& maker, std::ostream* out) { *out << maker.name; }
};

inline std::string cloud_name(const testing::TestParamInfo<CloudMaker>& info) {
  return info.param.name;
}

// Runs a provider as the daemon would, and keeps what it reports.
class Driver : public GroupSink {
 public:
  using Connect = std::function<std::unique_ptr<Provider>(EventLoop&, HttpClient&)>;

  // Starts the provider, in place of any earlier one.
  void launch(const Connect& connect);

  // Launches it, waits for its list, tracks every group, and waits for those that it had not read.
  [[nodiscard]] bool start(const Connect& connect);

  // Runs the loop until the condition holds. False if it never does.
  [[nodiscard]] bool until(const std::function<bool()>& condition);

  Result<> order(GrowGroup order) { return loop.run(provider->grow(std::move(order))); }
  Result<> order(RemoveInstances order) { return loop.run(provider->remove(std::move(order))); }
  Result<> order(WithdrawOrders order) { return loop.run(provider->withdraw(std::move(order))); }
  std::vector<Result<>> together(std::vector<Task<Result<>>> orders);

  const Group& group(const GroupId& id) const { return groups.at(id); }
  std::vector<InstanceId> instances(const GroupId& id, InstanceState state) const;
  int count(const GroupId& id, InstanceState state) const;

  void group_seen(Group group) override;
  void group_gone(const GroupId& id) override { groups.erase(id); }
  void groups_listed(Result<> outcome) override { listed = std::move(outcome); }
  void growth_failed(const GroupId& id, Error error) override { failures[id] = std::move(error); }

  EventLoop loop;
  HttpClient http{loop};
  std::map<GroupId, Group> groups;
  std::map<GroupId, std::vector<int>> targets;  // Of every report, in order.
  std::map<GroupId, Error> failures;
  std::optional<Result<>> listed;
  std::unique_ptr<Provider> provider;
};

testing::AssertionResult succeeded(const Result<>& outcome);
testing::AssertionResult failed_with(ErrorKind kind, const Result<>& outcome);

class Contract : public testing::TestWithParam<CloudMaker> {
 protected:
  [[nodiscard]] bool start();
  std::set<std::string> survivors(const std::string& name);

  // In this order, so that the provider goes before its cloud, and both before the loop.
  Driver driver;
  std::unique_ptr<Cloud> cloud = GetParam().make();
  void TearDown() override { driver.provider.reset(); }
};

}  // namespace bellows::contract
