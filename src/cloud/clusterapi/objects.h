#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "kube/resource.h"
#include "model/group.h"

// What is kept of Cluster API's objects. One reader serves v1beta1 and v1beta2.
namespace bellows::clusterapi {

// The API group and version in use.
struct Api {
  std::string group;
  std::string version;  // Empty until it has been discovered.

  std::string key(std::string_view name) const { return fmt::format("{}/{}", group, name); }
  std::string mark_key() const { return key("delete-machine"); }
  std::string min_key() const { return key("cluster-api-autoscaler-node-group-min-size"); }
  std::string max_key() const { return key("cluster-api-autoscaler-node-group-max-size"); }
  ApiResource resource(std::string_view plural) const {
    return {group, version, std::string(plural)};
  }
};

inline constexpr std::string_view kClusters = "clusters";
inline constexpr std::string_view kMachines = "machines";

struct GroupKind {
  std::string_view name;
  std::string_view plural;

  bool operator==(const GroupKind&) const = default;
};

inline constexpr GroupKind kMachineDeployment{"MachineDeployment", "machinedeployments"};
inline constexpr GroupKind kMachineSet{"MachineSet", "machinesets"};
inline constexpr GroupKind kMachinePool{"MachinePool", "machinepools"};

// A resourceVersion. Within one resource a later state has a higher one.
using Version = std::uint64_t;
Version parse_version(std::string_view text);

// An infrastructure provider's kind of template or pool.
struct InfrastructureKind {
  Symbol group;
  Symbol version;  // Only v1beta1 references give one.
  Symbol name;

  auto operator<=>(const InfrastructureKind&) const = default;
};

// A MachineDeployment, MachineSet or MachinePool.
struct Scalable {
  GroupId id;
  GroupKind kind;
  ObjectRef ref;
  Version version = 0;
  std::optional<int> replicas;

  // Of a MachineSet that a MachineDeployment owns. Nothing further is kept of one.
  GroupId deployment;
  std::optional<std::int64_t> revision;  // None if it is not a number.
  int machine_count = 0;

  Symbol cluster;
  Labels labels;
  std::map<std::string, std::string> tags;  // Labels and annotations.
  std::string machine_selector;             // Takes in at least its own Machines.
  std::string why_frozen;
  bool is_rolling_out = false;
  std::vector<ProviderId> provider_ids;  // Of a MachinePool.

  InfrastructureKind infrastructure_kind;
  std::string infrastructure_name;
  Labels machine_labels;
  std::vector<Taint> taints;
  std::vector<Symbol> failure_domains;  // Only a MachinePool can have several.

  const std::string* tag(const std::string& key) const;
};

// The delete-machine annotation, which puts a Machine first in line when replicas fall.
enum class Mark : std::uint8_t { kNone, kOurs, kForeign };

std::string our_mark(Instant now);
std::optional<Instant> time_of_our_mark(std::string_view value);  // None for another's.

struct Machine {
  Uid uid;
  Version version = 0;
  GroupId owner;  // Its MachineSet or MachinePool, if it has one.
  Instance instance;
  Mark mark = Mark::kNone;
  Instant marked;  // When, if the mark is ours.

  bool is_deleting() const { return instance.state == InstanceState::kDeleting; }
};

struct ClusterObject {
  ObjectRef ref;
  Version version = 0;
  bool is_paused = false;
};

// What an infrastructure template or pool says of its machines.
struct Infrastructure {
  ObjectRef ref;
  Resources capacity;
  Labels labels;
  std::string problem;

  bool operator==(const Infrastructure&) const = default;
};

Scalable read_scalable(std::string_view json, GroupKind kind, const Api& api);
Machine read_machine(std::string_view json, const Api& api);
ClusterObject read_cluster(std::string_view json);
Infrastructure read_infrastructure(std::string_view json);

// Spellings of one machine's ID become equal, and different machines' stay apart.
ProviderId canonical_provider_id(std::string_view id);

}  // namespace bellows::clusterapi
