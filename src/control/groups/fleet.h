#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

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

// All the groups and what has become of their machines. Work follows what changed.
class Fleet {
 public:
  struct Totals {
    NodeCounts nodes;
    std::map<std::string, int> taints;
    std::vector<NodeId> serving;    // Nodes that are or may become capacity, in any group or none.
    std::vector<NodeId> departing;  // The rest.
    bool healthy = true;
    bool has_anonymous_node = false;  // A ready worker that no instance can be matched to.
  };

  struct Membership {
    TrackedGroup* group = nullptr;
    const Member* member = nullptr;

    explicit operator bool() const { return member != nullptr; }
  };

  Fleet(const Cluster& cluster, Turn& turn, const Options& options, ProviderTraits traits);

  void put(Group report);
  void erase(const GroupId& id);
  void set_listing(Result<> outcome);
  void set_rules(std::vector<GroupRule> rules);
  void growth_failed(GrowthFailed failure) { growth_failures_.push_back(std::move(failure)); }
  void node_changed(NodeId id, const Node& node);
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
  const Totals& totals() const { return totals_; }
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
  void index(const TrackedGroup& group);
  void total_up();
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

  // Where a Node belongs, by the provider ID or name that an instance gives for it. An entry
  // outlives its instance for as long as the Node does.
  absl::flat_hash_map<Symbol, std::pair<GroupId, InstanceId>> owners_;

  // The groups whose census holds each Node. A machine that is passed on is listed by two.
  absl::flat_hash_map<NodeId, absl::InlinedVector<GroupId, 1>> holders_;
};

}  // namespace bellows
