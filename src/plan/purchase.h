#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "fit/refusal.h"
#include "model/cluster.h"
#include "plan/expander.h"
#include "plan/offer.h"
#include "plan/similarity.h"

namespace bellows {

// Waiting pods of one shape.
struct Demand {
  Shape shape;
  int count = 0;
};

struct PurchasePolicy {
  std::vector<Expander> expanders;  // With none, the cheapest mix is bought.
  Priorities priorities;
  std::vector<Advice> advice;
  bool skips_grpc = false;  // That expander keeps every option, unasked.
  bool balance = false;
  Similarity similarity;
  int max_nodes = 1000;    // In one purchase.
  std::uint64_t seed = 0;  // For the random expander and for ties.
};

struct GroupFull {};
struct QuotaExceeded {
  std::string name;
};

// Why one group does not take a shape.
struct Objection {
  GroupId group;
  std::variant<Refusal, GroupFull, QuotaExceeded> why;
};

struct Purchase {
  struct Order {
    GroupId group;
    int nodes = 0;
  };
  struct Outcome {
    int on_existing = 0;           // Pods that fit nodes already in the placement.
    std::vector<GroupId> bought;   // For each pod that gets a new node, that node's group.
    std::vector<Objection> unmet;  // From each offer, if any pod is left over.
  };

  // What the grpc expander must answer before any more can be bought.
  struct Question {
    struct Option {
      std::size_t offer = 0;
      int nodes = 0;
      std::vector<int> demands;  // Those that suit the group.
    };

    std::vector<Option> options;
    std::vector<int> left;  // For each demand, how many pods have no place yet.
  };

  std::vector<Order> orders;      // At most one for each group.
  std::vector<Outcome> outcomes;  // One for each demand.
  std::optional<Question> question;
  bool is_vetoed = false;  // The grpc expander kept no option.
};

// Finds room for all the demands together, first on the placement's uncordoned nodes and then on
// new ones. Earlier demands come first when there is not enough for all. The new nodes and the
// placed pods are left in the placement, so call it within a trial.
Purchase plan_purchase(Cluster& cluster, std::span<const Demand> demands,
                       std::span<const Offer> offers, const PurchasePolicy& policy);

}  // namespace bellows
