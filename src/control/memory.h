#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "control/settings.h"
#include "model/identity.h"
#include "model/labels.h"
#include "model/resources.h"
#include "model/taint.h"

namespace bellows {

// What a real node of a group showed.
struct LearnedNode {
  std::string machine_type;  // NodeTemplate::machine_type at the time.
  Resources capacity;
  Resources allocatable;
  Resources static_pods;      // What its mirror pods request.
  Labels labels;              // Without those that the template declared.
  std::vector<Taint> taints;  // Likewise.
  std::map<Symbol, int> attach_limits;
  std::vector<Symbol> features;
  Instant at;
  NodeName sole_witness;  // The only node that has shown those taints, unless several have.

  bool operator==(const LearnedNode&) const = default;
};

struct Backoff {
  Instant failed_at;
  Duration length;
  std::string code;
  std::string message;

  Instant until() const { return after(failed_at, length); }
  bool operator==(const Backoff&) const = default;
};

// What a group's earlier definitions left on the nodes that were made from them.
struct Legacy {
  std::optional<Instant> redefined_at;  // Nodes older than this are of some earlier size.
  std::set<Symbol> declared;            // Label and taint keys that a definition has had.

  bool operator==(const Legacy&) const = default;
};

struct Addition {
  Instant at;
  int nodes = 0;

  bool operator==(const Addition&) const = default;
};

struct GroupMemory {
  std::optional<LearnedNode> learned;
  std::optional<Backoff> backoff;
  std::optional<Instant> grown_at;
  std::optional<Instant> emptied_at;  // By someone else, which stops the group.
  std::set<InstanceId> parked;        // Instances that bellows stopped, and so may start.
  std::vector<Addition> additions;    // Of the last hour, while the group has a cap on them.
  Legacy legacy;

  bool operator==(const GroupMemory&) const = default;
};

struct MovesMemory {
  std::map<NodeName, Instant> announced;
  std::map<std::string, Instant> allowances;  // When each workload's is whole again.

  bool operator==(const MovesMemory&) const = default;
};

// What outlives the process. Losing it costs only time.
struct Memory {
  Instant saved_at;
  std::map<GroupId, GroupMemory> groups;
  std::map<NodeName, Instant> unneeded_since;
  MovesMemory moves;

  bool operator==(const Memory&) const = default;
};

}  // namespace bellows
