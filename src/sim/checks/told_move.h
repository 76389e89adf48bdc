#pragma once

#include <map>
#include <set>
#include <string_view>

#include "model/identity.h"

namespace bellows::sim {

// A move as its events tell it to the user, which is what it is held to.
struct ToldMove {
  std::set<NodeName> going;  // Empty if there are too many to name.
  std::map<GroupId, int> bought;
};

// From "… to replace a-1, a-2 with 1 node of b and 2 nodes of c, which …".
ToldMove read_move(std::string_view message);

}  // namespace bellows::sim
