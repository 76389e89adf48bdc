#pragma once

#include <cstdint>
#include <map>

#include "model/node.h"

namespace bellows {

// What some nodes take of the cluster-wide limits.
struct Footprint {
  std::int64_t nodes = 0;
  std::int64_t cores = 0;
  std::int64_t memory_mib = 0;
  std::map<Symbol, std::int64_t> gpus;  // By type.

  static Footprint of(const Node& node, const Symbol& gpu_label);
  void add(const Footprint& other, int times = 1);
  void add(const Node& node, const Symbol& gpu_label, int times = 1);  // Unless it is virtual.
};

}  // namespace bellows
