#pragma once

#include "plan/purchase.h"

namespace bellows {

// An hourly price below which no choice of new nodes holds the pods that the purchase bought for.
// It allows for the size of each pod and node, node rules, pods that keep one to a node, and the
// groups that price alone may not choose. Other rules, maximums and quotas could only raise it.
// More steps make it tighter; a million take about 2 ms.
double price_floor(Cluster& cluster, std::span<const Demand> demands, std::span<const Offer> offers,
                   const PurchasePolicy& policy, const Purchase& purchase, std::int64_t steps);

}  // namespace bellows
