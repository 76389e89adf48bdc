#pragma once

#include <deque>

#include "control/turn.h"
#include "plan/purchase.h"

namespace bellows {

// Tells how a purchase's price compares with the least that its pods could have cost. That takes a
// few milliseconds, so it waits until the orders are well on their way.
class Appraisal {
 public:
  struct Subject {
    std::vector<Demand> demands;
    std::vector<Offer> offers;
    Purchase purchase;
    Price price;
  };

  Appraisal(Cluster& cluster, Turn& turn, const PurchasePolicy& policy);

  void add(Subject subject);
  std::vector<std::string> report();  // A line for each purchase that is due.

 private:
  Cluster& cluster_;
  Turn& turn_;
  const PurchasePolicy& policy_;
  std::deque<std::pair<Instant, Subject>> waiting_;  // Each with when it is due.
};

}  // namespace bellows
