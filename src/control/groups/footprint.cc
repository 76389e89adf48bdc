#include "control/groups/footprint.h"

#include <algorithm>

#include "control/groups/readiness.h"

namespace bellows {
namespace {

// So that no sum overflows, whatever a Node claims to have.
std::int64_t bounded(std::int64_t amount) { return std::min<std::int64_t>(amount, INT32_MAX); }

}  // namespace

Footprint Footprint::of(const Node& node, const Symbol& gpu_label) {
  Footprint footprint{.nodes = 1,
                      .cores = bounded(Quantity::from_milli(node.capacity.cpu).units()),
                      .memory_mib = bounded(node.capacity.memory / kMiB)};
  if (const std::int64_t gpus = gpu_count(node.allocatable); gpus > 0) {
    footprint.gpus[node.labels.get(gpu_label)] = bounded(gpus);
  }
  return footprint;
}

void Footprint::add(const Footprint& other, int times) {
  nodes += other.nodes * times;
  cores += other.cores * times;
  memory_mib += other.memory_mib * times;
  for (const auto& [type, count] : other.gpus) gpus[type] += count * times;
}

void Footprint::add(const Node& node, const Symbol& gpu_label, int times) {
  if (!is_virtual(node)) add(of(node, gpu_label), times);
}

}  // namespace bellows
