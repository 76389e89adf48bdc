#pragma once

#include <map>
#include <string>
#include <vector>

#include "control/groups/fleet.h"

namespace bellows {

// What a move would do.
struct Proposal {
  std::vector<NodeName> going;  // In the order of draining.
  std::map<GroupId, int> bought;
  std::vector<NodeName> receiving;   // Nodes that could have gone, but whose room it needs.
  std::vector<NodeName> neighbours;  // All the nodes that it was planned among.
  Instant found_at;

  void add(const Proposal& other);
};

Price saving_of(const Proposal& proposal, Fleet& fleet);

// "saves $87.60 a month (estimate)".
std::string format_saving(const Price& saving);

// "replace a-1, a-2 with 1 node of b, which saves $87.60 a month (estimate)".
std::string describe(const Proposal& proposal, Fleet& fleet);

}  // namespace bellows
