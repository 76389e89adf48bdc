#pragma once

#include <limits>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "model/change.h"
#include "model/placement.h"
#include "model/storage.h"
#include "model/workloads.h"

namespace bellows {

// The cluster as its API server last described it, kept current one change at a time.
// Pointers and spans that it returns last until the next change. Every order is deterministic.
class Cluster {
 public:
  // Pods with a priority under the cutoff take no room.
  explicit Cluster(std::int32_t expendable_cutoff = std::numeric_limits<std::int32_t>::min());
  Cluster(Cluster&&) = default;
  Cluster& operator=(Cluster&&) = default;

  // Returns whether anything differs. Changes come in any order: a pod may precede its node.
  // No trial may be open.
  bool apply(Change change);

  // Holds bound pods, and unbound ones on the node that they are nominated for.
  Placement& placement() { return placement_; }
  const Placement& placement() const { return placement_; }
  const Storage& storage() const { return storage_; }

  // These speak of real nodes and pods only, whatever a trial has added or moved.
  std::optional<NodeId> find_node(const NodeName& name) const;
  std::optional<NodeId> find_node(const ProviderId& id) const;  // The newest, if several.
  std::optional<NodeId> find_node(Uid uid) const;
  std::shared_ptr<const Node> shared_node(NodeId id) const { return nodes_[index_of(id)]; }
  const Pod* find_pod(Uid uid) const;
  std::span<const Pod* const> pods_on(NodeId id) const;  // Bound or nominated, expendable too.
  std::size_t pod_count() const { return pods_.size(); }
  bool is_expendable(const PodTraits& traits) const;

  // Oldest first, with nominated ones and without terminating ones.
  std::vector<const Pod*> unbound_pods() const { return {unbound_.begin(), unbound_.end()}; }

  // By CSI driver: what the node's CSINode says or, without one, the node itself.
  const std::map<Symbol, int>& attach_limits(NodeId id) const;

  const Workload* find_owner(const Pod& pod) const { return workloads_.owner_of(pod); }
  std::vector<const Workload*> daemon_sets() const { return workloads_.daemon_sets(); }

  // Workloads that have fewer pods than they want, each with how many it lacks.
  std::vector<std::pair<const Workload*, int>> short_workloads() const {
    return workloads_.short_of_pods();
  }

  std::vector<const Budget*> budgets_of(const PodShape& shape) const;

 private:
  // Lets the table of pods hold a pointer for each and nothing more.
  struct ByUid {
    using is_transparent = void;

    static Uid uid(Uid uid) { return uid; }
    static Uid uid(const std::unique_ptr<Pod>& pod) { return pod->ref.uid; }
    std::size_t operator()(const auto& key) const { return absl::Hash<Uid>()(uid(key)); }
    bool operator()(const auto& a, const auto& b) const { return uid(a) == uid(b); }
  };
  struct Older {
    bool operator()(const Pod* a, const Pod* b) const;
  };

  bool put(Pod pod);
  bool put(Node node);
  bool erase(const Gone& gone);
  void remove_node(NodeId id);
  const Node& real_node(NodeId id) const { return *nodes_[index_of(id)]; }

  void index(const Pod& pod, bool present);
  void index(NodeId id, bool present);
  void index(const Budget& budget, bool present);
  void index(const Namespace& ns, bool present);
  auto indexer() {
    return [this](const auto& object, bool present) { index(object, present); };
  }

  std::int32_t expendable_cutoff_;
  Placement placement_;
  Storage storage_;
  Workloads workloads_;

  absl::flat_hash_set<std::unique_ptr<Pod>, ByUid, ByUid> pods_;
  absl::flat_hash_map<NodeName, std::vector<const Pod*>> pods_by_node_;
  std::set<const Pod*, Older> unbound_;

  std::vector<std::shared_ptr<const Node>> nodes_;  // By ID, and untouched by trials.
  absl::flat_hash_map<NodeName, NodeId> nodes_by_name_;
  absl::flat_hash_map<Uid, NodeId> nodes_by_uid_;
  absl::flat_hash_map<ProviderId, std::vector<NodeId>> nodes_by_provider_id_;

  Catalog<Namespace> namespaces_;
  Catalog<Budget> budgets_;
  SelectorIndex<Budget> budgets_by_selector_;
};

}  // namespace bellows
