#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/down/removal.h"
#include "control/groups/orders.h"
#include "control/up/waiting_pods.h"
#include "plan/rehearsal.h"

namespace bellows {

// The removals under way. It calls one off at any doubt, and hands emptied nodes to their provider
// in batches.
class Removals {
 public:
  // When a removal from a group last began, last failed, and last failed at the provider.
  struct History {
    std::optional<Instant> began;
    std::optional<Instant> failed;
    std::optional<Instant> refused;  // None once another has succeeded.
  };

  struct Ended {
    NodeName node;
    std::optional<std::string> why_not;  // If it was called off.
  };

  Removals(Cluster& cluster, Fleet& fleet, Orders& orders, Marks& marks, const WaitingPods& waiting,
           Turn& turn, const Options& options, const DrainRules& rules);

  void begin(const Fleet::Membership& membership, Removal::Kind kind);

  // With the event that says so.
  void begin(const Fleet::Membership& membership, const Drain& drain, double utilization);

  // While the view is not whole, nothing is evicted or removed.
  void advance(bool view_is_whole);

  // Calls off those that can still be called off.
  void abort_all(const std::string& why);

  bool contains(const NodeName& node) const { return entries_.contains(node); }
  int count(std::optional<Removal::Kind> kind = std::nullopt) const;

  // Whether a drain waits for evicted pods' successors to be bound, wherever that may be.
  bool awaits_landing() const;

  // How many nodes the group will lose that its target still counts.
  int pending_in(const TrackedGroup& group) const;

  void for_each(absl::FunctionRef<void(NodeId, const Drain&)> visit) const;

  // Closes the nodes that are going or starting, and holds room for the pods that leave or wait.
  void rehearse(Rehearsal& rehearsal, std::optional<NodeId> except = std::nullopt) const;

  // The nodes whose removal has ended, one way or the other, since this was last asked.
  std::vector<Ended> take_ended() { return std::exchange(ended_, {}); }

  // Controllers whose pods have lately come back to a node that they were evicted from.
  std::set<ScopedName> returners();

  // Whether the provider has lately failed to remove one of the group's machines.
  bool is_refused(const GroupId& group) const;

  const std::map<GroupId, History>& history() const { return history_; }
  Instant last_drain() const { return last_drain_; }

 private:
  struct Entry {
    Removal removal;
    ObjectRef node;
    GroupId group;
    InstanceId instance;
    bool was_ready = true;
    bool is_reusable = true;  // If it were stopped and started again, it would take pods.
    bool is_ordered = false;
    bool has_waited_for_batch = false;
    int refusals = 0;
    std::optional<Instant> blocked_since;
    bool was_ordered = false;
    std::optional<Instant> may_land_until;  // An order for it got no answer.
    std::optional<Abort> called_off;        // It keeps its taint until that order is ruled out.
  };

  std::optional<Abort> advance(Entry& entry, NodeId id, bool view_is_whole);
  std::optional<Abort> find_room(NodeId id, const Drain& drain);
  std::vector<const Pod*> first_wave(NodeId id, std::vector<const Pod*> pods);
  Duration pause(Duration taint_latency);
  void order_batch(TrackedGroup& group, const std::vector<NodeName>& siblings);
  bool make_whole(const TrackedGroup& group, const std::vector<NodeName>& batch,
                  RemoveInstances& order);
  void order_ended(const NodeName& name, const Outcome& outcome);
  bool is_gone(const Entry& entry) const;
  void lose(const NodeName& name);
  void conclude(const NodeName& name);
  void abort(const NodeName& name, Abort abort);

  Cluster& cluster_;
  Fleet& fleet_;
  Orders& orders_;
  const WaitingPods& waiting_;
  Turn& turn_;
  Removal::Means means_;

  std::map<NodeName, Entry> entries_;
  std::vector<Ended> ended_;
  std::map<GroupId, History> history_;
  std::map<ScopedName, Instant> returned_at_;
  std::map<GroupId, Instant> batch_due_;
  std::deque<std::pair<Instant, Duration>> taint_latencies_;
  Instant last_drain_;
};

}  // namespace bellows
