#pragma once

#include <optional>
#include <random>

#include "plan/buying/cart.h"
#include "plan/buying/landing.h"
#include "plan/buying/reluctance.h"

namespace bellows::buying {

// The scheduler will not put pods where a packing does. This looks for the nodes that cost the
// least once the pods that it strands, and those expected next, have been bought for too.
class Revision {
 public:
  // Takes the packing's pods and the cart's nodes out of the placement: use it within a trial.
  Revision(const Packer& packer, const Cart& cart, const Reluctance& reluctance);

  // The nodes of a better cart, if it finds one. They may not hold every pod.
  std::optional<std::vector<OfferId>> search();

  bool is_better(const Cart& other);

 private:
  using Counts = std::vector<int>;  // Of nodes, by kind.

  // Offers that the model cannot tell apart.
  struct Kind : Landing::Kind {
    double price = 0;
    bool may_grow = false;  // No pod that it takes has a group that we are more willing to use.
    std::vector<OfferId> offers;
    int headroom = 0;
  };

  bool is_affordable(const Cart& cart) const;
  void take_out(const Packer& packer, const Cart& cart);
  void sort_offers(const Reluctance& reluctance);
  Landing make_landing() const;

  Counts counts_of(const Cart& cart) const;
  bool vary(Counts& counts);
  double cost_of(const Counts& counts);
  std::vector<OfferId> share_out(const Counts& counts) const;

  const Problem& problem_;
  std::vector<std::pair<WantId, int>> queue_;  // Those that wait, and then those expected.
  std::size_t first_expected_ = 0;
  Load queued_;
  std::vector<Landing::Kind> rooms_;  // On nodes that are on their way, or nearly empty.
  std::vector<Kind> kinds_;
  std::vector<std::size_t> kind_of_;  // By offer.
  std::vector<std::size_t> growing_;  // The kinds that may.
  Counts drafted_;
  double drafted_cost_ = 0;
  std::optional<Landing> landing_;
  std::minstd_rand random_;
};

}  // namespace bellows::buying
