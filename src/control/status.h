#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "control/memory.h"
#include "model/identity.h"
#include "plan/price.h"

namespace bellows {

struct NodeCounts {
  int ready = 0;
  int not_started = 0;
  int suspended = 0;
  int being_deleted = 0;
  int unready = 0;
  int resource_unready = 0;  // Those of the unready that only lack their GPU.
  int unregistered = 0;
  int long_unregistered = 0;

  int registered() const { return ready + not_started + suspended + being_deleted + unready; }
  NodeCounts& operator+=(const NodeCounts& other) {
    for (const auto field :
         {&NodeCounts::ready, &NodeCounts::not_started, &NodeCounts::suspended,
          &NodeCounts::being_deleted, &NodeCounts::unready, &NodeCounts::resource_unready,
          &NodeCounts::unregistered, &NodeCounts::long_unregistered}) {
      this->*field += other.*field;
    }
    return *this;
  }
  bool operator==(const NodeCounts&) const = default;
};

// Why a node stays. The numbers are upstream's, and appear in a metric.
enum class Unremovable {
  kDisabledByAnnotation = 1,
  kUnreadyRemovalOff = 2,
  kNotAutoscaled = 3,
  kNotUnneededLongEnough = 4,
  kNotUnreadyLongEnough = 5,
  kGroupAtMinimum = 6,
  kGroupGoesAsOne = 8,
  kMinimumResourceLimit = 9,
  kBeingDeleted = 10,
  kNotUnderutilized = 11,
  kOther = 12,
  kNoPlaceForPods = 14,
  kBlockedByPod = 15,
  kUnexpectedError = 16,
  kWaitingForCompletion = 18,
};

struct GroupStatus {
  GroupId id;
  int target = 0;
  int min = 0;
  int max = 0;
  NodeCounts nodes;
  bool healthy = true;
  bool growing = false;
  std::optional<Backoff> backoff;  // Only while it lasts.
  int unneeded = 0;
  std::vector<std::string> notes;  // Why it is held or skipped, and what is wrong with it.
  Price price;                     // Of one node.
  Price cost;                      // Of all its machines that run.
  Price waste;                     // The part of that which no pod requests.

  bool operator==(const GroupStatus&) const = default;
};

// How things stood at the last step.
struct Status {
  bool running = false;  // False until the first decision.
  std::string message;   // Why nothing, or less than usual, is being done.
  bool healthy = true;
  bool in_cooldown = false;
  NodeCounts nodes;
  std::vector<GroupStatus> groups;           // The managed ones.
  std::map<GroupId, std::string> unmanaged;  // Groups that look meant to be managed, and why not.

  std::int64_t cpu_millicores = 0;  // The capacity of all nodes.
  std::int64_t memory_bytes = 0;
  int unschedulable_pods = 0;
  int unprocessed_pods = 0;
  int injected_pods = 0;
  int skipped_injections = 0;
  int unneeded = 0;
  int removals = 0;  // In flight.
  std::map<Unremovable, int> unremovable;
  std::map<std::string, int> taints;  // By the type label of node_taints_count.

  bool operator==(const Status&) const = default;
};

// One addition to a counter, or one sample of a histogram.
struct Tally {
  enum class Of {
    kScaledUpNodes,
    kScaledDownNodes,      // Reason: empty, underutilized or unready.
    kFailedScaleUps,       // Reason: cloudProviderError, apiCallError, timeout or a cloud's code.
    kFailedNodeCreations,  // Likewise.
    kEvictedPods,          // Reason: succeeded or failed.
    kSkippedScaleUps,      // Reason: CpuResourceLimit or MemoryResourceLimit.
    kSkippedScaleDowns,    // Likewise.
    kUnregisteredRemoved,
    kErrors,                 // Reason: the type label of errors_total.
    kRemovalLatencySeconds,  // Reason: true if the node was deleted, else false.
    kNodeDeletionSeconds,
    kShapesBoughtFor,  // From one group in one plan.
    kMoves,            // Reason: completed or called_off.
    kHourlySavings,    // Reason: the source of the prices. It may be negative.
  };

  Of of = Of::kErrors;
  double amount = 1;
  std::string reason;
  Symbol gpu_resource;
  Symbol gpu_name;
  std::map<std::string, std::string> labels;  // Any others.
};

}  // namespace bellows
