#pragma once

#include <optional>
#include <vector>

#include "fit/explanation.h"
#include "model/placement.h"
#include "model/storage.h"

namespace bellows {

// VolumeRestrictions, NodeVolumeLimits, VolumeBinding and VolumeZone, for one shape, until the
// placement or the storage changes.
class VolumeFilters {
 public:
  VolumeFilters(const Storage& storage, Placement& placement, const PodShape& shape);

  // Why its claims keep the pod off every node, if they do.
  const std::optional<Refusal>& obstacle() const { return obstacle_; }

  bool pass(NodeId id, Explanation why) const {
    const auto is_in_reach = [&] {
      return passes_binding(placement_.node(id), why) && passes_zones(placement_.node(id), why);
    };
    // Counting attachments is dear, so it comes last unless the scheduler's first reason is wanted.
    return passes_restrictions(id, why) &&
           (why.is_wanted() ? passes_limits(id, why) && is_in_reach()
                            : is_in_reach() && passes_limits(id, why));
  }

 private:
  struct Unbound {
    const Claim* claim = nullptr;
    NodeName node;  // Where its volume is, or is going to be, made.
  };
  struct Zones {
    const Volume* volume = nullptr;
    Symbol key;
    Symbol fallback_key;
    std::vector<Symbol> values;
  };

  std::optional<Refusal> add(const ClaimUse& use);
  void add_unbound(const Claim& claim);
  void add_zones(const Volume& volume);

  bool passes_restrictions(NodeId id, Explanation why) const;
  bool passes_limits(NodeId id, Explanation why) const;
  bool passes_binding(const Node& node, Explanation why) const;
  bool can_provision(const Claim& claim, const Node& node, Explanation why) const;
  bool passes_zones(const Node& node, Explanation why) const;

  const Storage& storage_;
  Placement& placement_;
  const PodShape& shape_;

  std::optional<Refusal> obstacle_;
  const Claim* held_elsewhere_ = nullptr;
  std::vector<DriverVolume> to_attach_;
  std::vector<const Volume*> bound_;
  std::vector<Unbound> unbound_;  // Smallest first.
  std::vector<Zones> zones_;
};

}  // namespace bellows
