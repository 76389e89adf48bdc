#include "base/text.h"
#include "playground/azure/exchange.h"
#include "playground/azure/machine.h"

namespace bellows::arm {
namespace {

constexpr std::string_view kVersion = "1.34.0";

using Members = std::vector<PoolState*>;

Json state_properties(const AksState& state) {
  return {{"provisioningState", state.provisioning},
          {"powerState", {{"code", state.is_running ? "Running" : "Stopped"}}}};
}

std::string etag_of(const Members& members) {
  int sum = 0;
  for (const PoolState* pool : members) sum += pool->etag;
  return fmt::format("e7a90000-0000-4000-8000-{:012x}", sum);
}

void add_sizes(Json& properties, const Members& members, bool is_running) {
  const Pool& first = members.front()->spec;
  if (first.kind != PoolKind::kVirtualMachines) {
    properties["type"] = "VirtualMachineScaleSets";
    properties["vmSize"] = first.size;
    properties["count"] = is_running ? members.front()->capacity() : 0;
    return;
  }
  properties["type"] = "VirtualMachines";
  for (const PoolState* pool : members) {
    const Json entry = {{"size", pool->spec.size}, {"count", pool->capacity()}};
    properties["virtualMachinesProfile"]["scale"]["manual"].push_back(entry);
    properties["virtualMachineNodesStatus"].push_back(entry);
  }
}

Json pool_properties(Aks& aks, const std::string& name) {
  const Members members = aks.members(name);
  const Pool& pool = members.front()->spec;
  Json properties = state_properties(aks.state(name));
  properties.update({{"osDiskSizeGB", pool.os_disk_gib},
                     {"osDiskType", pool.has_ephemeral_disk ? "Ephemeral" : "Managed"},
                     {"maxPods", pool.max_pods},
                     {"scaleDownMode", "Delete"},
                     {"enableAutoScaling", pool.has_aks_autoscaler},
                     {"orchestratorVersion", kVersion},
                     {"currentOrchestratorVersion", kVersion},
                     {"mode", pool.is_system ? "System" : "User"},
                     {"osType", "Linux"},
                     {"eTag", etag_of(members)}});
  add_sizes(properties, members, aks.state(name).is_running);
  if (pool.has_aks_autoscaler) properties.update({{"minCount", 1}, {"maxCount", 10}});
  if (!pool.zones.empty()) properties["availabilityZones"] = pool.zones;
  if (!pool.tags.empty()) properties["tags"] = pool.tags;
  if (const auto labels = node_labels(pool); !labels.empty()) properties["nodeLabels"] = labels;
  if (const auto taints = node_taints(pool); !taints.empty()) properties["nodeTaints"] = taints;
  if (pool.spot != Spot::kNo) {
    properties["scaleSetPriority"] = "Spot";
    properties["scaleSetEvictionPolicy"] = pool.spot == Spot::kDelete ? "Delete" : "Deallocate";
  }
  return properties;
}

Json pool_document(Cloud& cloud, const std::string& name) {
  return {{"id", fmt::format("{}/agentPools/{}", cloud.cluster_scope(), name)},
          {"name", name},
          {"type", "Microsoft.ContainerService/managedClusters/agentPools"},
          {"properties", pool_properties(cloud.aks, name)}};
}

Reply get_cluster(Exchange& exchange) {
  Cloud& cloud = exchange.cloud;
  Json properties = state_properties(cloud.aks.state(""));
  properties.update({{"kubernetesVersion", kVersion},
                     {"currentKubernetesVersion", kVersion},
                     {"nodeResourceGroup", cloud.options.resource_group},
                     {"agentPoolProfiles", Json::array()}});
  for (const std::string& name : cloud.aks.agent_pools()) {
    Json profile = pool_properties(cloud.aks, name);
    profile["name"] = name;
    properties["agentPoolProfiles"].push_back(profile);
  }
  return json_reply({{"id", cloud.cluster_scope()},
                     {"location", cloud.options.location},
                     {"name", cloud.options.cluster},
                     {"type", "Microsoft.ContainerService/ManagedClusters"},
                     {"properties", properties}});
}

Reply list_pools(Exchange& exchange) {
  Json pools = Json::array();
  for (const std::string& name : exchange.cloud.aks.agent_pools()) {
    pools.push_back(pool_document(exchange.cloud, name));
  }
  return paged_reply(exchange, pools);
}

Reply get_pool(Exchange& exchange) {
  const std::string& name = exchange.names[0];
  if (exchange.cloud.aks.members(name).empty()) {
    return error_reply(404, {"NotFound", fmt::format("Could not find the agentpool: {}.", name)});
  }
  return json_reply(pool_document(exchange.cloud, name));
}

std::optional<Reply> refuse_if_busy(const AksState& state) {
  if (state.provisioning == "Succeeded" || state.provisioning == "Failed") return std::nullopt;
  return error_reply(409, {"OperationNotAllowed",
                           fmt::format("Operation is not allowed because there's an in progress {} "
                                       "operation.",
                                       lower(state.provisioning))});
}

std::optional<Reply> refuse_pool_write(Exchange& exchange) {
  Aks& aks = exchange.cloud.aks;
  const std::string& name = exchange.names[0];
  if (aks.members(name).empty()) return get_pool(exchange);
  if (auto refusal = refuse_if_busy(aks.state(""))) return refusal;
  if (auto refusal = refuse_if_busy(aks.state(name))) return refusal;
  if (!aks.state("").is_running) {
    return error_reply(400, {"OperationNotAllowed", "The managed cluster is stopped."});
  }
  const std::string expected = exchange.header("if-match");
  if (!expected.empty() && expected != etag_of(aks.members(name))) {
    return error_reply(412, {"PreconditionFailed", "The if-match header does not match the eTag."});
  }
  return std::nullopt;
}

// A size that a VirtualMachines profile leaves out loses its machines.
int wanted_count(const Json& properties, const PoolState& pool) {
  if (pool.spec.kind != PoolKind::kVirtualMachines)
    return properties.value("count", pool.capacity());
  if (!properties.contains("virtualMachinesProfile")) return pool.capacity();
  for (const Json& entry : properties.at("virtualMachinesProfile").at("scale").at("manual")) {
    if (lower(entry.value("size", "")) == lower(pool.spec.size)) return entry.at("count");
  }
  return 0;
}

Reply update_pool(Exchange& exchange) {
  if (auto refusal = refuse_pool_write(exchange)) return *refusal;
  Cloud& cloud = exchange.cloud;
  const std::string& name = exchange.names[0];
  const Json properties = exchange.body().at("properties");
  const auto accept = [&](const OperationPtr& operation) {
    return with_operation(get_pool(exchange), exchange, *operation);
  };

  const std::string power = properties.value("powerState", Json::object()).value("code", "");
  const bool is_running = cloud.aks.state(name).is_running;
  if (power == "Stopped" && is_running) return accept(cloud.aks.stop(name, {}));
  if (power == "Running" && !is_running) return accept(cloud.aks.start(name, {}));
  if (!is_running) return error_reply(400, {"OperationNotAllowed", "The agent pool is stopped."});

  const Members members = cloud.aks.members(name);
  exchange.call.capacity = 0;
  for (const PoolState* pool : members) {
    const int count = wanted_count(properties, *pool);
    *exchange.call.capacity += count;
    if (count < 0 || count > 1000) return error_reply(400, {"InvalidParameter", "Invalid count."});
    if (const auto excess = cloud.compute.exceeds_quota(*pool, count)) {
      return error_reply(400, {"QuotaExceeded", excess->message});
    }
  }
  return accept(cloud.aks.scale(name, [&](const OperationPtr& operation) {
    for (PoolState* pool : members) {
      cloud.compute.resize(*pool, wanted_count(properties, *pool), Loss::kCapacityLowered,
                           operation);
    }
  }));
}

Reply delete_machines(Exchange& exchange) {
  if (auto refusal = refuse_pool_write(exchange)) return *refusal;
  Cloud& cloud = exchange.cloud;
  const Members members = cloud.aks.members(exchange.names[0]);
  std::map<PoolState*, Compute::Ids> named;
  std::size_t found = 0;
  for (PoolState* pool : members) {
    for (const Vm& vm : pool->vms) {
      if (std::ranges::count(exchange.call.instances, vm.node_name) == 0) continue;
      named[pool].push_back(vm.id);
      ++found;
    }
  }
  if (found == 0 || found != exchange.call.instances.size()) {
    return error_reply(400, {"InvalidParameter", "Cannot find every machine that was named."});
  }
  const OperationPtr operation = cloud.aks.scale(exchange.names[0], [&](const OperationPtr& own) {
    for (PoolState* pool : members) cloud.compute.remove(*pool, named[pool], Loss::kDeleted, own);
  });
  return with_operation({202}, exchange, *operation);
}

Reply switch_cluster(Exchange& exchange) {
  Aks& aks = exchange.cloud.aks;
  const bool starts = exchange.call.api == Api::kStartCluster;
  if (auto refusal = refuse_if_busy(aks.state(""))) return *refusal;
  if (aks.state("").is_running == starts) {
    return error_reply(400, {"OperationNotAllowed", "The cluster is already in that power state."});
  }
  return with_operation({202}, exchange, *(starts ? aks.start("", {}) : aks.stop("", {})));
}

constexpr Route kRoutes[] = {
    {"GET", Scope::kCluster, "", Api::kGetCluster, get_cluster},
    {"POST", Scope::kCluster, "/stop", Api::kStopCluster, switch_cluster},
    {"POST", Scope::kCluster, "/start", Api::kStartCluster, switch_cluster},
    {"GET", Scope::kCluster, "/agentpools", Api::kListAgentPools, list_pools},
    {"GET", Scope::kCluster, "/agentpools/*", Api::kGetAgentPool, get_pool},
    {"PUT", Scope::kCluster, "/agentpools/*", Api::kUpdateAgentPool, update_pool},
    {"POST", Scope::kCluster, "/agentpools/*/deletemachines", Api::kDeleteMachines,
     delete_machines},
};

}  // namespace

std::span<const Route> aks_routes() { return kRoutes; }

}  // namespace bellows::arm
