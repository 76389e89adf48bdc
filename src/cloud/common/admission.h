#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "model/group.h"
#include "model/orders.h"

namespace bellows {

inline bool counts_towards_size(InstanceState state) {
  using enum InstanceState;
  return state == kCreating || state == kRunning || state == kFailed;
}

// An instance that a removal names. One that is gone counts as deleting.
struct Departure {
  InstanceId id;
  InstanceState state = InstanceState::kDeleting;  // By a fresh read.
  std::optional<InstanceState> state_when_ordered;

  bool has_lost_its_reason(bool never_ran) const {
    using enum InstanceState;
    const auto was = state_when_ordered;
    if (state == kStopped) return never_ran || was != kStopped;
    if (state == kFailed || state == kEvicted) return false;
    return was == kFailed || was == kEvicted || was == kStopped ||
           (never_ran && was == kCreating && state == kRunning);
  }
};

struct Admission {
  std::vector<InstanceId> instances;  // Those that are still to be removed.
  int target = 0;                     // Once they have been.
};

// Admits a removal whole, or refuses it as a conflict.
inline Result<Admission> admit_removal(const RemoveInstances& order,
                                       const std::vector<Departure>& departures, int target) {
  Admission admission{.target = target};
  for (const Departure& one : departures) {
    const bool is_stopped = one.state == InstanceState::kStopped;
    if (one.state == InstanceState::kDeleting || (is_stopped && order.stop_only)) continue;
    if (one.has_lost_its_reason(order.never_ran)) {
      return fail(ErrorKind::kConflict, "instance {} has been {} since", one.id,
                  is_stopped ? "stopped or taken out of service" : "started");
    }
    if (counts_towards_size(one.state)) --admission.target;
    admission.instances.push_back(one.id);
  }
  if (admission.target < std::min(target, order.floor)) {
    return fail(ErrorKind::kConflict, "its size would fall below {}", order.floor);
  }
  return admission;
}

}  // namespace bellows
