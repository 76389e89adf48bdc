#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "control/groups/directory.h"
#include "control/groups/setbacks.h"
#include "control/groups/tracked_group.h"
#include "control/turn.h"

namespace bellows {

// A time during which the cluster could not be seen.
struct Gap {
  Instant began;
  Duration length;
  bool is_restart = false;
};

// All the groups and what has become of their machines. A change counts only the groups that it
// touches again, and the nodes that are in no group.
class Fleet {
 public:
  // Of all nodes, in any group or none.
  struct Totals : Subtotal {
    NodeCounts nodes;
    bool healthy = true;
    std::vector<NodeId> anonymous;  // Workers with no provider ID, that match no instance.
  };

  using Membership = bellows::Membership;

  Fleet(const Cluster& cluster, Turn& turn, const Options& options, ProviderTraits traits);

  void put(Group report);
  void erase(const GroupId& id);
  void set_listing(Result<> outcome);
  void set_rules(std::vector<GroupRule> rules);
  void growth_failed(GrowthFailed failure) { growth_failures_.push_back(std::move(failure)); }

  // Once the cluster has the change. A Node that is replaced leaves and comes.
  void node_came(NodeId id) { count_node(id, cluster_.placement().node(id), 1); }
  void node_left(NodeId id, const Node& node) { count_node(id, node, -1); }

  void daemons_changed(bool known);
  void touch(const GroupId& id) { dirty_.insert(id); }

  void recall(std::map<GroupId, GroupMemory> memory) { recalled_ = std::move(memory); }
  std::map<GroupId, GroupMemory> memory() const;

  // The cluster can be seen again, or for the first time.
  void wake(const Gap& gap);

  // Brings every changed group up to date. Returns whether there was any change.
  bool refresh();
  bool is_current() const { return !totals_dirty_; }  // No Node has changed since.

  std::map<GroupId, TrackedGroup>& groups() { return groups_; }
  const std::map<GroupId, TrackedGroup>& groups() const { return groups_; }
  TrackedGroup* find(const GroupId& id);
  Membership membership(const NodeName& node);
  Membership membership(NodeId id) { return directory_.membership(id); }

  // A Node in use that matches no instance, and that this one of the group's could be.
  const Node* possible_node(const TrackedGroup& group, const Instance& instance) const;
  // It is of no use, and is no Node's machine.
  bool is_disposable(const TrackedGroup& group, const Member& member) const;

  const Totals& totals() const { return totals_; }
  const std::map<std::string, int>& taints() const { return taints_; }  // Counted by type.
  bool is_listed() const { return ever_listed_; }
  const Result<>& listing() const { return listing_; }
  const ProviderTraits& traits() const { return traits_; }
  const Readiness& readiness() const { return readiness_; }
  Setbacks& setbacks() { return setbacks_; }

 private:
  void resolve(TrackedGroup& group);
  void update(TrackedGroup& group);
  void notice_other_writers(TrackedGroup& group);
  void count_members(TrackedGroup& group);
  void settle_hold(TrackedGroup& group);
  void count_node(NodeId id, const Node& node, int delta);
  void add_up(TrackedGroup& group);
  void total_up();
  void count_strays();
  bool too_many_unready(int unready, int of) const;
  bool has_survivor(Instant since, const Gap& gap) const;
  bool can_be_stopped() const;
  bool is_all_empty() const;

  const Cluster& cluster_;
  Turn& turn_;
  const Options& options_;
  ProviderTraits traits_;
  Readiness readiness_;
  Setbacks setbacks_;

  std::map<GroupId, TrackedGroup> groups_;
  std::vector<GroupRule> rules_;
  std::map<GroupId, GroupMemory> recalled_;
  Result<> listing_;
  bool ever_listed_ = false;
  bool daemon_sets_known_ = true;
  Instant woke_at_;

  std::set<GroupId> dirty_;
  bool totals_dirty_ = true;
  std::vector<GrowthFailed> growth_failures_;
  Totals totals_;
  std::map<std::string, int> taints_;
  Directory directory_{cluster_};
};

}  // namespace bellows
