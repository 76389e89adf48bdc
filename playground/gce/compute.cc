#include "playground/gce/compute.h"

#include "base/text.h"

namespace bellows::gcp {
namespace {

using emulation::Guests;

// The amounts are rough, so that no prediction of them can be exactly right.
emulation::Machine machine_of(const GroupSpec& group, const Vm& vm) {
  const MachineShape shape = shape_of(group.machine_type).value_or(MachineShape{4, 16384});
  const int memory = shape.memory_mib * 97 / 100;
  emulation::Machine machine{
      .node_name = vm.name,
      .provider_id = provider_id(group, vm),
      .labels = group.node_labels,
      .taints = group.node_taints,
      .capacity = {{"cpu", std::to_string(shape.cpus)}, {"memory", fmt::format("{}Mi", memory)}},
      .allocatable = {{"cpu", fmt::format("{}m", shape.cpus * 1000 - 80)},
                      {"memory", fmt::format("{}Mi", memory - 1124)}}};
  machine.labels.insert({{"node.kubernetes.io/instance-type", group.machine_type},
                         {"topology.kubernetes.io/zone", group.zone},
                         {"topology.kubernetes.io/region", kRegion},
                         {"topology.gke.io/zone", group.zone}});
  return machine;
}

}  // namespace

Failure stock_out() {
  return {"ZONE_RESOURCE_POOL_EXHAUSTED",
          "The zone does not have enough resources available to fulfill the request."};
}

Failure quota_exceeded() {
  return {"QUOTA_EXCEEDED", "Quota 'N2_CPUS' exceeded. Limit: 8.0 in region us-central1."};
}

std::string group_url(const GroupSpec& group) {
  return fmt::format("https://www.googleapis.com/compute/v1/projects/{}/zones/{}/instanceGroups/{}",
                     kProject, group.zone, group.name);
}

std::string provider_id(const GroupSpec& group, const Vm& vm) {
  return fmt::format("gce://{}/{}/{}", kProject, group.zone, vm.name);
}

std::optional<MachineShape> shape_of(std::string_view machine_type) {
  static const std::map<std::string_view, int> kMibPerCpu = {
      {"highcpu", 1024}, {"standard", 4096}, {"highmem", 8192}};
  if (machine_type == "e2-medium") return MachineShape{2, 4096};
  const auto parts = split(machine_type, '-');
  if (parts.size() != 3 || !kMibPerCpu.contains(parts[1]) || !parse_integer(parts[2])) return {};
  const int cpus = static_cast<int>(*parse_integer(parts[2]));
  return MachineShape{cpus, cpus * kMibPerCpu.at(parts[1])};
}

std::string GroupState::template_name() const {
  return fmt::format("{}-v{}", spec.name, template_version);
}

void Compute::add_group(GroupSpec spec) {
  GroupState& group = groups[spec.name];
  group.spec = std::move(spec);
  for (int i = 0; i < group.spec.size; ++i) {
    const std::string name = new_name(group);
    boot(group, group.vms[name] = {.name = name});
  }
}

void Compute::remove_group(const std::string& name) {
  const GroupState& group = groups.at(name);
  for (const auto& entry : group.vms) tell(&Guests::deleted, group, entry.second);
  groups.erase(name);
}

const Operation& Compute::operate(const GroupState& group, std::string type,
                                  const std::string& request_id, Effect effect) {
  const std::string name = fmt::format("operation-{}", operations.size() + 1);
  if (!request_id.empty()) {
    const auto [known, is_new] = operation_of_request_.emplace(request_id, name);
    if (!is_new) return operations.at(known->second);
  }
  Operation& operation = operations[name];
  operation = {name, std::move(type), group.spec.zone, group.spec.name};
  timeline_.after(options_.timing.schedule, [this, &operation, effect = std::move(effect)] {
    const auto found = groups.find(operation.group);
    if (found == groups.end()) {
      operation.failure = {"RESOURCE_NOT_FOUND", "The group was not found"};
    } else if (found->second.trouble.of_operations) {
      operation.failure = found->second.trouble.of_operations;
    } else {
      operation.failure = effect(found->second);
    }
    timeline_.after(options_.timing.conclude, [&operation] { operation.is_done = true; });
  });
  return operation;
}

std::optional<Failure> Compute::create(GroupState& group, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (group.vms.contains(name)) return Failure{"RESOURCE_ALREADY_EXISTS", name + " exists"};
  }
  for (const std::string& name : names) {
    ++group.spec.size;
    group.vms[name] = {.name = name};
    attempt(group, name);
  }
  return {};
}

std::optional<Failure> Compute::remove(GroupState& group, const std::vector<std::string>& names,
                                       bool skips_strangers) {
  const auto is_stranger = [&](const std::string& name) {
    return !group.vms.contains(name) || group.vms.at(name).action == "DELETING";
  };
  if (!skips_strangers && std::ranges::any_of(names, is_stranger)) {
    return Failure{"INVALID_USAGE", "An instance is not a member of the group"};
  }
  for (const std::string& name : names) {
    if (is_stranger(name)) continue;
    Vm& vm = group.vms.at(name);
    if (vm.status != "SUSPENDED") --group.spec.size;
    vm.action = "DELETING";
    later(options_.timing.remove, group, name, [this, name](GroupState& owner, Vm& doomed) {
      tell(&Guests::deleted, owner, doomed);
      owner.vms.erase(name);
    });
  }
  return {};
}

void Compute::resize(GroupState& group, int size) {
  std::vector<std::string> staying;
  for (const auto& [name, vm] : group.vms) {
    if (vm.action != "DELETING" && vm.status != "SUSPENDED") staying.push_back(name);
  }
  for (; std::ssize(staying) > size; staying.pop_back()) {
    remove(group, {staying.back()}, false);
    ++picked_victims;
  }
  for (auto count = std::ssize(staying); count < size; ++count) {
    if (!group.trouble.names_no_instances) create(group, {new_name(group)});
  }
  group.spec.size = size;
}

void Compute::attempt_again(GroupState& group) {
  for (const auto& [name, vm] : group.vms) {
    if (vm.last_error) attempt(group, name);
  }
}

void Compute::preempt(GroupState& group, const std::string& name) {
  Vm& vm = group.vms.at(name);
  tell(&Guests::deleted, group, vm);
  vm = {.name = name, .action = "RECREATING"};
  attempt(group, name);
}

std::string Compute::new_name(const GroupState& group) {
  return fmt::format("{}-a{:03x}", group.spec.name, ++names_given_);
}

void Compute::later(Duration wait, const GroupState& group, const std::string& name,
                    std::function<void(GroupState&, Vm&)> step) {
  timeline_.after(wait, [this, owner = group.spec.name, name, step = std::move(step)] {
    const auto found = groups.find(owner);
    if (found == groups.end() || !found->second.vms.contains(name)) return;
    step(found->second, found->second.vms.at(name));
  });
}

void Compute::attempt(GroupState& group, const std::string& name) {
  later(options_.timing.create, group, name, [this](GroupState& owner, Vm& vm) {
    if (!vm.action.ends_with("CREATING")) return;
    vm.last_error = owner.trouble.of_instances;
    if (!vm.last_error) boot(owner, vm);
  });
}

void Compute::boot(const GroupState& group, Vm& vm) {
  vm.action = "NONE";
  vm.status = "RUNNING";
  tell(&Guests::booted, group, vm);
}

void Compute::tell(void (Guests::*news)(const emulation::Machine&), const GroupState& group,
                   const Vm& vm) {
  if (options_.guests == nullptr || vm.status.empty()) return;
  timeline_.call_outside([guests = options_.guests, news, machine = machine_of(group.spec, vm)] {
    (guests->*news)(machine);
  });
}

}  // namespace bellows::gcp
