#pragma once

#include <string>
#include <vector>

#include "control/down/scale_down.h"
#include "control/explain/answer.h"
#include "control/up/scale_up.h"

namespace bellows::explain {

// The parts of the core, as a step left them. Explaining only tries things, and undoes them.
struct Sources {
  Cluster& cluster;
  Fleet& fleet;
  const WaitingPods& waiting;
  const ScaleUp& scale_up;
  const ScaleDown& scale_down;
  const Removals& removals;
  const DrainRules& rules;
  const Options& options;
  Instant now;

  const Node& node(NodeId id) const { return cluster.placement().node(id); }
};

Price cost_of(const Sources& sources, const Node& node);

// Of the cluster's nodes, and of the machines on their way.
Price cost_of_cluster(const Sources& sources);

Price estimated_cost(const Resources& resources);

// "ReplicaSet default/web", or the pod itself if nothing controls it.
std::string workload_of(const Pod& pod);

// "cpu 4000m, memory 16Gi".
std::string amounts(const Resources& resources);

// How to change a setting of the group, as a command if one will do.
std::string command_to_set(const TrackedGroup& group, std::string_view setting,
                           const std::string& value);

// "; did you mean a-1?", or nothing.
std::string suggestion(std::string_view name, std::span<const std::string_view> names);

// Cuts the list down, and returns by how many.
template <typename T>
std::size_t cut(std::vector<T>& list, std::size_t limit) {
  const std::size_t more = list.size() - std::min(list.size(), limit);
  list.resize(list.size() - more);
  return more;
}

}  // namespace bellows::explain
