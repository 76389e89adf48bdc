#pragma once

#include <functional>
#include <vector>

#include "control/groups/fleet.h"
#include "control/turn.h"

namespace bellows {

// Whether the same order may well succeed in a moment.
bool is_passing(const Error& error);

// Every write to a provider passes through here, and is remembered until its outcome is known.
class Orders {
 public:
  Orders(Fleet& fleet, Turn& turn, const Options& options);

  // Whether a growth may be sent now. If not, it may be once the write before it has ended.
  bool can_grow(const TrackedGroup& group);

  // `accepted` runs only if the provider takes the order.
  void grow(TrackedGroup& group, int nodes, std::function<void()> accepted);

  void remove(TrackedGroup& group, RemoveInstances order, Turn::Then then);

  // Gives back what will never be a node: failed, evicted and overdue instances, unfilled orders.
  void clear_away(TrackedGroup& group);

 private:
  void growth_ended(TrackedGroup& group, const GrowGroup& order, const Outcome& outcome,
                    const std::function<void()>& accepted);
  void remove_dead(TrackedGroup& group, Standing standing, int floor);
  void withdraw(TrackedGroup& group, int floor);

  Fleet& fleet_;
  Turn& turn_;
  const Options& options_;
};

}  // namespace bellows
