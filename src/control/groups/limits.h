#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/groups/fleet.h"
#include "control/options.h"

namespace bellows {

// How much of each cluster-wide limit is in use, by nodes that are there or on their way.
class Limits {
 public:
  static constexpr std::string_view kNodes = "--max-nodes-total";
  static constexpr std::string_view kCores = "--cores-total";
  static constexpr std::string_view kMemory = "--memory-total";

  Limits(const ClusterLimits& limits, const Fleet& fleet, const Placement& placement);

  void add(const Node& node, int count);

  // The room left for more nodes like this one.
  std::vector<Quota> quotas_for(const Node& node) const;

  // The limit whose minimum would be broken if this node went.
  std::optional<std::string> needs(const Node& node) const;

  // What a waiting pod is told of a limit or a cloud's quota, in upstream's words.
  static std::string refusal_text(std::string_view quota);

  // The reason label of the metric that counts what a limit prevented, if it has one.
  static std::optional<std::string> metric_reason(std::string_view limit);

 private:
  struct Limit {
    std::string name;
    Range range;
    Symbol gpu_type;
  };

  static std::int64_t share_of(const Limit& limit, const Footprint& footprint);

  Symbol gpu_label_;
  std::vector<Limit> limits_;
  Footprint used_;
};

}  // namespace bellows
