#pragma once

#include "playground/capi/cluster_api.h"

namespace bellows::playground {

inline const std::string kCapi = "cluster.x-k8s.io";
inline const std::string kInfrastructure = "infrastructure.cluster.x-k8s.io";
inline const std::string kClusterName = "playground";

void install_definitions(Api& api, const ClusterApiOptions& options);

// What a user would apply.
Json cluster_object(const std::string& version);
Json infrastructure_object(const MachineGroup& group, const std::string& version);
Json group_object(const MachineGroup& group, const std::string& version);

}  // namespace bellows::playground
