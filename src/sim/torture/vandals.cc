#include <algorithm>

#include "sim/torture/storm.h"

namespace bellows::sim {
namespace {

using Fault = Pool::Fault;

const Symbol kMaintenance("maintenance");

void lift(Node& node, const Symbol& key) {
  std::erase_if(node.taints, [&](const Taint& taint) { return taint.key == key; });
}

bool is_running(const Cloud& cloud, const GroupId& group, const InstanceId& id) {
  const Instance* instance = find_instance(cloud.pool(group).group, id);
  return instance != nullptr && instance->state == InstanceState::kRunning;
}

}  // namespace

std::optional<std::pair<GroupId, InstanceId>> Storm::pick_machine() {
  const Group& group = sim_.cloud.pool(random_.pick(world_.groups)).group;
  if (group.instances.empty()) return std::nullopt;
  const Instance& instance = random_.pick(group.instances);
  if (instance.state != InstanceState::kRunning) return std::nullopt;
  return std::pair(group.id, instance.id);
}

void Storm::break_group() {
  const GroupId group = random_.pick(world_.groups);
  const auto set = [this, group](Fault fault) {
    world_.say("group {} fault={}", group, std::to_underlying(fault));
    sim_.cloud.edit(group, [&](Pool& pool) { pool.fault = fault; });
  };
  set(static_cast<Fault>(random_.between(1, std::to_underlying(Fault::kFailedStart))));
  shrunk_.insert(group);
  for_a_while(1h, [set] { set(Fault::kNone); });
}

void Storm::hold_group() {
  const GroupId group = random_.pick(world_.groups);
  const auto set = [this, group](Hold hold) {
    if (is_cluster_stopped_) return;
    world_.say("group {} hold={}", group, std::to_underlying(hold));
    sim_.cloud.edit(group, [&](Pool& pool) { pool.group.hold = hold; });
  };
  set(random_.one_of({Hold::kNoShrink, Hold::kFrozen}));
  for_a_while(30min, [set] { set(Hold::kNone); });
}

void Storm::change_bounds() {
  sim_.cloud.edit(random_.pick(world_.groups), [&](Pool& pool) {
    world_.draw_bounds(pool.group);
    world_.say("group {} min={} max={}", pool.group.id, pool.group.tags["min"],
               pool.group.tags["max"]);
  });
}

void Storm::resize_group() {
  const GroupId group = random_.pick(world_.groups);
  const int size = std::max(0, sim_.cloud.pool(group).group.target + random_.between(-2, 3));
  world_.say("group {} size={}", group, size);
  shrunk_.insert(group);
  sim_.cloud.resize(group, size);
}

void Storm::lose_machine() {
  const auto machine = pick_machine();
  if (!machine) return;
  const auto& [group, id] = *machine;
  shrunk_.insert(group);
  if (!sim_.cloud.pool(group).group.can_stop_instances || random_.chance(0.5)) {
    world_.say("machine {} deleted", id);
    sim_.cloud.destroy(group, id);
    return;
  }
  world_.say("machine {} stopped", id);
  sim_.cloud.power_off(group, id, InstanceState::kStopped);
  stopped_.insert(*machine);
  for_a_while(30min, [this, machine] {
    world_.say("machine {} started", machine->second);
    sim_.cloud.power_on(machine->first, machine->second);
  });
}

void Storm::preempt_machine() {
  const auto machine = pick_machine();
  if (!machine) return;
  const NodeName name(machine->second.str());
  world_.say("node {} preempted", name);
  sim_.kubernetes.edit(name, [](Node& node) { node.preempted = true; });
  for_a_while(2min, [this, machine, name] {
    if (random_.chance(0.2) || !is_running(sim_.cloud, machine->first, machine->second)) {
      world_.say("node {} preempted=false", name);
      sim_.kubernetes.edit(name, [](Node& node) { node.preempted = false; });
      return;
    }
    world_.say("machine {} evicted", name);
    shrunk_.insert(machine->first);
    sim_.cloud.power_off(machine->first, machine->second, InstanceState::kEvicted);
  });
}

void Storm::disturb_node() {
  const auto machine = pick_machine();
  if (!machine) return;
  const NodeName name(machine->second.str());
  const auto set = [&](std::string_view what, bool Node::* flag, bool value) {
    world_.say("node {} {}", name, what);
    sim_.kubernetes.edit(name, [&](Node& node) { node.*flag = value; });
    for_a_while(40min, [this, machine, name, what, flag, value] {
      if (!is_running(sim_.cloud, machine->first, machine->second)) return;
      world_.say("node {} no longer {}", name, what);
      sim_.kubernetes.edit(name, [&](Node& node) { node.*flag = !value; });
    });
  };
  switch (random_.below(8)) {
    case 0:
      return set("cordoned", &Node::cordoned, true);
    case 1:
      return set("scale-down-disabled", &Node::scale_down_disabled, true);
    case 2:
      return set("deletion-delayed", &Node::deletion_delayed, true);
    case 3:
      world_.say("node {} taint=maintenance", name);
      return sim_.kubernetes.edit(name, [](Node& node) {
        if (node.taint(kMaintenance) == nullptr) node.taints.push_back({.key = kMaintenance});
      });
    case 4:
      world_.say("node {} untainted", name);
      return sim_.kubernetes.edit(name, [](Node& node) {
        lift(node, kDeletionTaint);
        node.cordoned = false;
      });
    case 5:
      world_.say("node {} deleted", name);
      return sim_.kubernetes.erase_node(name);
    default:
      return set("unready", &Node::ready, false);
  }
}

// As AKS does it: the pools are held and emptied, bellows goes with them, and all come back.
void Storm::stop_cluster() {
  if (!random_.chance(0.15) || !sim_.cloud.pool(world_.groups.front()).group.can_stop_instances)
    return;
  world_.say("the cluster stops");
  is_cluster_stopped_ = true;
  std::map<GroupId, int> sizes;
  for (const GroupId& group : world_.groups) {
    sizes[group] = sim_.cloud.pool(group).group.target;
    sim_.cloud.edit(group, [](Pool& pool) { pool.group.hold = Hold::kStopped; });
    sim_.cloud.resize(group, 0);
  }
  sim_.timeline.after(random_.up_to(1min), [this] {
    if (is_raging_) sim_.bellows.kill();
  });
  sim_.timeline.after(3min + random_.up_to(20min), [this, sizes] {
    if (!is_raging_) return;
    world_.say("the cluster starts");
    is_cluster_stopped_ = false;
    for (const auto& [group, size] : sizes) {
      sim_.cloud.resize(group, random_.between(0, size));
      sim_.cloud.edit(group, [](Pool& pool) { pool.group.hold = Hold::kNone; });
    }
    sim_.bellows.start();
  });
}

void Storm::mend() {
  is_cluster_stopped_ = false;
  for (const GroupId& id : world_.groups) {
    sim_.cloud.edit(id, [](Pool& pool) {
      pool.fault = Fault::kNone;
      pool.group.hold = Hold::kNone;
    });
    const Group& group = sim_.cloud.pool(id).group;
    for (const Instance& instance : std::vector(group.instances)) {
      // Too many that never come back would rightly halt all scaling.
      if (instance.state == InstanceState::kCreating &&
          sim_.kubernetes.api().node(NodeName(instance.id.str())) != nullptr) {
        sim_.cloud.destroy(id, instance.id);
        shrunk_.insert(id);
      }
      if (stopped_.contains({id, instance.id})) sim_.cloud.power_on(id, instance.id);
      sim_.kubernetes.edit(NodeName(instance.id.str()), [&](Node& node) {
        node.ready |= instance.state == InstanceState::kRunning;
        node.preempted = false;
        node.cordoned &= sim_.kubernetes.is_cordoned_by_bellows(node.name);
        lift(node, kMaintenance);
      });
    }
    // To empty a pool is to stop it, until someone resizes it.
    if (group.stops_by_emptying && group.target == 0 && shrunk_.contains(id))
      sim_.cloud.resize(id, 1);
  }
}

}  // namespace bellows::sim
