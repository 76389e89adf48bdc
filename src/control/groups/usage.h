#pragma once

#include "control/groups/tracked_group.h"
#include "model/cluster.h"

namespace bellows {

// How many nodes' worth of the group its pods take up. Room counts as free only where a pod of
// their mean size fits it, since slivers on many nodes are no headroom.
double nodes_filled(const TrackedGroup& group, const Cluster& cluster);

struct Spending {
  Price cost;   // Of the machines that run or are on their way.
  Price waste;  // The part of it that no pod requests.
};
Spending spending_of(const TrackedGroup& group, const Placement& placement);

}  // namespace bellows
