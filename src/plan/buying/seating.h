#pragma once

#include "plan/buying/packer.h"

namespace bellows::buying {

// Puts each pod on the first node that fits. If any finds none, nothing changes and this is false.
bool seat_all_quickly(const Problem& problem);

// Packs as many pods as it can on the placement's uncordoned nodes, whatever their order.
void seat(Packer& packer);

bool is_mostly_empty(const Placement& placement, NodeId node);

// How many of each want's expected pods would find no room in the placement.
std::vector<std::pair<WantId, int>> expected_without_room(const Problem& problem);

}  // namespace bellows::buying
