#pragma once

#include "model/index/claim_index.h"
#include "model/index/rule_index.h"
#include "model/index/topology_index.h"

namespace bellows {

// What a placement keeps for the filters. All of it is made on demand, so a feature that no pod
// uses costs nothing, and a copy of the placement starts without it.
struct Indexes {
  RuleIndex rules;
  TopologyIndex topology;
  ClaimIndex claims;

  // Gives back what no pod has asked about since the last sweep.
  void sweep() {
    rules.sweep();
    topology.sweep();
  }
};

}  // namespace bellows
