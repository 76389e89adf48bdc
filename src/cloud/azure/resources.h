#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cloud/azure/tags.h"
#include "kube/json.h"

namespace bellows::azure {

// What bellows reads of ARM's documents. States are in lower case.

enum class PoolKind { kUniform, kFlexible, kVirtualMachines };

// A scale set, or one size of an AKS VirtualMachines pool.
struct Definition {
  std::string name;
  std::string id;
  PoolKind kind = PoolKind::kUniform;
  std::string location;
  std::vector<std::string> zones;
  Tags tags;
  std::string agent_pool;
  bool is_aks = false;

  std::string size;
  std::optional<int> capacity;  // Unset if Azure shows none, as for a scale set without a profile.
  std::string etag;
  std::string provisioning;
  std::string image;  // Its ID, if it is not from the marketplace.
  bool overprovisions = false;

  bool is_spot = false;
  bool keeps_evicted =
      false;  // Evicted machines stay, deallocated, and Azure will not restore them.
  bool is_windows = false;
  bool has_ephemeral_disk = false;
  std::int64_t os_disk_gib = 0;
  std::string disk_tier;
  std::int64_t pod_addresses =
      0;  // Taken from the subnet in advance, as the classic Azure CNI does.

  bool operator==(const Definition&) const = default;
};

struct Vm {
  std::string instance_id;
  std::string provider_id;  // Canonical.
  std::string unique_id;    // Tells it from a later machine with the same instance ID.
  std::string provisioning;
  std::string power;
  std::string image;
  bool has_view = false;  // Without an instance view, `power` and the failures are unknown.
  bool bootstrap_failed = false;
  std::optional<Error> failure;

  bool is_deallocated() const { return power.starts_with("deallocat"); }
  bool is_off() const { return is_deallocated() || power.starts_with("stop"); }
};

struct AksState {
  std::string provisioning;
  std::string power;

  bool operator==(const AksState&) const = default;
};

struct AgentPool {
  std::string name;
  AksState state;
  bool is_autoscaled = false;  // By AKS itself.
  bool is_system = false;
  std::int64_t max_pods = 0;
  std::string version;
  Tags labels;
  std::vector<std::string> taints;
  std::vector<Definition> sizes;  // Of a VirtualMachines pool.

  bool operator==(const AgentPool&) const = default;
};

struct ManagedCluster {
  AksState state;
  std::string location;
  std::vector<AgentPool> pools;

  bool operator==(const ManagedCluster&) const = default;
};

Definition parse_scale_set(const Json& json);
Vm parse_vm(const Json& json);

// From an agent pool's properties, or from its profile in the cluster, which has the same fields.
AgentPool parse_agent_pool(std::string_view name, const Json& properties,
                           std::string_view location);
ManagedCluster parse_cluster(const Json& json);

}  // namespace bellows::azure
