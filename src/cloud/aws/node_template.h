#pragma once

#include "cloud/aws/catalog.h"

namespace bellows::aws {

inline constexpr std::string_view kTemplatePrefix = "k8s.io/cluster-autoscaler/node-template/";
inline constexpr std::string_view kDiskZoneLabel = "topology.ebs.csi.aws.com/zone";
inline constexpr std::string_view kNodeGroupLabel = "eks.amazonaws.com/nodegroup";

// Fills in the group's node template and kind of machine, and adds to its problems.
void describe_nodes(const Asg& asg, const Blueprint& blueprint, std::string_view region,
                    Group& group);

}  // namespace bellows::aws
