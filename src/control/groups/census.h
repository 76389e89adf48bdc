#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "control/groups/readiness.h"
#include "control/status.h"
#include "model/cluster.h"
#include "model/group.h"

namespace bellows {

// What an instance is to the autoscaler, by what both its provider and its Node say.
enum class Standing {
  kAwaited,   // No Node yet, and still in time.
  kStarting,  // Its Node is not usable yet, and still in time.
  kReady,
  kUnready,
  kSuspended,
  kLost,     // Its Node has gone, and may yet come back.
  kOverdue,  // No Node, and out of time.
  kFailed,
  kStopped,
  kEvicted,
  kLeaving,
};

// Whether it is a node that its group still counts on.
constexpr bool is_serving(Standing standing) {
  return standing >= Standing::kStarting && standing <= Standing::kSuspended;
}

// Whether it will never be of use.
constexpr bool is_dead(Standing standing) {
  return standing == Standing::kOverdue || standing == Standing::kFailed ||
         standing == Standing::kEvicted;
}

struct Member {
  Instance instance;
  std::optional<NodeId> node;
  Standing standing = Standing::kAwaited;
  Instant usable_since = kNever;
  bool is_newcomer = false;  // This process saw its Node appear, and has not seen it fail since.
};

// Squares one group's target with its instances and their Nodes.
class Census {
 public:
  struct Conditions {
    const Cluster& cluster;
    const Readiness& readiness;
    const GroupSettings& settings;
    const Resources& expected;  // A new node is not usable until it offers each of these.
    Instant now;
  };

  // What went wrong with new machines since the last count.
  struct Setbacks {
    std::vector<Error> failures;
    int timed_out = 0;
  };

  Setbacks take(const Group& group, const Conditions& conditions);

  // Time that passed unseen counts against nothing. After a stop, nor does the time before it.
  void postpone_deadlines(Duration unseen, Instant now);
  void restart_deadlines(Instant now) { postpone_deadlines(Duration::max(), now); }

  // Until then, a node that is not usable is booting, however old its Node is.
  void expect_boots_until(Instant time) { waking_until_ = time; }

  // The orders that have no instance will never get one.
  void write_off_unfilled() { written_off_ = unfilled_; }

  const std::vector<Member>& members() const { return members_; }

  // Of those, the ones that serve, and that the cloud is about to take or that have our taints.
  const std::vector<Member>& marked() const { return marked_; }

  const Member* find(const InstanceId& id) const;
  int count(Standing standing) const { return counts_[std::to_underlying(standing)]; }
  int dead() const;  // Instances that are of no use and have yet to be removed.
  NodeCounts node_counts() const { return node_counts_; }

  // Machines on their way that have no Node yet, and those too whose Node is starting.
  int awaited() const { return awaited_; }
  int arriving() const { return awaited_ + count(Standing::kStarting); }

  int written_off() const { return written_off_; }
  bool has_served() const;  // Whether any of its instances has been seen usable.
  Instant next_deadline() const { return next_deadline_; }
  Instant last_arrival() const { return last_arrival_; }  // When a node last became usable.

 private:
  struct History {
    std::size_t index = 0;
    std::optional<Standing> standing;
    std::optional<Instant> waiting_since;  // For a Node.
    std::optional<Instant> booting_since;  // For an old Node to be usable again.
    std::optional<Instant> joined_at;
    std::optional<Instant> registered_at;  // If this process saw its Node appear.
    Instant usable_since = kNever;
    bool was_usable = false;
    bool has_settled = false;  // It was usable for so long that losing that is a fault.
  };

  Standing judge(const Member& member, History& history, const Conditions& conditions);
  Standing judge_nodeless(const Instance& instance, History& history, const Conditions& conditions);
  Standing judge_node(const Member& member, History& history, const Conditions& conditions);
  int count_unfilled(int unfilled, const Conditions& conditions);
  void tally(const Conditions& conditions);
  bool in_time(Instant since, Duration limit, Instant now);

  std::vector<Member> members_;
  std::vector<Member> marked_;
  absl::flat_hash_map<InstanceId, History> histories_;
  std::array<int, std::to_underlying(Standing::kLeaving) + 1> counts_{};
  NodeCounts node_counts_;
  int awaited_ = 0;
  int unfilled_ = 0;
  int written_off_ = 0;
  std::optional<Instant> unfilled_since_;
  Instant waking_until_;
  Instant last_arrival_;
  Instant next_deadline_ = kNever;
};

}  // namespace bellows
