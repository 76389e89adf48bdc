#pragma once

#include "plan/buying/cart.h"
#include "plan/buying/reluctance.h"

// The two ways to choose nodes for the pods in a packer's queue. Each buys until no node helps.
namespace bellows::buying {

void buy_cheapest(Packer& packer, Cart& cart, const Reluctance& reluctance);
void buy_by_expanders(Packer& packer, Cart& cart);

}  // namespace bellows::buying
