#pragma once

#include "plan/purchase.h"

namespace bellows {

// As in purchase.h, with pods that are expected soon. They may sway which nodes the cheapest mix
// has, but each node is still one that a demand needs.
Purchase plan_purchase(Cluster& cluster, std::span<const Demand> demands,
                       std::span<const Offer> offers, const PurchasePolicy& policy,
                       std::span<const Demand> expected);

}  // namespace bellows
