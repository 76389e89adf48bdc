#pragma once

#include <span>

#include "cloud/gce/resources.h"

namespace bellows::gce {

inline constexpr std::string_view kAcceleratorLabel = "cloud.google.com/gke-accelerator";
inline constexpr std::string_view kGkeZoneLabel = "topology.gke.io/zone";
inline constexpr std::string_view kOptionPrefix = "autoscaling_options/";

// Sets the group's node template, tags and problems. With several machine types, a node is
// predicted to have the least of each resource; with none, its size is unknown.
void describe_nodes(const InstanceTemplate& source, std::span<const MachineType> types,
                    const Zone& zone, Group& group);

}  // namespace bellows::gce
