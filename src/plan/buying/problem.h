#pragma once

#include <span>
#include <vector>

#include "fit/fit.h"
#include "plan/buying/load.h"
#include "plan/purchase.h"

namespace bellows::buying {

// Positions in the demands and in the offers.
using WantId = std::size_t;
using OfferId = std::size_t;

// A demand, with what packing needs to know of it.
struct Want {
  Shape shape;
  int count = 0;
  int expected = 0;  // Pods that may follow. Nothing is bought for them alone.
  Load load;
  std::size_t rules = 0;      // Wants with the same node rules share this.
  bool is_for_sale = false;   // Some offer admits it.
  bool can_unblock = false;   // Other pods' arrival may turn a refusal into a fit.
  bool is_companion = false;  // It must share a node with another pod.
  bool is_one_to_a_node = false;
  int domains = 1;  // How many zones or the like it spreads over, if nothing else binds.
  int tier = 0;     // A node is offered to the lowest tier first.
};

// All that stays the same while one purchase is planned.
class Problem {
 public:
  Problem(Cluster& cluster, std::span<const Demand> demands, std::span<const Offer> offered,
          const PurchasePolicy& rules, std::span<const Demand> expected = {});

  // From now on, earlier demands come first whatever that costs.
  void serve_in_order();
  bool is_in_order() const { return is_in_order_; }

  // Whether the offer's labels and taints allow the pod, and then its size. Fit has the last word.
  bool allows(OfferId offer, WantId want) const { return admitted_[wants[want].rules][offer] != 0; }
  bool admits(OfferId offer, WantId want) const {
    return allows(offer, want) && rooms[offer].holds(wants[want].load);
  }

  Placement& placement;
  mutable Fit fit;
  std::span<const Offer> offers;
  const PurchasePolicy& policy;
  std::vector<Load> rooms;  // What a new node of each offer has free.
  std::vector<Want> wants;  // One for each demand, and then those that are only expected.
  std::size_t demand_count;
  std::vector<WantId> order;  // By tier, then largest first.
  std::int64_t pod_count = 0;

  // Where the grpc expander last stopped the buying, for the Purchase.
  mutable std::optional<Purchase::Question> question;
  mutable bool is_vetoed = false;

 private:
  void assign_tiers();

  std::vector<std::vector<char>> admitted_;  // By rules, then by offer.
  bool is_in_order_ = false;
};

}  // namespace bellows::buying
