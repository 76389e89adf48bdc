#pragma once

#include "control/down/eligibility.h"

namespace bellows {

// What choosing nodes to empty works with, be it to remove or to replace them.
struct DownContext {
  Cluster& cluster;
  Fleet& fleet;
  Orders& orders;
  Removals& removals;
  Marks& marks;
  Turn& turn;
  const Options& options;
  const DrainRules& rules;
  const Eligibility& eligibility;
};

}  // namespace bellows
