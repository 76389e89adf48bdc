#pragma once

#include "plan/buying/packer.h"

namespace bellows::buying {

// Puts each pod on the first node that fits. If any finds none, nothing changes and this is false.
bool seat_all_quickly(const Problem& problem);

// Packs as many pods as it can on the placement's uncordoned nodes, whatever their order.
void seat(Packer& packer);

}  // namespace bellows::buying
