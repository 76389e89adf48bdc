#pragma once

#include <limits>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/change.h"
#include "model/placement.h"

namespace bellows {

// The cluster as its API server last described it, kept current one change at a time.
// Pointers and spans that it returns last until the next change. Every order is deterministic.
class Cluster {
 public:
  // Pods with a priority under the cutoff take no room.
  explicit Cluster(std::int32_t expendable_cutoff = std::numeric_limits<std::int32_t>::min());

  // Returns whether anything differs. Changes come in any order: a pod may precede its node.
  // No trial may be open.
  bool apply(Change change);

  // Holds bound pods, and unbound ones on the node that they are nominated for.
  Placement& placement();
  const Placement& placement() const;

  // These speak of real nodes and pods only, whatever a trial has added or moved.
  std::optional<NodeId> find_node(const NodeName& name) const;
  std::optional<NodeId> find_node(const ProviderId& id) const;  // The newest, if several.
  std::optional<NodeId> find_node(Uid uid) const;
  const Pod* find_pod(Uid uid) const;
  std::span<const Pod* const> pods_on(NodeId id) const;  // Bound or nominated, expendable too.
  std::vector<const Pod*> unbound_pods() const;          // Oldest first, without terminating ones.
  std::size_t pod_count() const;
  bool is_expendable(const PodTraits& traits) const;

  // By CSI driver: what the node's CSINode says or, without one, the node itself.
  const std::map<Symbol, int>& attach_limits(NodeId id) const;

  const Workload* find_owner(const Pod& pod) const;
  std::vector<const Workload*> daemon_sets() const;

  // Workloads that have fewer pods than they want, each with how many it lacks.
  std::vector<std::pair<const Workload*, int>> short_workloads() const;

  std::vector<const Budget*> budgets_of(const PodShape& shape) const;
};

}  // namespace bellows
