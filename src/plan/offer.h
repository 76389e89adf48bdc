#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/group.h"
#include "model/node.h"
#include "model/placement.h"
#include "model/shape.h"
#include "plan/price.h"

namespace bellows {

// A node as it is expected to be once it is ready.
struct PredictedNode {
  Node node;  // Without a name or a hostname label.
  std::vector<Shape> daemons;
  int peers = 0;  // How many nodes its group has in the same zone.

  Resources free() const;  // What its daemons leave.
};

// Which zone gets a group's next node after `ahead` others: the cloud fills the emptiest first.
std::size_t next_zone(std::span<const PredictedNode> zones, int ahead = 0);

// Adds the node and its daemons under a name that no other node of the placement has.
NodeId add_predicted(Placement& placement, const PredictedNode& predicted);

// What one group can sell.
struct Offer {
  GroupId group;

  // A node of each of its zones; never empty. The buyer cannot choose among them: see next_zone.
  std::vector<PredictedNode> next;

  int size = 0;
  int max_size = 0;
  std::vector<Quota> quotas;  // The cloud's, and the cluster's own limits.
  double hourly_price = 0;
  bool is_spot = false;
  bool is_burstable = false;
};

}  // namespace bellows
