#pragma once

#include <optional>

#include "base/time.h"
#include "model/cluster.h"

namespace bellows {

struct UtilizationRules {
  bool ignore_daemons = false;
  bool ignore_mirrors = false;
  Symbol gpu_label;
};

struct Utilization {
  double share = 0;
  bool of_gpus = false;
};

// The share of a node that its pods request: of its GPUs if it has any, else of its CPU or its
// memory, whichever is more. None if the node does not say what it has.
std::optional<Utilization> measure_utilization(const Cluster& cluster, NodeId id,
                                               const UtilizationRules& rules, Instant now);

}  // namespace bellows
