#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/quantity.h"
#include "base/symbol.h"

namespace bellows {

// Amounts in the scheduler's units: millicores for CPU, whole units for the rest.
// A missing resource is 0. Sums saturate.
struct Resources {
  std::int64_t cpu = 0;
  std::int64_t memory = 0;
  std::int64_t ephemeral_storage = 0;
  std::int64_t pods = 0;
  std::vector<std::pair<Symbol, std::int64_t>> extended;  // Sorted by name, with no zeros.

  // By the Kubernetes resource name.
  std::int64_t get(const Symbol& name) const;
  void set(const Symbol& name, std::int64_t amount);
  void set(const Symbol& name, Quantity quantity);
  std::vector<std::pair<Symbol, std::int64_t>> non_zero() const;

  // Whether there is enough of everything that `wanted` has any of.
  bool covers(const Resources& wanted) const;

  // A sum that has saturated cannot be taken apart again.
  bool is_saturated() const;

  Resources& operator+=(const Resources& other);
  Resources& operator-=(const Resources& other);
  friend Resources operator+(Resources a, const Resources& b) { return a += b; }
  friend Resources operator-(Resources a, const Resources& b) { return a -= b; }

  BELLOWS_VALUE(Resources, cpu, memory, ephemeral_storage, pods, extended)
};

// The amount under whichever of the well-known GPU resource names is present, and that name.
std::int64_t gpu_count(const Resources& resources);
Symbol gpu_resource(const Resources& resources);

}  // namespace bellows
