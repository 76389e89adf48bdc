#pragma once

#include "model/group.h"
#include "model/node.h"

namespace bellows {

// What makes a node cheap at a risk to its pods. Some providers cannot tell, but labels do.
bool is_spot(const Group& group, const Node& node);
bool is_burstable(const Group& group, const Node& node);

}  // namespace bellows
