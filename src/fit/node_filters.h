#pragma once

#include "fit/explanation.h"
#include "model/placement.h"

namespace bellows {

// The filters that look at one node alone.

// NodeUnschedulable, TaintToleration and NodeAffinity.
bool passes_rules(const NodeRules& rules, const Node& node, Explanation why);

bool passes_ports(const PodShape& shape, std::span<const HostPort> in_use, Explanation why);

bool passes_resources(const Resources& requests, const Resources& allocatable,
                      const Resources& requested, Explanation why);

bool passes_features(const PodShape& shape, const Node& node, Explanation why);

}  // namespace bellows
