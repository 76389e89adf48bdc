#pragma once

#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "model/placement.h"
#include "model/storage.h"

namespace bellows {

// Where each claim is in use, and which volumes the unbound claims of placed pods will take.
class ClaimIndex {
 public:
  // The nodes of the placed pods that use the claim.
  std::span<const NodeId> users(const Placement& placement, const ScopedName& claim);

  // Sets a volume aside for each unbound claim that has come into use, as the scheduler would
  // have. The two queries below hold from then until the next change.
  void reserve_volumes(const Placement& placement, const Storage& storage);
  const Volume* reserved_for(const ScopedName& claim) const;
  const absl::flat_hash_set<const Volume*>& reserved() const { return reserved_; }

  void count_pod(NodeId id, const PodShape& shape, int delta);

 private:
  void learn(const Placement& placement);

  bool known_ = false;
  absl::flat_hash_map<ScopedName, std::vector<NodeId>> users_;

  std::optional<std::uint64_t> storage_version_;  // That the reservations were made under.
  std::vector<ScopedName> newly_used_;
  absl::flat_hash_map<ScopedName, const Volume*> reservations_;
  absl::flat_hash_set<const Volume*> reserved_;
};

}  // namespace bellows
