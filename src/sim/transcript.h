#pragma once

#include <string>

#include "control/actions.h"

namespace bellows::sim {

// "grow a 1->3", "remove a-1 (no answer)".
std::string describe(const Action& action);
std::string describe(const Action& action, const Outcome& outcome);

// All but reads, soft taints and the lifting of marks.
bool is_notable(const Action& action);

}  // namespace bellows::sim
