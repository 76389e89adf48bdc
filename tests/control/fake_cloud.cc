#include "tests/control/fake_cloud.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "base/text.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

const Symbol kGpu("nvidia.com/gpu");
const std::map<std::string, Hold> kHolds = {{"none", Hold::kNone},
                                            {"rollout", Hold::kNoShrink},
                                            {"paused", Hold::kFrozen},
                                            {"stopped", Hold::kStopped}};

Instance* find(Group& group, const InstanceId& id) {
  const auto found = std::ranges::find(group.instances, id, &Instance::id);
  return found == group.instances.end() ? nullptr : &*found;
}

bool counts(const Instance& instance) { return instance.state < InstanceState::kDeleting; }

}  // namespace

FakeCloud::FakeCloud(Timeline& timeline, FakeCluster& cluster, std::function<void(Input)> report)
    : timeline_(timeline), cluster_(cluster), report_(std::move(report)) {}

ProviderTraits FakeCloud::traits() {
  return {.min_tag = "min", .max_tag = "max", .option_prefix = "opt/", .gpu_label = Symbol("gpu")};
}

void FakeCloud::group(Command& command) {
  const auto [entry, is_new] = pools_.try_emplace(command.subject());
  Pool& pool = entry->second;
  Group& group = pool.group;
  if (is_new) {
    group = {.id = GroupId(command.subject()), .default_bounds = {0, 10}};
    pool.real = make_node("");
    group.node_template.capacity = pool.real.capacity;
  }
  define(pool, command);
  for (const char* bound : {"min", "max"}) {
    if (std::string value; command.read(bound, value)) group.tags[bound] = value;
  }
  for (const auto& [name, value] : command.read_all("opt/")) group.tags["opt/" + name] = value;
  if (command.read("hold", group.hold_reason)) group.hold = kHolds.at(group.hold_reason);
  if (int quota = 0; command.read("quota", quota)) group.quotas = {{"family", quota, 1}};
  if (int price = 0; command.read("price", price)) group.hourly_price = price;
  command.read("hidden-quota", pool.hidden_quota);
  command.read("spot", group.is_spot);
  command.read("can-stop", group.can_stop_instances);
  command.read("stops-by-emptying", group.stops_by_emptying);
  command.read("boot-time", pool.boot_time);
  command.read("ready-time", pool.ready_time);
  command.read("gpu-time", pool.gpu_time);
  command.read("linger", pool.linger);
  command.read("remove-time", pool.remove_time);
  command.read("startup-taint", pool.startup_taint);
  command.read("fault", pool.fault);
  if (int size = 0; command.read("size", size)) resize(pool, size, is_new);
  report_(group);
}

void FakeCloud::define(Pool& pool, Command& command) {
  NodeTemplate& definition = pool.group.node_template;
  Quantity amount;
  for (const auto& [key, name] : {std::pair("cpu", "cpu"), std::pair("memory", "memory"),
                                  std::pair("gpu", "nvidia.com/gpu")}) {
    if (!command.read(key, amount)) continue;
    definition.capacity.set(Symbol(name), amount);
    pool.real.capacity = pool.real.allocatable = definition.capacity;
    definition.machine_type += fmt::format("{}{}", key, amount.milli());
  }
  if (command.read("real-memory", amount)) pool.real.allocatable.memory = amount.units();
  if (command.read("declared-memory", amount)) definition.declared.memory = amount.units();
  if (command.has("no-template")) definition.capacity = {};

  std::map<std::string, std::string> labels = command.read_all("label:");
  if (std::string zone; command.read("zone", zone)) labels[kZoneLabel.str()] = zone;
  for (const auto& [key, value] : labels) {
    definition.labels.set(Symbol(key), Symbol(value));
    pool.real.labels.set(Symbol(key), Symbol(value));
  }
  for (const auto& [key, value] : command.read_all("claimed-label:")) {
    definition.labels.set(Symbol(key), Symbol(value));
  }
  if (std::string zones; command.read("zones", zones)) {
    for (const std::string_view zone : split(zones, ',')) {
      definition.zones.push_back({{kZoneLabel.str(), zone}});
    }
  }
}

void FakeCloud::machine(Command& command) {
  const InstanceId id(command.subject());
  Pool& pool = pools_.at(command.subject().substr(0, command.subject().rfind('-')));
  if (std::string name; command.read("also-in", name)) {
    Group& other = pools_.at(name).group;
    other.instances.emplace_back(*find(pool.group, id)).state = InstanceState::kDeleting;
    report_(other);
    return;
  }
  if (command.has("deleted")) destroy(pool, id);
  if (command.has("stopped")) power_off(pool, id, InstanceState::kStopped);
  if (command.has("evicted")) power_off(pool, id, InstanceState::kEvicted);
  if (command.has("started")) {
    ++pool.group.target;
    boot(pool, id, false);
  }
  report_(pool.group);
}

void FakeCloud::resize(Pool& pool, int size, bool at_once) {
  Group& group = pool.group;
  while (group.target > size && !group.instances.empty()) {
    destroy(pool, InstanceId(group.instances.back().id));
  }
  for (; group.target < size; ++group.target) {
    if (at_once || (pool.fault != "no-instance" && pool.fault != "sold-out")) create(pool, at_once);
  }
  group.target = size;
}

void FakeCloud::create(Pool& pool, bool at_once) {
  const std::string name = fmt::format("{}-{}", pool.group.id, ++pool.created);
  pool.group.instances.push_back(
      {.id = InstanceId(name), .provider_id = ProviderId("test://" + name)});
  boot(pool, InstanceId(name), at_once);
}

void FakeCloud::boot(Pool& pool, const InstanceId& id, bool at_once) {
  Node node = make_node(id.str(), 0, 0, pool.real.labels);
  node.labels.set(Symbol("storage-node"), id);
  node.capacity = pool.real.capacity;
  node.allocatable = pool.real.allocatable;
  const std::vector<Labels>& zones = pool.group.node_template.zones;
  if (!zones.empty()) node.labels.overlay(zones[(pool.created - 1) % zones.size()]);
  if (at_once) {
    node.created = timeline_.now() - 24h;
    cluster_.put(node);
    return;
  }

  find(pool.group, id)->state = InstanceState::kCreating;
  if (pool.fault == "no-node") return;
  timeline_.after(pool.boot_time, [this, &pool, id, node]() mutable {
    Instance* instance = find(pool.group, id);
    if (instance == nullptr || instance->state != InstanceState::kCreating) return;
    if (pool.fault == "failed-start" && cluster_.has_node(id.str())) {
      power_off(pool, id, InstanceState::kStopped);
      report_(pool.group);
      report_(GrowthFailed{pool.group.id, {ErrorKind::kOutOfStock, "no room", "AllocationFailed"}});
      return;
    }
    const bool fails = pool.fault == "failed-instance";
    instance->state = fails ? InstanceState::kFailed : InstanceState::kRunning;
    if (fails) instance->failure = Error{ErrorKind::kOutOfStock, "no room", "AllocationFailed"};
    report_(pool.group);
    if (fails) return;

    node.created = timeline_.now();
    node.allocatable.set(kGpu, 0);
    const Taint startup{.key = Symbol(pool.startup_taint)};
    if (!startup.key.empty()) node.taints.push_back(startup);
    if (!cluster_.has_node(id.str())) cluster_.put(node);
    cluster_.edit(id.str(), [&](Node& booting) { booting.ready = !startup.key.empty(); });
    timeline_.after(pool.ready_time, [this, id, startup] {
      cluster_.edit(id.str(), [&](Node& ready) {
        ready.ready = true;
        std::erase(ready.taints, startup);
      });
    });
    timeline_.after(pool.gpu_time, [this, &pool, id] {
      cluster_.edit(id.str(), [&](Node& ready) { ready.allocatable = pool.real.allocatable; });
    });
  });
}

void FakeCloud::destroy(Pool& pool, const InstanceId& id) {
  const Instance* doomed = find(pool.group, id);
  if (doomed == nullptr) return;
  pool.group.target -= counts(*doomed) ? 1 : 0;
  std::erase_if(pool.group.instances, [&](const Instance& instance) { return instance.id == id; });
  timeline_.after(pool.linger, [this, id] { cluster_.erase_node(id.str()); });
}

void FakeCloud::power_off(Pool& pool, const InstanceId& id, InstanceState state) {
  Instance* instance = find(pool.group, id);
  if (instance == nullptr || !counts(*instance)) return;
  --pool.group.target;
  instance->state = state;
  cluster_.edit(id.str(), [](Node& node) { node.ready = false; });
  cluster_.kill_pods_on(id.str());
}

Outcome FakeCloud::carry_out(const GrowGroup& order) {
  Pool& pool = pools_.at(order.group.str());
  Group& group = pool.group;
  const int nodes = order.to - order.from;
  EXPECT_LT(group.hold, Hold::kFrozen) << "a held group was written to";
  if (const auto max = group.tags.find("max"); max != group.tags.end()) {
    EXPECT_LE(order.to, parse_integer(max->second).value_or(order.to));
  }
  if (pool.fault == "refused") return fail(ErrorKind::kForbidden, "writes are refused");
  if (pool.fault == "unreachable") return fail(ErrorKind::kUnavailable, "no answer");
  if (group.target != order.from) return fail(ErrorKind::kConflict, "the size has changed");
  if (pool.hidden_quota >= 0 && nodes > pool.hidden_quota) {
    group.quotas = {{"family", std::exchange(pool.hidden_quota, -1), 1}};
    report_(group);
    return fail(ErrorKind::kQuota, "over the family's quota");
  }

  for (const InstanceId& id : order.restart) {
    ++group.target;
    boot(pool, id, false);
  }
  resize(pool, order.to, false);
  for (Quota& quota : group.quotas) quota.remaining -= nodes;
  report_(group);
  if (pool.fault == "sold-out") {
    timeline_.after(20s, [this, order] {
      report_(GrowthFailed{order.group, {ErrorKind::kOutOfStock, "sold out", "AllocationFailed"}});
    });
  } else if (pool.fault == "reverted") {
    timeline_.after(10s, [this, &pool, order] {
      resize(pool, order.from, false);
      report_(pool.group);
    });
  } else if (pool.fault == "lost-reply") {
    return fail(ErrorKind::kUnavailable, "no answer");
  }
  return {};
}

Outcome FakeCloud::carry_out(const RemoveInstances& order) {
  Pool& pool = pools_.at(order.group.str());
  EXPECT_EQ(pool.group.hold, Hold::kNone) << "a held group was shrunk";
  if (pool.fault == "refused") return fail(ErrorKind::kForbidden, "writes are refused");
  if (pool.fault == "late-removal") {
    timeline_.after(1s, [this, &pool, order] { remove(pool, order); });
    return fail(ErrorKind::kUnavailable, "no answer");
  }
  remove(pool, order);
  return {};
}

void FakeCloud::remove(Pool& pool, const RemoveInstances& order) {
  for (const InstanceId& id : order.instances) {
    if (find(pool.group, id) == nullptr) continue;
    EXPECT_EQ(cluster_.workloads_on(id.str()), std::vector<std::string>()) << id.str();
    if (order.stop_only) {
      power_off(pool, id, InstanceState::kStopped);
    } else {
      destroy(pool, id);
    }
  }
  EXPECT_GE(pool.group.target, order.floor);
  report_(pool.group);
}

Outcome FakeCloud::carry_out(const WithdrawOrders& order) {
  Group& group = pools_.at(order.group.str()).group;
  EXPECT_GE(order.to, std::ranges::count_if(group.instances, counts)) << "a machine was withdrawn";
  group.target = order.to;
  report_(group);
  return {};
}

void FakeCloud::report_all() {
  for (const auto& [name, pool] : pools_) report_(pool.group);
  report_(GroupsListed{});
}

}  // namespace bellows::test
