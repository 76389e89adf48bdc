#include "plan/spreading.h"

#include <algorithm>

#include "plan/offer.h"

namespace bellows {
namespace {

// The plug-in's weight. LeastAllocated and BalancedAllocation add up to a function of fullness.
constexpr double kTaintWeight = 3;

}  // namespace

std::size_t likeliest(std::span<const Berth> berths) {
  int most = 0;
  for (const Berth& berth : berths) most = std::max(most, berth.siblings);
  const double per_sibling = demerit_per_sibling(most);

  std::size_t best = 0;
  double least = 0;
  for (std::size_t i = 0; i < berths.size(); ++i) {
    const Berth& berth = berths[i];
    const double demerit =
        berth.fullness + per_sibling * berth.siblings + (berth.is_shunned ? kTaintWeight : 0);
    if (i == 0 || demerit < least) {
      best = i;
      least = demerit;
    }
  }
  return best;
}

bool is_unconstrained(const PodShape& shape) {
  return shape.host_ports.empty() && shape.affinity.empty() && shape.anti_affinity.empty() &&
         shape.spread.empty() && shape.volumes.empty() && shape.features.empty() &&
         shape.unevaluable.empty() && shape.requests.extended.empty();
}

bool keeps_one_to_a_node(const PodShape& shape, const Placement& placement) {
  return !shape.host_ports.empty() ||
         std::ranges::any_of(shape.anti_affinity, [&](const AffinityTerm& term) {
           return term.topology_key == kHostnameLabel && placement.matches(*term.pods, shape);
         });
}

std::pair<bool, double> eviction_key(const PodShape& shape) {
  return {!is_unconstrained(shape), estimate_hourly_price(shape.requests)};
}

}  // namespace bellows
