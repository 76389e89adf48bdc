#pragma once

#include <optional>

#include "base/time.h"
#include "model/identity.h"
#include "model/shape.h"

namespace bellows {

enum class WorkloadKind {
  kNone,
  kReplicaSet,
  kReplicationController,
  kStatefulSet,
  kJob,
  kDaemonSet,
  kCustom,  // Any other controller, and one of these kinds from another API group.
};

enum class SafeToEvict { kUnsaid, kYes, kNo, kOnCompletion };

// What decides whether a pod may be bought for or moved. Replicas share one.
struct PodTraits {
  WorkloadKind owner_kind = WorkloadKind::kNone;
  Symbol owner;  // The controller's name.
  Symbol scheduler;
  std::optional<std::int32_t> priority;
  Duration grace = 30s;
  Duration scale_up_delay = 0s;
  SafeToEvict safe_to_evict = SafeToEvict::kUnsaid;
  std::optional<bool> evict_daemon;  // The enable-ds-eviction annotation.
  bool is_daemon = false;            // By its controller's kind, or by annotation.
  bool is_mirror = false;
  bool has_local_storage = false;  // Apart from the volumes that its annotation exempts.
  bool is_unreadable = false;      // It could not be decoded, so it pins its node.

  BELLOWS_VALUE(PodTraits, owner_kind, owner, scheduler, priority, safe_to_evict, is_daemon)
};

// What the scheduler has said of a pod that has no node.
enum class Scheduling : std::uint8_t { kUnprocessed, kUnschedulable, kGated, kOther };

// A pod that has not finished. Finished pods are not in the model.
struct Pod {
  ObjectRef ref;
  Shape shape;
  Interned<PodTraits> traits;
  NodeName node;
  NodeName nominated_node;
  Instant created;
  Instant deletion = kNever;  // Its deletionTimestamp.
  Scheduling scheduling = Scheduling::kUnprocessed;

  bool is_terminating() const { return deletion != kNever; }
  bool operator==(const Pod&) const = default;
};

// A controller of pods.
struct Workload {
  ObjectRef ref;
  WorkloadKind kind = WorkloadKind::kReplicaSet;
  int replicas = 0;  // How many pods it wants running now; 0 for a DaemonSet.

  // The pod it would create, with a DaemonSet's implied tolerations. Empty at 0 replicas.
  Shape shape;
  Interned<PodTraits> traits;

  bool operator==(const Workload&) const = default;
};

// A PodDisruptionBudget.
struct Budget {
  ObjectRef ref;
  Selector selector;
  int disruptions_allowed = 0;

  bool operator==(const Budget&) const = default;
};

struct Namespace {
  ObjectRef ref;
  Labels labels;

  bool operator==(const Namespace&) const = default;
};

}  // namespace bellows
