#pragma once

#include <map>
#include <memory>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/index/cache.h"
#include "model/index/label_index.h"
#include "model/index/selector_index.h"
#include "model/placement.h"

namespace bellows {

// The interned value of a topology label, or null for a node that is in no domain.
using Domain = const std::string*;

// How nodes divide into domains.
struct Topology {
  // Which nodes take part: those with all the keys that pass the chosen parts of the rules.
  struct Scope {
    Symbol key;
    std::vector<Symbol> other_keys;
    Interned<NodeRules> rules;
    bool by_affinity = false;
    bool by_taints = false;

    BELLOWS_VALUE(Scope, key, other_keys, rules, by_affinity, by_taints)
  };

  Scope scope;
  std::vector<Domain> domain_of;  // By node.
  absl::flat_hash_map<Domain, int> node_counts;

  void add_node(NodeId id, const Node& node);
  void remove_node(NodeId id);
};

// How many pods of some kind each domain holds.
class DomainCounts {
 public:
  // Pods that match all the queries.
  struct Subject {
    std::vector<Interned<PodQuery>> queries;
    Topology::Scope scope;
    bool for_spread = false;  // Leaves out terminating pods, and keeps track of the least.

    BELLOWS_VALUE(Subject, queries, scope, for_spread)
  };

  DomainCounts(Subject subject, std::shared_ptr<const Topology> topology)
      : subject_(std::move(subject)), topology_(std::move(topology)) {}

  const Subject& subject() const { return subject_; }
  const Symbol& key() const { return subject_.scope.key; }
  Domain domain(NodeId id) const { return topology_->domain_of[index_of(id)]; }
  int domain_count() const { return static_cast<int>(topology_->node_counts.size()); }
  bool empty() const { return pods_.empty(); }
  int pods_in(Domain domain) const;
  int least() const;

 private:
  friend class TopologyIndex;

  // Const, as the index that finds tallies hands them out so.
  void count(NodeId id, int delta) const;

  Subject subject_;
  std::shared_ptr<const Topology> topology_;
  mutable absl::flat_hash_map<Domain, int> pods_;  // No zeros.
  mutable std::map<int, int> domains_by_pods_;
};

// The counts that affinity and spread need. Each is made when first asked for and then kept
// current: a pod that comes or goes touches only the tallies that may count it.
class TopologyIndex {
 public:
  std::shared_ptr<const DomainCounts> tally(const Placement& placement,
                                            const DomainCounts::Subject& subject);

  // For each anti-affinity term of placed pods that matches the shape, where those pods are.
  std::vector<std::shared_ptr<const DomainCounts>> repellers(const Placement& placement,
                                                             const PodShape& shape);

  // A node comes before its pods and goes after them.
  void add_node(NodeId id, const Node& node);
  void remove_node(NodeId id);
  void count_pod(const Placement& placement, NodeId id, const PodShape& shape, int delta);
  void namespaces_changed();
  void sweep();

 private:
  std::shared_ptr<const Topology> topology(const Placement& placement,
                                           const Topology::Scope& scope);
  void count_repeller(const Placement& placement, NodeId id, const PodShape& shape, int delta);

  Cache<Topology::Scope, Topology> topologies_{64};
  Cache<DomainCounts::Subject, DomainCounts> tallies_{4096};
  SelectorIndex<DomainCounts> tallies_by_selector_;
  LabelIndex labels_;

  bool repellers_known_ = false;
  absl::flat_hash_map<AffinityTerm, std::shared_ptr<DomainCounts>> repellers_;
  SelectorIndex<DomainCounts> repellers_by_selector_;
};

}  // namespace bellows
