#pragma once

#include "playground/capi/cluster_api.h"

namespace bellows::playground {

inline const std::string kCapi = "cluster.x-k8s.io";
inline const std::string kInfrastructure = "infrastructure.cluster.x-k8s.io";
inline const std::string kClusterName = "playground";
inline constexpr std::string_view kProviderPrefix = "playground:///";

void install_definitions(Api& api, const ClusterApiOptions& options);

// What a user would apply.
Json cluster_object(const std::string& version);
Json infrastructure_object(const MachineGroup& group, const std::string& version);
Json group_object(const MachineGroup& group, const std::string& version);

// What the controllers make of it.
std::string machine_set_name(const Json& deployment, int revision);
Json machine_set_object(const Json& deployment, int revision, int replicas);
Json machine_object(const Json& set_or_pool, const std::string& name);
NodeSpec node_of(const MachineGroup& group, const std::string& name);

}  // namespace bellows::playground
