#include "model/index/claim_index.h"

#include <algorithm>

namespace bellows {

void ClaimIndex::learn(const Placement& placement) {
  if (std::exchange(known_, true)) return;
  for (const NodeId id : placement.node_ids()) {
    for (const Shape& shape : placement.pods(id)) count_pod(id, *shape, 1);
  }
}

std::span<const NodeId> ClaimIndex::users(const Placement& placement, const ScopedName& claim) {
  learn(placement);
  return value_under(users_, claim);
}

const Volume* ClaimIndex::reserved_for(const ScopedName& claim) const {
  return value_under(reservations_, claim);
}

void ClaimIndex::count_pod(NodeId id, const PodShape& shape, int delta) {
  if (!known_) return;
  for (const ClaimUse& use : shape.volumes->claims) {
    const ScopedName claim{shape.ns, use.name};
    const bool was_used = users_.contains(claim);
    list_under(users_, claim, id, delta > 0);
    if (!was_used && storage_version_) newly_used_.push_back(claim);
    if (users_.contains(claim)) continue;
    if (const auto released = reservations_.extract(claim)) reserved_.erase(released.mapped());
  }
  // Nobody is asking. Starting afresh will be no more work than catching up.
  if (newly_used_.size() > 2 * users_.size() + 1024) {
    newly_used_.clear();
    storage_version_.reset();
  }
}

void ClaimIndex::reserve_volumes(const Placement& placement, const Storage& storage) {
  learn(placement);
  if (std::exchange(storage_version_, storage.version()) != storage.version()) {
    reservations_.clear();
    reserved_.clear();
    newly_used_.assign(storage.unbound_claims().begin(), storage.unbound_claims().end());
  }
  for (const ScopedName& name : std::exchange(newly_used_, {})) {
    const std::span<const NodeId> nodes = value_under(users_, name);
    const Claim* claim = storage.claim(name);
    if (nodes.empty() || claim == nullptr || reservations_.contains(name)) continue;
    if (!storage.awaits_consumer(*claim) || !claim->selected_node.empty()) continue;
    const Volume* volume = storage.match(*claim, placement.node(nodes[0]), [&](const Volume& each) {
      return reserved_.contains(&each);
    });
    if (volume == nullptr) continue;
    reserved_.insert(reservations_[name] = volume);
  }
}

}  // namespace bellows
