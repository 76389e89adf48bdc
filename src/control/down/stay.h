#pragma once

#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "control/status.h"
#include "plan/drain_rules.h"

namespace bellows {

// Why consolidation has not moved the pods off a node.
struct Unmoved {
  enum class Cause {
    kRemovalOnly,     // Its group is not consolidated.
    kOverCeiling,     // It is busier than a threshold that the user set.
    kBlockedByPod,    // A drain rule keeps it.
    kSensitivePod,    // It is busy, and runs a lone replica, a StatefulSet or a Job.
    kAllowanceSpent,  // One of its workloads has been evicted enough.
    kCalledOff,       // Its last move came to nothing.
    kNoGain,          // No move was found that pays back.
    kReceiving,       // A move needs its room.
    kPlanned,         // Its move has been announced.
    kUnderWay,
  };

  Cause cause = Cause::kNoGain;
  std::string facts;             // A clause about the node, complete in itself.
  std::optional<Instant> until;  // When that ends at the earliest, if it is known.
};

// Why a node stays.
struct Stay {
  Unremovable reason = Unremovable::kOther;
  std::string facts;
  std::optional<Blocker> blocker;  // The gravest, if a pod keeps it.
  std::optional<Unmoved> unmoved;  // If consolidation has looked at it.
};

// Made afresh for all nodes by each survey. Nothing may depend on its order.
using Stays = absl::flat_hash_map<NodeName, Stay>;

inline std::string why_unmoved(const Stay& stay) {
  if (stay.unmoved) return stay.unmoved->facts;
  return stay.facts.empty() ? "it may not be removed now" : stay.facts;
}

}  // namespace bellows
