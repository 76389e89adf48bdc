#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "control/inputs.h"
#include "tests/control/fake_cluster.h"

namespace bellows::test {

// A provider and its cloud, in miniature. It fails the test if an order destroys a running pod.
class FakeCloud {
 public:
  FakeCloud(Timeline& timeline, FakeCluster& cluster, std::function<void(Input)> report);

  static ProviderTraits traits();

  void group(Command& command);
  void machine(Command& command);

  Outcome carry_out(const GrowGroup& order);
  Outcome carry_out(const RemoveInstances& order);
  Outcome carry_out(const WithdrawOrders& order);

  // How long after the group has shrunk a removal is confirmed.
  Duration remove_time(const GroupId& group) const { return pools_.at(group.str()).remove_time; }

  void report_all();

 private:
  struct Pool {
    Group group;
    Node real;  // What its nodes turn out to be.
    int created = 0;
    Duration boot_time = 1min;
    Duration ready_time = 0s;
    Duration gpu_time = 0s;
    Duration remove_time = 0s;
    Duration linger = 0s;  // How long a Node outlives its machine.
    std::string startup_taint;
    std::string fault;
    int hidden_quota = -1;
  };

  void define(Pool& pool, Command& command);
  void resize(Pool& pool, int size, bool at_once);
  void create(Pool& pool, bool at_once);
  void boot(Pool& pool, const InstanceId& id, bool at_once);
  void remove(Pool& pool, const RemoveInstances& order);
  void destroy(Pool& pool, const InstanceId& id);
  void power_off(Pool& pool, const InstanceId& id, InstanceState state);

  Timeline& timeline_;
  FakeCluster& cluster_;
  std::function<void(Input)> report_;
  std::map<std::string, Pool> pools_;
};

}  // namespace bellows::test
