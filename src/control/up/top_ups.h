#pragma once

#include <optional>

#include "base/time.h"
#include "plan/purchase.h"

namespace bellows {

// As new nodes fill, the scheduler strays from the plan, and each time a pod or two seems to be
// left without room. Buying for those one by one ends in many ill-fitting nodes, so it waits a
// little for the rest to land.
class TopUps {
 public:
  // Until when the purchase should wait, if it should. Call it for each plan.
  std::optional<Instant> hold(std::span<const Offer> offers, const Purchase& purchase, Instant now);

  // The next purchase is no top-up: new pods wait, or an order was not sent.
  void forget() { covered_.reset(); }

 private:
  // By the last purchase.
  struct Covered {
    std::int64_t pods = 0;
    std::size_t offers = 0;
    std::optional<Instant> short_since;
  };

  std::optional<Covered> covered_;
};

}  // namespace bellows
