#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/pod.h"

namespace bellows::sim {

enum class AppId : std::uint32_t {};

// Pods of one shape, and their controller. `traits.owner_kind` says which: a DaemonSet has a pod
// on each node that it selects, and pods of kNone are not replaced when they are lost.
struct App {
  std::string name;  // Its pods are name-1, name-2 and so on, in the shape's namespace.
  PodShape shape;
  PodTraits traits{.owner_kind = WorkloadKind::kReplicaSet};  // `owner` and `is_daemon` follow.
  int replicas = 1;

  // A pod that has run this long finishes, and the app then wants one less.
  std::optional<Duration> lifetime;
  int backlog = 0;           // While there is one, it wants another instead.
  Duration start_time = 0s;  // Until then a new pod uses up its budget.
  Duration stop_time = 1s;   // Or its grace period, if that is shorter.

  // Its next pods are found running on these nodes, one on each.
  std::vector<NodeName> pinned;
};

// A PodDisruptionBudget's spec.
struct BudgetSpec {
  enum class Bound { kMaxUnavailable, kMinAvailable };

  ObjectRef ref;
  Selector selector;
  Bound bound = Bound::kMaxUnavailable;
  int amount = 1;
  bool is_percentage = false;

  // How many pods must stay available, of so many wanted.
  int must_keep(int wanted) const {
    const int pods = is_percentage ? (wanted * amount + 99) / 100 : amount;
    return bound == Bound::kMinAvailable ? pods : std::max(wanted - pods, 0);
  }
};

}  // namespace bellows::sim
