#include "sim/measures.h"

#include <algorithm>
#include <cmath>

namespace bellows::sim {

Duration PodMeasures::wait_at(double quantile) const {
  if (waits.empty()) return 0s;
  std::vector<Duration> ranked = waits;
  const auto rank = ranked.begin() + std::lround(quantile * static_cast<double>(waits.size() - 1));
  std::ranges::nth_element(ranked, rank);
  return *rank;
}

}  // namespace bellows::sim
