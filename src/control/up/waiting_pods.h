#pragma once

#include <optional>
#include <vector>

#include "control/options.h"
#include "control/turn.h"
#include "control/up/trend.h"
#include "model/cluster.h"

namespace bellows {

// Pods of one shape and priority that have no node.
struct Waiting {
  Shape shape;
  std::int32_t priority = 0;
  std::vector<const Pod*> pods;  // Oldest first.
  int foreseen = 0;              // Replicas that their controller has not created yet.

  int count() const { return static_cast<int>(pods.size()) + foreseen; }
};

// Which pods want a node, and when a stream of them has paused for long enough to plan.
class WaitingPods {
 public:
  struct Counts {
    int unschedulable = 0;
    int unprocessed = 0;
    int foreseen = 0;
    int foreseen_over_limit = 0;
  };

  WaitingPods(const Cluster& cluster, Turn& turn, const ScaleUpOptions& options);

  // Whether nodes may be bought for it, once it is old enough.
  bool is_candidate(const Pod& pod) const;

  // The pod has just become a candidate. Two make a stream, and a standby never takes them away.
  void arrived(const Pod& pod) {
    if (arrivals_.size() < 2) arrivals_.push_back(pod.ref.uid);
    trend_.note(pod.shape, turn_.now());
  }

  // False while more pods are likely to follow at once. A lone pod is not kept waiting.
  bool gathered();

  // Those to buy for, highest priority first.
  std::vector<Waiting> candidates();

  // Pods that do not exist yet, and are likely to follow those that came since the last call.
  std::vector<Demand> likely_next() { return trend_.end_batch(turn_.now()); }

  // All that will want room, whether or not the scheduler has looked at them.
  std::vector<Waiting> expected() const;

  const Counts& counts() const { return counts_; }
  Instant next_ripe() const { return next_ripe_; }  // When a pod that is too young no longer is.

 private:
  bool wants_room(const Pod& pod) const;
  bool is_bypassed(const Pod& pod) const;
  bool has_company(const Pod& pod) const;
  std::vector<Waiting> group(const std::vector<const Pod*>& pods, Counts& counts) const;

  const Cluster& cluster_;
  Turn& turn_;
  const ScaleUpOptions& options_;
  std::vector<Uid> arrivals_;
  Instant last_arrival_;
  std::optional<Duration> pause_;  // The silence that ends a gathering, while pods stream in.
  std::optional<Instant> gathering_since_;
  Trend trend_;
  Instant next_ripe_ = kNever;
  Counts counts_;
};

}  // namespace bellows
