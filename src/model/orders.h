#pragma once

#include <vector>

#include "model/identity.h"

namespace bellows {

// The three things that a provider is asked to do. Sizes are in terms of Group::target.

// Fails with kConflict, having written nothing, unless a fresh read shows the target at `from`.
struct GrowGroup {
  GroupId group;
  int from = 0;
  int to = 0;
  std::vector<InstanceId> restart;  // Stopped instances that make up part of the increase.
};

// Takes exactly these instances out of the group. One that is already leaving or gone is done.
struct RemoveInstances {
  GroupId group;
  std::vector<InstanceId> instances;
  int floor = 0;           // Fails with kConflict if the target would end below this.
  bool never_ran = false;  // Fails with kConflict if a fresh read shows that one became a node.
  bool stop_only = false;  // Deallocate them instead of deleting them.
};

// Gives up orders that have no instance. Fails with kConflict unless a fresh read shows the
// target at `from` and no more than `to` instances that count towards it.
struct WithdrawOrders {
  GroupId group;
  int from = 0;
  int to = 0;
};

}  // namespace bellows
