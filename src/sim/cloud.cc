#include "sim/cloud.h"

#include <algorithm>

#include "sim/names.h"

namespace bellows::sim {
namespace {

using Fault = Pool::Fault;

constexpr std::int64_t kDefaultMaxPods = 110;

Instance* find(Group& group, const InstanceId& id) {
  const auto found = std::ranges::find(group.instances, id, &Instance::id);
  return found == group.instances.end() ? nullptr : &*found;
}

Node as_defined(const NodeTemplate& definition) {
  Node node{.labels = definition.guessed_labels,
            .taints = definition.taints,
            .capacity = definition.capacity,
            .attach_limits = definition.attach_limits};
  node.labels.overlay(definition.labels);
  if (node.capacity.pods == 0) node.capacity.pods = kDefaultMaxPods;
  node.allocatable = node.capacity - definition.reserved;
  for (const auto& [name, amount] : definition.declared.non_zero()) {
    node.allocatable.set(name, amount);
    node.capacity.set(name, std::max(amount, node.capacity.get(name)));
  }
  return node;
}

Result<> check_reachable(const Pool& pool) {
  if (pool.fault == Fault::kRefused) return fail(ErrorKind::kForbidden, "writes are refused");
  if (pool.fault == Fault::kUnreachable) return fail(ErrorKind::kUnavailable, "no answer");
  return {};
}

Error no_room(std::string message) {
  return {ErrorKind::kOutOfStock, std::move(message), "AllocationFailed"};
}

}  // namespace

const Instance* find_instance(const Group& group, const InstanceId& id) {
  const auto found = std::ranges::find(group.instances, id, &Instance::id);
  return found == group.instances.end() ? nullptr : &*found;
}

Cloud::Cloud(Timeline& timeline, Kubernetes& kubernetes, Random random,
             std::function<void(Input)> report)
    : timeline_(timeline),
      kubernetes_(kubernetes),
      random_(random),
      report_(std::move(report)),
      measured_at_(timeline.now()) {}

ProviderTraits Cloud::plain_traits() {
  return {.min_tag = "min", .max_tag = "max", .option_prefix = "opt/", .gpu_label = Symbol("gpu")};
}

void Cloud::add(Pool given) {
  const GroupId id = given.group.id;
  pools_[id] = std::move(given);
  Pool& pool = touch(id);
  pool.group.instances.clear();
  for (int made = 0; made < pool.group.target; ++made) create(pool, true);
}

void Cloud::adopt(const GroupId& group, Node node) {
  Pool& pool = touch(group);
  if (node.provider_id.empty()) node.provider_id = ProviderId("sim://" + node.name.str());
  pool.group.instances.push_back(
      {.id = InstanceId(node.name.str()), .provider_id = node.provider_id});
  ++pool.group.target;
  made_[InstanceId(node.name.str())] = {node};
  kubernetes_.put(std::move(node));
}

std::vector<const Pool*> Cloud::pools() const {
  std::vector<const Pool*> all;
  all.reserve(pools_.size());
  for (const auto& [id, pool] : pools_) all.push_back(&pool);
  return all;
}

Pool& Cloud::touch(const GroupId& group) {
  touched_.insert(group);
  return pools_.at(group);
}

void Cloud::edit(const GroupId& group, const std::function<void(Pool&)>& change) {
  change(touch(group));
}

void Cloud::resize(const GroupId& id, int size) {
  Pool& pool = touch(id);
  Group& group = pool.group;
  const auto machines = [&] {
    return static_cast<int>(std::ranges::count_if(group.instances, counts));
  };
  while (machines() > size) {
    destroy(id,
            InstanceId(std::find_if(group.instances.rbegin(), group.instances.rend(), counts)->id));
  }
  use_quota(pool, size - group.target);
  for (; group.target < size; ++group.target) {
    if (pool.fault != Fault::kNoInstance && pool.fault != Fault::kSoldOut) create(pool, false);
  }
  group.target = size;
}

Node Cloud::next_node(const GroupId& group) const {
  const Pool& pool = pools_.at(group);
  const auto made = created_.find(group);
  const std::string name =
      fmt::format("{}-{}", group, made == created_.end() ? 1 : made->second + 1);
  Node node = pool.real ? *pool.real : as_defined(pool.group.node_template);
  node.uid = uid_of(name);
  node.name = NodeName(name);
  node.provider_id = ProviderId("sim://" + name);
  node.ready = true;
  node.labels.set(kHostnameLabel, node.name);
  for (const auto& [key, value] : Labels(node.labels)) {
    if (value == "$name") node.labels.set(key, node.name);
  }
  const std::vector<Labels>& zones = pool.group.node_template.zones;
  if (!zones.empty()) node.labels.overlay(zones[next_zone(pool.group)]);
  return node;
}

// A group that spans zones fills the emptiest first.
std::size_t Cloud::next_zone(const Group& group) const {
  if (group.node_template.zones.size() < 2) return 0;
  std::vector<int> machines(group.node_template.zones.size());
  for (const Instance& instance : group.instances) {
    const auto made = made_.find(instance.id);
    if (made != made_.end() && counts(instance)) ++machines[made->second.zone % machines.size()];
  }
  return std::ranges::min_element(machines) - machines.begin();
}

void Cloud::create(Pool& pool, bool at_once) {
  const GroupId& group = pool.group.id;
  while (kubernetes_.api().node(NodeName(fmt::format("{}-{}", group, created_[group] + 1))) !=
         nullptr) {
    ++created_[group];
  }
  Node node = next_node(group);
  const std::size_t zone = next_zone(pool.group);
  ++created_[group];
  const InstanceId id(node.name.str());
  pool.group.instances.push_back(
      {.id = id, .provider_id = node.provider_id, .has_joined = at_once && pool.knows_nodes});
  made_[id] = {node, zone};
  if (at_once) {
    node.created = timeline_.now() - 24h;
    kubernetes_.put(std::move(node));
  } else {
    boot(pool, id);
  }
}

void Cloud::boot(Pool& pool, const InstanceId& id) {
  ++measures_.bought;
  find(pool.group, id)->state = InstanceState::kCreating;
  if (pool.fault == Fault::kNoNode) return;
  timeline_.after(pool.boot_time + random_.up_to(pool.boot_spread), [this, &pool, id] {
    Instance* instance = find(pool.group, id);
    if (instance == nullptr || instance->state != InstanceState::kCreating) return;
    touch(pool.group.id);
    if (pool.fault == Fault::kFailedStart &&
        kubernetes_.api().node(NodeName(id.str())) != nullptr) {
      power_off(pool.group.id, id, InstanceState::kStopped);
      settle();
      report_(GrowthFailed{pool.group.id, no_room("no room")});
    } else if (pool.fault == Fault::kFailedInstance) {
      instance->state = InstanceState::kFailed;
      instance->failure = no_room("no room");
    } else {
      instance->state = InstanceState::kRunning;
      instance->has_joined = pool.knows_nodes;
      join(pool, id);
    }
  });
}

void Cloud::join(Pool& pool, const InstanceId& id) {
  Node node = made_.at(id).node;
  const NodeName name = node.name;
  const Resources allocatable = node.allocatable;
  const Taint startup{.key = pool.startup_taint};
  if (const Node* old = kubernetes_.api().node(name)) {
    node = *old;
  } else {
    node.created = timeline_.now();
    if (gpu_count(allocatable) > 0) node.allocatable.set(gpu_resource(allocatable), 0);
    if (!startup.key.empty()) node.taints.push_back(startup);
  }
  node.ready = !startup.key.empty();
  kubernetes_.put(std::move(node));

  const auto later = [&](Duration delay, std::function<void(Node&)> change) {
    timeline_.after(delay, [this, &pool, id, name, change = std::move(change)] {
      const Instance* instance = find(pool.group, id);
      if (instance != nullptr && instance->state == InstanceState::kRunning) {
        kubernetes_.edit(name, change);
      }
    });
  };
  later(pool.ready_time, [startup](Node& ready) {
    ready.ready = true;
    std::erase(ready.taints, startup);
  });
  later(pool.gpu_time, [allocatable](Node& ready) { ready.allocatable = allocatable; });
}

void Cloud::destroy(const GroupId& group, const InstanceId& id) {
  Pool& pool = touch(group);
  const Instance* doomed = find(pool.group, id);
  if (doomed == nullptr) return;
  if (counts(*doomed)) give_back(pool);
  std::erase_if(pool.group.instances, [&](const Instance& instance) { return instance.id == id; });
  made_.erase(id);
  timeline_.after(pool.linger, [this, id] { kubernetes_.erase_node(NodeName(id.str())); });
}

void Cloud::power_off(const GroupId& group, const InstanceId& id, InstanceState state) {
  Pool& pool = touch(group);
  Instance* instance = find(pool.group, id);
  if (instance == nullptr || !counts(*instance)) return;
  give_back(pool);
  instance->state = state;
  kubernetes_.edit(NodeName(id.str()), [](Node& node) { node.ready = false; });
  kubernetes_.kill_pods_on(NodeName(id.str()));
}

void Cloud::power_on(const GroupId& group, const InstanceId& id) {
  Pool& pool = touch(group);
  const Instance* instance = find(pool.group, id);
  if (instance == nullptr || instance->state != InstanceState::kStopped) return;
  ++pool.group.target;
  use_quota(pool, 1);
  boot(pool, id);
}

void Cloud::give_back(Pool& pool) {
  --pool.group.target;
  ++measures_.removed;
  use_quota(pool, -1);
}

void Cloud::use_quota(const Pool& user, int nodes) {
  for (const Quota& used : std::vector(user.group.quotas)) {
    for (auto& [id, pool] : pools_) {
      for (Quota& quota : pool.group.quotas) {
        if (quota.name != used.name) continue;
        quota.remaining -= nodes * used.per_node;
        touch(id);
      }
    }
  }
}

Outcome Cloud::carry_out(const GrowGroup& order) {
  Pool& pool = touch(order.group);
  const int nodes = order.to - order.from;
  if (const Result<> reached = check_reachable(pool); !reached)
    return std::unexpected(reached.error());
  if (pool.group.target != order.from) return fail(ErrorKind::kConflict, "the size has changed");
  if (pool.hidden_quota && nodes > *pool.hidden_quota) {
    pool.group.quotas = {{"family", *pool.hidden_quota, 1}};
    pool.hidden_quota.reset();
  }
  for (const Quota& quota : pool.group.quotas) {
    if (nodes * quota.per_node > quota.remaining) {
      return fail(ErrorKind::kQuota, "over the {}'s quota", quota.name);
    }
  }

  for (const InstanceId& id : order.restart) power_on(order.group, id);
  resize(order.group, order.to);
  if (pool.fault == Fault::kSoldOut) {
    timeline_.after(20s,
                    [this, order] { report_(GrowthFailed{order.group, no_room("sold out")}); });
  } else if (pool.fault == Fault::kReverted) {
    timeline_.after(10s, [this, order] { resize(order.group, order.from); });
  } else if (pool.fault == Fault::kLostReply) {
    return fail(ErrorKind::kUnavailable, "no answer");
  }
  return {};
}

Outcome Cloud::carry_out(const RemoveInstances& order) {
  const Pool& pool = touch(order.group);
  if (const Result<> reached = check_reachable(pool); !reached)
    return std::unexpected(reached.error());
  int left = pool.group.target;
  for (const InstanceId& id : order.instances) {
    const Instance* instance = find_instance(pool.group, id);
    if (instance == nullptr || !counts(*instance)) continue;
    --left;
    if (order.never_ran && instance->has_joined) {
      return fail(ErrorKind::kConflict, "{} has become a node", id);
    }
  }
  if (left < pool.group.target && left < order.floor) {
    return fail(ErrorKind::kConflict, "the group would go under its minimum");
  }
  if (pool.fault == Fault::kLateRemoval) {
    timeline_.after(1s, [this, order] { remove(order); });
    return fail(ErrorKind::kUnavailable, "no answer");
  }
  remove(order);
  return {};
}

void Cloud::remove(const RemoveInstances& order) {
  for (const InstanceId& id : order.instances) {
    if (order.stop_only) {
      power_off(order.group, id, InstanceState::kStopped);
    } else {
      destroy(order.group, id);
    }
  }
}

Outcome Cloud::carry_out(const WithdrawOrders& order) {
  const Group& group = touch(order.group).group;
  if (group.target != order.from || std::ranges::count_if(group.instances, counts) > order.to) {
    return fail(ErrorKind::kConflict, "the size has changed");
  }
  resize(order.group, order.to);
  return {};
}

void Cloud::settle() {
  if (touched_.empty()) return;
  measures_ = measures();
  measured_at_ = timeline_.now();
  measures_.count = 0;
  measures_.hourly_cost = 0;
  for (const auto& [id, pool] : pools_) {
    const int paid =
        static_cast<int>(std::ranges::count_if(pool.group.instances, [](const Instance& one) {
          return one.state == InstanceState::kCreating || one.state == InstanceState::kRunning;
        }));
    measures_.count += paid;
    measures_.hourly_cost += paid * pool.group.hourly_price.value_or(0);
  }
  measures_.peak = std::max(measures_.peak, measures_.count);
  for (const GroupId& id : std::exchange(touched_, {})) report_(pools_.at(id).group);
}

MachineMeasures Cloud::measures() const {
  const double hours = to_seconds(timeline_.now() - measured_at_) / to_seconds(1h);
  MachineMeasures now = measures_;
  now.hours += now.count * hours;
  now.cost += now.hourly_cost * hours;
  return now;
}

}  // namespace bellows::sim
