#pragma once

#include <algorithm>
#include <compare>

#include "plan/offer.h"

namespace bellows::buying {

// The resources that steer a packing, in a form that is quick to weigh. Fit judges the rest.
struct Load {
  double cores = 0;
  double gib = 0;
  double gpus = 0;
  double pods = 0;

  static Load of(const Resources& resources) {
    const auto amount = [](std::int64_t units) { return std::max(0., static_cast<double>(units)); };
    return {amount(resources.cpu) / 1000, amount(resources.memory) / kGiB,
            resources.extended.empty() ? 0 : amount(gpu_count(resources)), amount(resources.pods)};
  }
  static Load free_on(const Placement& placement, NodeId node) {
    return of(placement.node(node).allocatable - placement.requested(node));
  }

  // Errs towards yes, so that rounding never hides an exact fit.
  bool holds(const Load& other) const {
    constexpr double kSlack = 1e-9;
    return other.cores <= cores + kSlack && other.gib <= gib + kSlack && other.gpus <= gpus &&
           other.pods <= pods;
  }

  // At list prices. A pod that requests nothing is still worth placing.
  double value() const {
    return std::max(cores * kCoreRate + gib * kGiBRate + gpus * kGpuRate, pods * 1e-7);
  }

  friend Load operator+(const Load& a, const Load& b) {
    return {a.cores + b.cores, a.gib + b.gib, a.gpus + b.gpus, a.pods + b.pods};
  }
  friend Load operator*(const Load& a, double n) {
    return {a.cores * n, a.gib * n, a.gpus * n, a.pods * n};
  }
  friend Load operator-(const Load& a, const Load& b) { return a + b * -1; }
  friend Load least(const Load& a, const Load& b) {
    return {std::min(a.cores, b.cores), std::min(a.gib, b.gib), std::min(a.gpus, b.gpus),
            std::min(a.pods, b.pods)};
  }
  auto operator<=>(const Load&) const = default;
};

}  // namespace bellows::buying
