#pragma once

#include <optional>

#include "cloud/azure/resources.h"
#include "cloud/azure/sizes.h"
#include "model/group.h"

namespace bellows::azure {

inline constexpr std::string_view kAgentPoolLabel = "kubernetes.azure.com/agentpool";
inline constexpr std::string_view kAcceleratorLabel = "kubernetes.azure.com/accelerator";
inline constexpr std::string_view kDiskZoneLabel = "topology.disk.csi.azure.com/zone";

// Sets the group's template and price, and adds a problem for whatever stands in the way.
void describe_nodes(const Definition& definition, const std::optional<VmSize>& size,
                    const AgentPool* agent_pool, bool predicts_labels, Group& group);

}  // namespace bellows::azure
