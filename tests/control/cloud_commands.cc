#include "base/text.h"
#include "tests/control/scenario.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

using sim::Pool;

const std::map<std::string, Hold> kHolds = {{"none", Hold::kNone},
                                            {"rollout", Hold::kNoShrink},
                                            {"paused", Hold::kFrozen},
                                            {"stopped", Hold::kStopped}};

const std::map<std::string, Pool::Fault> kFaults = {
    {"none", Pool::Fault::kNone},
    {"refused", Pool::Fault::kRefused},
    {"unreachable", Pool::Fault::kUnreachable},
    {"lost-reply", Pool::Fault::kLostReply},
    {"late-removal", Pool::Fault::kLateRemoval},
    {"reverted", Pool::Fault::kReverted},
    {"sold-out", Pool::Fault::kSoldOut},
    {"no-instance", Pool::Fault::kNoInstance},
    {"no-node", Pool::Fault::kNoNode},
    {"failed-instance", Pool::Fault::kFailedInstance},
    {"failed-start", Pool::Fault::kFailedStart}};

Pool plain_pool(const GroupId& id) {
  const Node node = make_node("", 4000, 16 * kGiB, {{"storage-node", "$name"}});
  return {
      .group = {.id = id, .node_template = {.capacity = node.capacity}, .default_bounds = {0, 10}},
      .real = node};
}

void define(Pool& pool, Command& command) {
  NodeTemplate& definition = pool.group.node_template;
  Quantity amount;
  for (const auto& [key, name] : {std::pair("cpu", "cpu"), std::pair("memory", "memory"),
                                  std::pair("gpu", "nvidia.com/gpu")}) {
    if (!command.read(key, amount)) continue;
    definition.capacity.set(Symbol(name), amount);
    pool.real->capacity = pool.real->allocatable = definition.capacity;
    definition.machine_type += fmt::format("{}{}", key, amount.milli());
  }
  if (command.read("real-memory", amount)) pool.real->allocatable.memory = amount.units();
  if (command.read("declared-memory", amount)) definition.declared.memory = amount.units();
  if (command.has("no-template")) definition.capacity = {};

  std::map<std::string, std::string> labels = command.read_all("label:");
  if (std::string zone; command.read("zone", zone)) {
    labels[kZoneLabel.str()] = zone;
    pool.group.sure_labels.set(kZoneLabel, Symbol(zone));
  }
  for (const auto& [key, value] : labels) {
    definition.labels.set(Symbol(key), Symbol(value));
    pool.real->labels.set(Symbol(key), Symbol(value));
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

void change(Pool& pool, Command& command) {
  Group& group = pool.group;
  define(pool, command);
  for (const char* bound : {"min", "max"}) {
    if (std::string value; command.read(bound, value)) group.tags[bound] = value;
  }
  for (const auto& [name, value] : command.read_all("opt/")) group.tags["opt/" + name] = value;
  if (command.read("hold", group.hold_reason)) group.hold = kHolds.at(group.hold_reason);
  if (int quota = 0; command.read("quota", quota)) group.quotas = {{"family", quota, 1}};
  if (Quantity price; command.read("price", price)) {
    group.hourly_price = static_cast<double>(price.milli()) / 1000;
  }
  if (int quota = 0; command.read("hidden-quota", quota)) pool.hidden_quota = quota;
  command.read("spot", group.is_spot);
  command.read("burstable", group.is_burstable);
  command.read("all-or-nothing", group.is_all_or_nothing);
  command.read("can-stop", group.can_stop_instances);
  command.read("stops-by-emptying", group.stops_by_emptying);
  command.read("boot-time", pool.boot_time);
  command.read("ready-time", pool.ready_time);
  command.read("gpu-time", pool.gpu_time);
  command.read("linger", pool.linger);
  command.read("remove-time", pool.remove_time);
  if (std::string key; command.read("startup-taint", key)) pool.startup_taint = Symbol(key);
  if (std::string fault; command.read("fault", fault)) pool.fault = kFaults.at(fault);
}

}  // namespace

void Scenario::group(Command& command) {
  const GroupId id(command.subject());
  if (groups_.insert(id).second) {
    Pool pool = plain_pool(id);
    change(pool, command);
    command.read("size", pool.group.target);
    sim_.cloud.add(std::move(pool));
    return;
  }
  sim_.cloud.edit(id, [&](Pool& pool) { change(pool, command); });
  if (int size = 0; command.read("size", size)) sim_.cloud.resize(id, size);
}

void Scenario::machine(Command& command) {
  const InstanceId id(command.subject());
  const GroupId group(command.subject().substr(0, command.subject().rfind('-')));
  sim::Cloud& cloud = sim_.cloud;
  if (std::string other; command.read("also-in", other)) {
    cloud.edit(GroupId(other), [&](Pool& pool) {
      pool.group.instances.push_back(*sim::find_instance(cloud.pool(group).group, id));
      pool.group.instances.back().state = InstanceState::kDeleting;
    });
  }
  if (command.has("deleted")) cloud.destroy(group, id);
  if (command.has("stopped")) cloud.power_off(group, id, InstanceState::kStopped);
  if (command.has("evicted")) cloud.power_off(group, id, InstanceState::kEvicted);
  if (command.has("started")) cloud.power_on(group, id);
}

}  // namespace bellows::test
