#pragma once

#include <functional>
#include <map>
#include <set>

#include "control/inputs.h"
#include "sim/kubernetes/kubernetes.h"

namespace bellows::sim {

// A group, and how its machines behave. A machine and its Node have the name <group>-<number>.
struct Pool {
  enum class Fault {
    kNone,
    kRefused,         // Writes are forbidden.
    kUnreachable,     // Writes get no answer, and do nothing.
    kLostReply,       // Growth gets no answer, and happens.
    kLateRemoval,     // A removal gets no answer, and happens a second later.
    kReverted,        // Another writer undoes each growth.
    kSoldOut,         // Growth is accepted, and reported as failed 20 seconds later.
    kNoInstance,      // Growth is accepted, and nothing comes of it.
    kNoNode,          // Machines never register.
    kFailedInstance,  // Machines fail to be made.
    kFailedStart,     // Stopped machines fail to start.
  };

  Group group;  // `target` machines are there from the beginning. The price is what they cost.

  // What its nodes turn out to be, if not what the template says: labels, taints and amounts.
  // A label of the value "$name" gets the node's name.
  std::optional<Node> real;

  Duration boot_time = 1min;
  Duration boot_spread = 0s;  // Each machine takes up to this much longer, by the seed.
  Duration ready_time = 0s;   // From registering to Ready, or to losing the start-up taint.
  Duration gpu_time = 0s;     // From registering to showing its GPUs.
  Duration remove_time = 0s;  // From a group's shrinking to the answer that it has.
  Duration linger = 0s;       // How long a Node outlives its machine.
  bool knows_nodes = false;   // The provider can tell which machines have registered.
  Symbol startup_taint;
  Fault fault = Fault::kNone;
  std::optional<int> hidden_quota;  // In nodes. It is reported once an order has exceeded it.
};

// A provider and its cloud. It keeps the conditions of model/orders.h, and no other rule.
class Cloud {
 public:
  Cloud(Timeline& timeline, Kubernetes& kubernetes, Random random,
        std::function<void(Input)> report);

  // The tags "min" and "max", options under "opt/" and the GPU label "gpu".
  static ProviderTraits plain_traits();

  void add(Pool given);
  void adopt(const GroupId& group, Node node);  // One more running machine, with this Node.
  const Pool& pool(const GroupId& group) const { return pools_.at(group); }
  std::vector<const Pool*> pools() const;

  // What others do in the cloud.
  void edit(const GroupId& group, const std::function<void(Pool&)>& change);
  void resize(const GroupId& id, int size);  // The newest machines go, whatever they run.
  void destroy(const GroupId& group, const InstanceId& id);
  void power_off(const GroupId& group, const InstanceId& id, InstanceState state);
  void power_on(const GroupId& group, const InstanceId& id);

  Outcome carry_out(const GrowGroup& order);
  Outcome carry_out(const RemoveInstances& order);
  Outcome carry_out(const WithdrawOrders& order);

  // Reports the groups that have changed.
  void settle();

  // The Node that the group's next machine would register.
  Node next_node(const GroupId& group) const;
  MachineMeasures measures() const;

 private:
  struct Machine {
    Node node;  // What it registers.
    std::size_t zone = 0;
  };

  Pool& touch(const GroupId& group);
  std::size_t next_zone(const Group& group) const;
  void create(Pool& pool, bool at_once);
  void boot(Pool& pool, const InstanceId& id);
  void join(Pool& pool, const InstanceId& id);
  void give_back(Pool& pool);
  void remove(const RemoveInstances& order);
  void use_quota(const Pool& user, int nodes);

  Timeline& timeline_;
  Kubernetes& kubernetes_;
  Random random_;
  std::function<void(Input)> report_;
  std::map<GroupId, Pool> pools_;
  std::map<GroupId, int> created_;
  std::map<InstanceId, Machine> made_;
  std::set<GroupId> touched_;
  MachineMeasures measures_;
  Instant measured_at_;
};

// Whether it is part of its group's target.
inline bool counts(const Instance& instance) { return instance.state < InstanceState::kDeleting; }

const Instance* find_instance(const Group& group, const InstanceId& id);

}  // namespace bellows::sim
