#include "cloud/clusterapi/roster.h"

#include <algorithm>

namespace bellows::clusterapi {
namespace {

bool is_among(const std::vector<InstanceId>& named, const Symbol& id) {
  return std::ranges::any_of(named, [&](const Symbol& each) { return each == id; });
}

// A pool's member goes by its provider ID until its Machine shows.
bool is_named(const std::vector<InstanceId>& named, const Machine& machine) {
  return is_among(named, machine.instance.id) || is_among(named, machine.instance.provider_id);
}

// These give a pool Machines, but pass only its replicas on to the cloud.
bool ignores_marks(const InfrastructureKind& kind) {
  return kind.name == "AWSMachinePool" || kind.name == "OCIMachinePool" ||
         kind.name == "OCIManagedMachinePool" || kind.name == "OCIVirtualMachinePool";
}

std::string why_rolling_out(const std::vector<const Scalable*>& sets) {
  for (const Scalable* set : sets) {
    if (!set->revision)
      return fmt::format("MachineSet {} has an unreadable revision", set->ref.name);
  }
  const auto newest = std::ranges::max_element(sets, {}, &Scalable::revision);
  for (const Scalable* set : sets) {
    if (set != *newest && (set->replicas > 0 || set->machine_count > 0)) {
      return fmt::format("it is rolling out: the older MachineSet {} still has Machines",
                         set->ref.name);
    }
  }
  return "";
}

}  // namespace

Roster::Roster(const Inventory& inventory, const Scalable& of)
    : group(of), replicas(std::max(0, of.replicas.value_or(0))), inventory_(inventory) {
  const std::vector<const Machine*> machines = inventory.machines_of(group.id);
  auto surplus =
      std::ssize(machines) - std::ranges::count_if(machines, &Machine::is_deleting) - replicas;
  // In a rollout the surplus is surge, and says nothing of who is to go.
  if (surplus > 0 && !why_rolling_out(inventory.sets_of(group.id)).empty()) surplus = 0;
  for (const Machine* machine : machines) {
    if (machine->is_deleting()) {
      deleting.push_back(machine);
    } else if (machine->mark != Mark::kNone && std::ssize(condemned) < surplus) {
      condemned.push_back(machine);
    } else {
      staying.push_back(machine);
    }
  }

  if (group.provider_ids.empty()) return;
  absl::flat_hash_set<ProviderId> known;
  for (const Machine* machine : machines) known.insert(machine->instance.provider_id);
  for (const ProviderId& id : group.provider_ids) {
    // The list and the Machines change apart, so one member may show in both under two names.
    if (!machines.empty() && present() >= replicas) break;
    if (!id.empty() && known.insert(id).second) without_machine.push_back(id);
  }
}

std::vector<Instance> Roster::instances() const {
  std::vector<Instance> all;
  all.reserve(present() + condemned.size() + deleting.size());
  for (const Machine* machine : staying) all.push_back(machine->instance);
  for (const auto* leaving : {&condemned, &deleting}) {
    for (const Machine* machine : *leaving) {
      Instance& instance = all.emplace_back(machine->instance);
      instance.state = InstanceState::kDeleting;
      instance.failure.reset();
    }
  }
  for (const ProviderId& id : without_machine) {
    all.push_back({.id = InstanceId(id.str()), .provider_id = id});
  }
  std::ranges::sort(all, {}, [](const Instance& each) -> const Symbol& { return each.id; });
  return all;
}

std::vector<const Machine*> Roster::stray_marks() const {
  std::vector<const Machine*> strays;
  std::ranges::copy_if(staying, std::back_inserter(strays),
                       [](const Machine* machine) { return machine->mark == Mark::kOurs; });
  return strays;
}

std::string Roster::why_frozen() const {
  return inventory_.is_cluster_paused(group) ? fmt::format("Cluster {} is paused", group.cluster)
                                             : group.why_frozen;
}

std::string Roster::why_no_shrink() const {
  if (!without_machine.empty() && staying.empty()) {
    return "this MachinePool has no Machines, so the cloud and not the autoscaler would choose "
           "which node goes";
  }
  if (!staying.empty() && ignores_marks(group.infrastructure_kind)) {
    return fmt::format(
        "{} ignores the delete-machine annotation, so the cloud and not the autoscaler would "
        "choose which node goes",
        group.infrastructure_kind.name);
  }
  std::string why = why_rolling_out(inventory_.sets_of(group.id));
  return why.empty() && group.is_rolling_out ? "it is rolling out" : why;
}

std::string Roster::why_no_removal(const std::vector<InstanceId>& named) const {
  if (std::string why = why_no_shrink(); !why.empty()) return why;
  for (const Machine* machine : staying) {
    if (machine->mark == Mark::kForeign && !is_named(named, *machine)) {
      return fmt::format(
          "someone else put the delete-machine annotation on Machine {}, so Cluster API could "
          "delete it in place of a drained one; delete that Machine or remove the annotation",
          machine->instance.id);
    }
  }
  // Said ahead of time, so that no node is drained for a removal that would be refused.
  const auto replaced = std::ranges::find(deleting, Mark::kNone, &Machine::mark);
  if (present() < replicas && replaced != deleting.end()) {
    return fmt::format("Machine {} is being replaced", (*replaced)->instance.id);
  }
  return "";
}

Result<RemovalStep> next_step(const Roster& roster, const RemoveInstances& order) {
  RemovalStep step{.replicas = roster.replicas};
  int leaving = 0;
  for (const Machine* machine : roster.staying) {
    if (!is_named(order.instances, *machine)) {
      if (machine->mark == Mark::kOurs) step.to_unmark.push_back(machine);
      continue;
    }
    if (order.never_ran && machine->instance.has_joined) {
      return fail(ErrorKind::kConflict, "Machine {} has become a node", machine->instance.id);
    }
    if (machine->mark == Mark::kNone) step.to_mark.push_back(machine);
    ++leaving;
  }
  for (const ProviderId& id : roster.without_machine) {
    if (is_among(order.instances, id)) {
      return fail(ErrorKind::kConflict, "{} has no Machine, so it cannot be removed by name", id);
    }
  }
  if (leaving == 0) return RemovalStep{.replicas = roster.replicas, .is_done = true};

  for (const std::string& why : {roster.why_frozen(), roster.why_no_removal(order.instances)}) {
    if (!why.empty()) return fail(ErrorKind::kConflict, "{}", why);
  }
  const int present = roster.present();
  if (present < roster.replicas) {
    return fail(ErrorKind::kConflict,
                "it has {} of its {} Machines, so fewer replicas would cancel a new one and leave "
                "the drained one running",
                present, roster.replicas);
  }
  // If someone else has already lowered the replicas, the marks only steer that shrink.
  step.replicas = std::min(roster.replicas, present - leaving);
  if (step.replicas < roster.replicas && step.replicas < order.floor) {
    return fail(ErrorKind::kConflict, "{} replicas would be under the minimum of {}", step.replicas,
                order.floor);
  }
  return step;
}

}  // namespace bellows::clusterapi
