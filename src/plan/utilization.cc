#include "plan/utilization.h"

#include <algorithm>

#include "plan/drain_rules.h"

namespace bellows {
namespace {

double share(std::int64_t used, std::int64_t offered) {
  if (used <= 0) return 0;
  return static_cast<double>(used) / static_cast<double>(std::max<std::int64_t>(offered, 1));
}

}  // namespace

std::optional<Utilization> measure_utilization(const Cluster& cluster, NodeId id,
                                               const UtilizationRules& rules, Instant now) {
  const Node& node = cluster.placement().node(id);
  if (node.allocatable.cpu <= 0 || node.allocatable.memory <= 0) return std::nullopt;

  Resources used = cluster.placement().requested(id);
  Resources offered = node.allocatable;
  // Replicas share a shape, so shapes are far quicker to look through than pods.
  const bool all_count = !rules.ignore_daemons && !rules.ignore_mirrors &&
                         std::ranges::none_of(cluster.placement().pods(id), &PodShape::terminating);
  for (const Pod* pod : all_count ? std::span<const Pod* const>() : cluster.pods_on(id)) {
    const PodTraits& traits = *pod->traits;
    const bool ignored =
        (rules.ignore_daemons && traits.is_daemon) || (rules.ignore_mirrors && traits.is_mirror);
    if ((!ignored && !is_long_terminating(*pod, now)) || cluster.is_expendable(traits)) continue;
    used -= pod->shape->requests;
    if (ignored) offered -= pod->shape->requests;
  }

  if (gpu_count(node.allocatable) > 0 || node.labels.find(rules.gpu_label) != nullptr) {
    return Utilization{.share = share(gpu_count(used), gpu_count(offered)), .of_gpus = true};
  }
  return Utilization{std::max(share(used.cpu, offered.cpu), share(used.memory, offered.memory))};
}

}  // namespace bellows
