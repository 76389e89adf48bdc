#include "control/groups/usage.h"

#include <algorithm>
#include <cmath>

#include <absl/container/flat_hash_map.h>

#include "plan/spreading.h"

namespace bellows {
namespace {

struct Load {
  Resources room;  // What the node's daemons leave.
  Resources used;
};

// Also counts the pods that keep one to a node.
Load load_of(NodeId id, const Cluster& cluster, absl::flat_hash_map<Shape, int>& solitary) {
  Load load{cluster.placement().node(id).allocatable};
  for (const Pod* pod : cluster.pods_on(id)) {
    if (pod->traits->is_daemon || pod->traits->is_mirror) {
      load.room -= pod->shape->requests;
    } else if (!cluster.is_expendable(*pod->traits)) {
      load.used += pod->shape->requests;
      if (keeps_one_to_a_node(*pod->shape, cluster.placement())) ++solitary[pod->shape];
    }
  }
  return load;
}

}  // namespace

double nodes_filled(const TrackedGroup& group, const Cluster& cluster) {
  std::vector<Load> loads;
  Resources all;
  absl::flat_hash_map<Shape, int> solitary;
  for (const Member& member : group.census.members()) {
    if (member.standing != Standing::kStarting && member.standing != Standing::kReady) continue;
    all += loads.emplace_back(load_of(*member.node, cluster, solitary)).used;
  }
  const auto wanted = all.non_zero();
  const auto mean_pods_in = [&](const Resources& room) {
    auto count = static_cast<double>(room.pods);
    for (const auto& [name, amount] : wanted) {
      const double mean = static_cast<double>(amount) / static_cast<double>(all.pods);
      count = std::min(count, static_cast<double>(room.get(name)) / mean);
    }
    return std::max(0.0, std::floor(count + 1e-9));
  };

  double filled = 0;
  for (const Load& load : loads) {
    if (load.used.pods == 0) continue;
    filled += 1 - mean_pods_in(load.room - load.used) / std::max(1.0, mean_pods_in(load.room));
  }
  for (const auto& [shape, nodes] : solitary) filled = std::max<double>(filled, nodes);
  return filled;
}

Spending spending_of(const TrackedGroup& group, const Placement& placement) {
  double machines = 0;
  double requested = 0;
  for (const Member& member : group.census.members()) {
    if (member.standing >= Standing::kFailed || member.standing == Standing::kSuspended) continue;
    ++machines;
    const double whole =
        member.node ? estimate_hourly_price(placement.node(*member.node).capacity) : 0;
    if (whole > 0) {
      requested += std::min(1.0, estimate_hourly_price(placement.requested(*member.node)) / whole);
    }
  }
  const Price price = group.price();
  return {price * machines, price * (machines - requested)};
}

}  // namespace bellows
