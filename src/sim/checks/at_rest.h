#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/simulation.h"

namespace bellows::sim {

// What is wrong with a cluster that has long been left in peace, judged by what is really there.
// Each finding begins with the name of the check. Groups that still have a fault or a hold are
// only expected to keep it to themselves.
// The nodes in `awaiting` are announced for a move that a broken group holds up.
std::vector<std::string> check_at_rest(Simulation& sim, const std::set<NodeName>& awaiting = {});

}  // namespace bellows::sim
