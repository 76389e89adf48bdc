#pragma once

#include <vector>

#include "plan/offer.h"

namespace bellows {

struct Similarity {
  double memory_ratio = 0.015;
  double allocatable_ratio = 0.05;
  double free_ratio = 0.05;
  std::vector<Symbol> ignored_labels;    // Besides the zone, the region and the like.
  std::vector<Symbol> only_labels;       // If any, these alone decide.
  std::vector<Symbol> same_pool_labels;  // A shared value of one makes nodes similar outright.
};

bool are_similar(const PredictedNode& a, const PredictedNode& b, const Similarity& rules);

// The order of two nodes' labels, their hostnames aside.
std::strong_ordering compare_labels(const Node& a, const Node& b);

}  // namespace bellows
