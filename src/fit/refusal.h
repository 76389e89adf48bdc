#pragma once

#include <string>

namespace bellows {

// The scheduler's filters, in the order that it runs them.
enum class Filter {
  kUnevaluable,  // bellows cannot tell, which counts as no.
  kNodeUnschedulable,
  kTaintToleration,
  kNodeAffinity,
  kNodePorts,
  kNodeResourcesFit,
  kVolumeRestrictions,
  kNodeVolumeLimits,
  kVolumeBinding,
  kVolumeZone,
  kPodTopologySpread,
  kInterPodAffinity,
  kNodeDeclaredFeatures,
};

// Why a shape does not fit a node.
struct Refusal {
  Filter filter = Filter::kUnevaluable;
  std::string reason;  // In the scheduler's words: "Insufficient cpu".
  std::string facts;   // "needs 2000m, 500m free".

  bool operator==(const Refusal&) const = default;
};

}  // namespace bellows
