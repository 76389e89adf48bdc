#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "cloud/clusterapi/objects.h"

namespace bellows::clusterapi {

// The newest known state of each object. Watches and direct reads both feed it, in any order:
// an older state never replaces a newer one. Pointers last until the next change.
class Inventory {
 public:
  // Told of each group that may have changed.
  explicit Inventory(std::function<void(const GroupId&)> touched) : touched_(std::move(touched)) {}

  void put(Scalable scalable);
  void put(Machine machine);
  void put(ClusterObject cluster);
  void erase(Uid uid);
  void clear();

  // As of the given version of a list, these are all of the group's Machines.
  void put_all(const GroupId& group, std::vector<Machine> machines, Version listed);

  void put(const InfrastructureKind& kind, Infrastructure infrastructure);
  void erase(const InfrastructureKind& kind, Uid uid);

  const std::map<GroupId, Scalable>& scalables() const { return scalables_; }
  const Scalable* find_group(const GroupId& id) const;  // Not a MachineDeployment's MachineSet.
  std::vector<const Scalable*> sets_of(const GroupId& deployment) const;
  std::vector<const Machine*> machines_of(const GroupId& group) const;  // By name.
  bool is_cluster_paused(const Scalable& group) const;
  const Infrastructure* infrastructure_of(const Scalable& group) const;

 private:
  using Place = std::pair<Symbol, std::string>;  // Namespace and name.

  struct Brood {
    absl::flat_hash_map<Uid, Machine> machines;
    Version listed = 0;  // A Machine that is missing here did not exist at this version.
  };

  std::vector<GroupId> owners_in(const GroupId& group) const;
  void drop_machine(Uid uid);
  void touch(const GroupId& owner);
  void touch_if(const std::function<bool(const Scalable&)>& is_affected);

  std::function<void(const GroupId&)> touched_;
  std::map<GroupId, Scalable> scalables_;
  absl::flat_hash_map<GroupId, Brood> broods_;  // By owner.
  absl::flat_hash_map<Uid, GroupId> owners_;    // By Machine.
  std::map<Place, ClusterObject> clusters_;
  std::map<InfrastructureKind, std::map<Place, Infrastructure>> infrastructure_;

  // The latest deletions, so that a reply that was already on its way revives nothing.
  absl::flat_hash_set<Uid> deleted_;
  std::deque<Uid> deletion_order_;
};

}  // namespace bellows::clusterapi
