#include "plan/offer.h"

#include <algorithm>
#include <climits>

#include <absl/container/inlined_vector.h>

namespace bellows {

Resources PredictedNode::free() const {
  Resources left = node.allocatable;
  for (const Shape& daemon : daemons) left -= daemon->requests;
  return left;
}

std::size_t next_zone(std::span<const PredictedNode> zones, int ahead) {
  // The emptiest zones take turns until they are level with the next emptiest, which then joins in.
  for (int level = std::ranges::min_element(zones, {}, &PredictedNode::peers)->peers;;) {
    absl::InlinedVector<std::size_t, 4> open;
    int next_level = INT_MAX;
    for (std::size_t zone = 0; zone < zones.size(); ++zone) {
      if (zones[zone].peers <= level) {
        open.push_back(zone);
      } else {
        next_level = std::min(next_level, zones[zone].peers);
      }
    }
    const int count = static_cast<int>(open.size());
    if (ahead / count < next_level - level) return open[ahead % count];
    ahead -= count * (next_level - level);
    level = next_level;
  }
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

}  // namespace bellows
