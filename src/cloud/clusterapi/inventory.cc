#include "cloud/clusterapi/inventory.h"

#include <algorithm>

namespace bellows::clusterapi {
namespace {

constexpr std::size_t kDeletionsRemembered = 10'000;

}  // namespace

void Inventory::put(Scalable scalable) {
  if (scalable.id.empty() || deleted_.contains(scalable.ref.uid)) return;
  const GroupId id = scalable.id;
  Scalable& known = scalables_[id];
  if (scalable.version < known.version) return;
  if (known.deployment != scalable.deployment) {
    touched_(id);
    if (!known.deployment.empty()) touched_(known.deployment);
  }
  known = std::move(scalable);
  touch(id);
}

void Inventory::put(Machine machine) {
  if (deleted_.contains(machine.uid)) return;
  if (const auto owner = owners_.find(machine.uid); owner != owners_.end()) {
    if (machine.version <= broods_[owner->second].machines[machine.uid].version) return;
    if (owner->second != machine.owner) drop_machine(machine.uid);
  }
  if (machine.owner.empty()) return;
  Brood& brood = broods_[machine.owner];
  if (machine.version <= brood.listed) return;
  owners_[machine.uid] = machine.owner;
  Machine& known = brood.machines[machine.uid];
  // Most updates are of conditions that nothing here reads.
  if (known.instance != machine.instance || known.mark != machine.mark) touch(machine.owner);
  known = std::move(machine);
}

void Inventory::put_all(const GroupId& group, std::vector<Machine> machines, Version listed) {
  absl::flat_hash_set<Uid> present;
  for (Machine& machine : machines) {
    present.insert(machine.uid);
    put(std::move(machine));
  }
  for (const Machine* machine : machines_of(group)) {
    // Erasing from a flat map moves no other entry.
    if (machine->version <= listed && !present.contains(machine->uid)) drop_machine(machine->uid);
  }
  for (const GroupId& owner : owners_in(group)) {
    broods_[owner].listed = std::max(broods_[owner].listed, listed);
  }
}

void Inventory::put(ClusterObject cluster) {
  if (deleted_.contains(cluster.ref.uid)) return;
  ClusterObject& known = clusters_[{cluster.ref.ns, cluster.ref.name}];
  if (cluster.version < known.version) return;
  if (known.is_paused != cluster.is_paused) {
    touch_if([&](const Scalable& group) { return group.cluster == cluster.ref.name; });
  }
  known = std::move(cluster);
}

void Inventory::erase(Uid uid) {
  if (deleted_.insert(uid).second) deletion_order_.push_back(uid);
  if (deletion_order_.size() > kDeletionsRemembered) {
    deleted_.erase(deletion_order_.front());
    deletion_order_.pop_front();
  }
  if (owners_.contains(uid)) return drop_machine(uid);

  const auto is_it = [&](const auto& entry) { return entry.second.ref.uid == uid; };
  if (const auto found = std::ranges::find_if(scalables_, is_it); found != scalables_.end()) {
    touch(found->first);
    if (broods_[found->first].machines.empty()) broods_.erase(found->first);
    scalables_.erase(found);
  } else if (std::erase_if(clusters_, is_it) > 0) {
    touch_if([](const Scalable&) { return true; });
  }
}

void Inventory::clear() {
  touch_if([](const Scalable&) { return true; });
  *this = Inventory(touched_);
}

void Inventory::put(const InfrastructureKind& kind, Infrastructure infrastructure) {
  Infrastructure& known = infrastructure_[kind][{infrastructure.ref.ns, infrastructure.ref.name}];
  if (known == infrastructure) return;
  known = std::move(infrastructure);
  touch_if([&](const Scalable& group) { return group.infrastructure_name == known.ref.name; });
}

void Inventory::erase(const InfrastructureKind& kind, Uid uid) {
  std::erase_if(infrastructure_[kind],
                [&](const auto& entry) { return entry.second.ref.uid == uid; });
  touch_if([&](const Scalable& group) { return group.infrastructure_kind == kind; });
}

const Scalable* Inventory::find_group(const GroupId& id) const {
  const auto found = scalables_.find(id);
  return found == scalables_.end() || !found->second.deployment.empty() ? nullptr : &found->second;
}

std::vector<const Scalable*> Inventory::sets_of(const GroupId& deployment) const {
  std::vector<const Scalable*> sets;
  for (const auto& [id, scalable] : scalables_) {
    if (scalable.deployment == deployment) sets.push_back(&scalable);
  }
  return sets;
}

std::vector<const Machine*> Inventory::machines_of(const GroupId& group) const {
  std::vector<const Machine*> machines;
  for (const GroupId& owner : owners_in(group)) {
    const auto brood = broods_.find(owner);
    if (brood == broods_.end()) continue;
    for (const auto& [uid, machine] : brood->second.machines) machines.push_back(&machine);
  }
  std::ranges::sort(machines, {},
                    [](const Machine* machine) -> const Symbol& { return machine->instance.id; });
  return machines;
}

bool Inventory::is_cluster_paused(const Scalable& group) const {
  const auto found = clusters_.find({group.ref.ns, group.cluster.str()});
  return found != clusters_.end() && found->second.is_paused;
}

const Infrastructure* Inventory::infrastructure_of(const Scalable& group) const {
  const auto kind = infrastructure_.find(group.infrastructure_kind);
  if (kind == infrastructure_.end()) return nullptr;
  const auto found = kind->second.find({group.ref.ns, group.infrastructure_name});
  return found == kind->second.end() ? nullptr : &found->second;
}

std::vector<GroupId> Inventory::owners_in(const GroupId& group) const {
  std::vector<GroupId> owners{group};
  for (const Scalable* set : sets_of(group)) owners.push_back(set->id);
  return owners;
}

void Inventory::drop_machine(Uid uid) {
  const GroupId owner = owners_.extract(uid).mapped();
  auto& machines = broods_[owner].machines;
  machines.erase(uid);
  if (machines.empty() && !scalables_.contains(owner)) broods_.erase(owner);
  touch(owner);
}

void Inventory::touch(const GroupId& owner) {
  const auto found = scalables_.find(owner);
  if (found == scalables_.end()) return;
  touched_(found->second.deployment.empty() ? owner : found->second.deployment);
}

void Inventory::touch_if(const std::function<bool(const Scalable&)>& is_affected) {
  for (const auto& [id, scalable] : scalables_) {
    if (scalable.deployment.empty() && is_affected(scalable)) touched_(id);
  }
}

}  // namespace bellows::clusterapi
