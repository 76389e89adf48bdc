#include "plan/offer.h"

namespace bellows {

Resources PredictedNode::free() const {
  Resources left = node.allocatable;
  for (const Shape& daemon : daemons) left -= daemon->requests;
  return left;
}

NodeId add_predicted(Placement& placement, const PredictedNode& predicted) {
  auto node = std::make_shared<Node>(predicted.node);
  // No real name has a colon, and no version comes twice.
  node->name = NodeName(fmt::format("new:{}", placement.version()));
  node->labels.set(kHostnameLabel, node->name);
  const NodeId id = placement.add_node(std::move(node));
  for (const Shape& daemon : predicted.daemons) placement.add_pod(id, daemon);
  return id;
}

double estimate_hourly_price(const Resources& resources) {
  return kCoreRate * static_cast<double>(resources.cpu) / 1000 +
         kGiBRate * static_cast<double>(resources.memory) / kGiB +
         kGpuRate * static_cast<double>(gpu_count(resources));
}

}  // namespace bellows
