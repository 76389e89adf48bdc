#pragma once

#include <map>
#include <set>
#include <vector>

#include "model/identity.h"

namespace bellows {

// What consolidation means to do, which the removal of underused nodes must not spoil.
struct Intentions {
  std::map<NodeName, int> leaving;  // They go first, in this order, and take no pods.
  std::set<NodeName> reserved;      // They are not removed for being underused.
  std::vector<NodeName> moving;     // Their move has begun, so room is held for their pods.

  // Lower for the nodes that should go sooner.
  int turn_of(const NodeName& node) const {
    const auto found = leaving.find(node);
    return found != leaving.end() ? found->second : static_cast<int>(leaving.size());
  }

  bool operator==(const Intentions&) const = default;
};

}  // namespace bellows
