#pragma once

#include <cstddef>
#include <span>

#include "model/placement.h"

namespace bellows {

// A node that a pod fits, as the scheduler's default profile sees it.
struct Berth {
  double fullness = 0;      // With the pod: its share of CPU or of memory, whichever is more.
  int siblings = 0;         // The pod's replicas that it runs.
  bool is_shunned = false;  // It has a PreferNoSchedule taint.
};

// What each replica on a node counts against it, where a full node counts 1, and the node with most
// has `most`. The default spread over hosts scores 2, and about 2.5 more for each replica.
constexpr double demerit_per_sibling(int most) {
  constexpr double kWeight = 2;
  return kWeight * 2.5 / (2 + 2.5 * most);
}

// The one that the scheduler is likeliest to choose. There must be one.
std::size_t likeliest(std::span<const Berth> berths);

// Whether its requests and node rules alone decide where the pod fits.
bool is_unconstrained(const PodShape& shape);

bool keeps_one_to_a_node(const PodShape& shape, const Placement& placement);

// Pods with the higher key are evicted first, since they need the wider choice of nodes.
std::pair<bool, double> eviction_key(const PodShape& shape);

}  // namespace bellows
