#pragma once

#include <set>
#include <vector>

#include "model/identity.h"

namespace bellows {

// What consolidation means to do, which the removal of underused nodes must not spoil.
struct Intentions {
  std::set<NodeName> leaving;    // They go before others, and take no pods.
  std::set<NodeName> reserved;   // They are not removed for being underused.
  std::vector<NodeName> moving;  // Their move has begun, so room is held for their pods.

  bool operator==(const Intentions&) const = default;
};

}  // namespace bellows
