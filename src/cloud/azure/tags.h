#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cloud/common/template_tags.h"
#include "model/group.h"

namespace bellows::azure {

inline constexpr std::string_view kTemplatePrefix = "k8s.io_cluster-autoscaler_node-template_";

// Names match in any case, as they do in Azure. Empty if absent.
std::string tag_value(const Tags& tags, std::string_view name);

// The agent pool that AKS or aks-engine made the resource for. Empty if there is none.
std::string pool_name(const Tags& tags);
bool is_aks_managed(const Tags& tags);

// The tags that could be labels as they stand, without those of AKS and the autoscaler.
Labels plain_tag_labels(const Tags& tags);

// Applies the label, taint and resource tags, and returns a problem for each that it cannot.
std::vector<std::string> apply_template_tags(const Tags& tags, NodeTemplate& node);

}  // namespace bellows::azure
