#pragma once

#include <map>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "control/groups/tracked_group.h"

namespace bellows {

struct Membership {
  TrackedGroup* group = nullptr;
  const Member* member = nullptr;

  explicit operator bool() const { return member != nullptr; }
};

// Which group each Node belongs to. A group must stay where it is until it has been withdrawn.
class Directory {
 public:
  explicit Directory(const Cluster& cluster) : cluster_(cluster) {}

  void enter(TrackedGroup& group);  // After each census.
  void withdraw(const TrackedGroup& group);

  // Returns the groups that have a claim to it, some of them twice.
  absl::InlinedVector<TrackedGroup*, 4> node_changed(NodeId id, const Node& node);

  Membership membership(NodeId id) const;

  // The group that lists its machine, or that did so at some time in the Node's life.
  const TrackedGroup* owner(const Node& node) const;

  std::vector<NodeId> strays() const { return strays_.ids(); }  // Nodes that no census holds.

 private:
  struct Owner {
    TrackedGroup* group = nullptr;
    InstanceId instance;
  };
  struct Entries {
    std::vector<Symbol> keys;
    std::vector<NodeId> nodes;
  };

  void release_nodes(const TrackedGroup& group, Entries& entries);
  void drop_keys(const TrackedGroup& group, Entries& entries, bool all);
  void check_stray(NodeId id);

  const Cluster& cluster_;

  // By the provider ID or name that an instance gives for its Node. An entry outlives its instance
  // for as long as the Node does.
  absl::flat_hash_map<Symbol, Owner> owners_;

  // By node, the groups whose census holds it. A machine that is passed on is listed by two.
  std::vector<absl::InlinedVector<TrackedGroup*, 1>> holders_;

  std::map<GroupId, Entries> entries_;  // Of each group, in those two.
  NodeSet strays_;
};

}  // namespace bellows
