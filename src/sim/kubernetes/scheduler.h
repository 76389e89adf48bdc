#pragma once

#include <map>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/cluster.h"
#include "sim/random.h"

namespace bellows::sim {

// Chooses nodes as kube-scheduler's default profile does: the filters, over a share of the nodes
// in a large cluster, and then the scores of TaintToleration, LeastAllocated, BalancedAllocation
// and the default topology spread. Preferred affinity and image locality are not in the model.
class Scheduler {
 public:
  struct Preemption {
    NodeName node;
    std::vector<Uid> victims;
  };

  // Without a source of randomness, ties go to the first name.
  Scheduler(Cluster& cluster, std::optional<Random> ties) : cluster_(cluster), ties_(ties) {}

  // The cluster already has the node, and has or still has the bound pod.
  void note(NodeId id);
  void count(const Pod& pod, int delta);

  std::optional<NodeId> choose(const Pod& pod);

  // Where the least is lost to make room for a pod that fits nowhere.
  std::optional<Preemption> preempt(const Pod& pod);

 private:
  struct Host {
    std::size_t zone = 0;  // 0 for none.
    std::int64_t cpu = 0;
    std::int64_t memory = 0;
    int without_cpu = 0;  // Pods that request none, which LeastAllocated charges a default.
    int without_memory = 0;
    bool has_soft_taints = false;
  };

  std::vector<NodeId> feasible(const Shape& shape);
  int score_resources(const Resources& requests, NodeId id) const;
  std::vector<int> score_taints(const Pod& pod, const std::vector<NodeId>& nodes) const;
  std::vector<int> score_spread(const Pod& pod, const std::vector<NodeId>& nodes) const;
  std::optional<std::vector<const Pod*>> victims_on(NodeId id, const Pod& pod);

  Cluster& cluster_;
  std::optional<Random> ties_;
  std::vector<Host> hosts_;
  std::map<Symbol, std::size_t> zones_{{Symbol(), 0}};
  absl::flat_hash_map<ScopedName, absl::flat_hash_map<NodeId, int>> replicas_;  // By owner.
  std::map<std::int32_t, int> priorities_;                                      // Of bound pods.
  NodeId next_start_{};
};

}  // namespace bellows::sim
