#pragma once

#include <vector>

#include "control/groups/footprint.h"
#include "model/node_set.h"

namespace bellows {

// Some nodes, added up. Each group keeps its own, so that a change counts no other group again.
struct Subtotal {
  std::vector<NodeId> serving;    // Nodes that are or may become capacity.
  std::vector<NodeId> departing;  // The rest.
  Resources capacity;             // Of those that serve.
  Footprint footprint;            // Likewise.
  int failed = 0;                 // Unready, and the cloud says that the machine has failed.

  void add_serving(NodeId id, const Node& node, const Symbol& gpu_label) {
    serving.push_back(id);
    capacity += node.capacity;
    footprint.add(node, gpu_label);
  }

  void add(const Subtotal& other) {
    serving.insert(serving.end(), other.serving.begin(), other.serving.end());
    departing.insert(departing.end(), other.departing.begin(), other.departing.end());
    capacity += other.capacity;
    footprint.add(other.footprint);
    failed += other.failed;
  }
};

}  // namespace bellows
