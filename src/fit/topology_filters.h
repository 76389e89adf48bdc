#pragma once

#include <memory>
#include <vector>

#include "fit/explanation.h"
#include "model/index/topology_index.h"

namespace bellows {

// PodTopologySpread and InterPodAffinity, for one shape, until the placement changes.
class TopologyFilters {
 public:
  TopologyFilters(Placement& placement, const PodShape& shape);

  bool pass(NodeId id, Explanation why) const {
    return passes_spread(id, why) && passes_affinity(id, why) && passes_anti_affinity(id, why);
  }

 private:
  using Tallies = std::vector<std::shared_ptr<const DomainCounts>>;

  struct Skew {
    std::shared_ptr<const DomainCounts> tally;
    int least = 0;
    int most = 0;  // Pods that a domain may already hold.
    int max_skew = 0;
  };

  bool passes_spread(NodeId id, Explanation why) const;
  bool passes_affinity(NodeId id, Explanation why) const;
  bool passes_anti_affinity(NodeId id, Explanation why) const;

  const Placement& placement_;
  std::vector<Skew> spread_;
  Tallies wanted_;
  Tallies shunned_;
  Tallies repellers_;
  bool is_first_ = false;  // Of pods that want each other, one must be allowed to start.
};

}  // namespace bellows
