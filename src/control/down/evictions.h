#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "control/options.h"
#include "control/turn.h"

namespace bellows {

// The evictions of one drain: sends them, retries the refused and waits for the pods to end.
class Evictions {
 public:
  struct Progress {
    bool is_over = false;  // Nothing is left to send or to wait for, as far as the watch shows.
    std::optional<std::string> failure;
  };

  Evictions(const Cluster& cluster, Turn& turn, const RemovalOptions& options);

  // Of these pods, the ones that go first: all of them, unless priorities are drained in bands.
  std::vector<const Pod*> first_band(std::vector<const Pod*> pods) const;

  // A pod that is not `required` is asked once, and waited for only as long as its grace period.
  void add(const Pod& pod, bool required);

  Duration grace_of(const Pod& pod) const;  // Its own, within the cap that applies to it.

  bool knows(const Pod& pod) const { return entries_->contains(pod.ref.uid); }

  // Whether there is no point in waiting longer for the pod.
  bool has_given_up_on(const Pod& pod) const;

  // Makes the pods whose eviction was refused unknown again. Returns whether there were any.
  bool forget_refused();

  // Whether a budget, or anything else, has refused a pod that must go.
  bool is_held_up() const;

  // Whether the successors of the evicted pods have been bound, or have had their time.
  bool have_landed();

  // On a dead node no kubelet will confirm that a pod has ended.
  Progress advance(bool node_is_ready);

 private:
  struct Entry {
    ObjectRef pod;
    Duration grace;
    bool required = true;
    bool is_sending = false;
    bool given_up = false;
    Instant send_at;
    std::optional<Instant> accepted_at;
    std::string refusal;
  };

  const RemovalOptions::Band* band_of(const Pod& pod) const;
  void send(Entry& entry);
  std::optional<std::string> give_up(Entry& entry, std::string why, bool matters);

  const Cluster& cluster_;
  Turn& turn_;
  const RemovalOptions& options_;
  Instant progressed_at_;
  std::set<ScopedName> owners_;         // Of the pods whose successors are awaited.
  std::optional<Instant> released_at_;  // When their controllers became free to replace them.

  // Shared with the writes under way, which may outlive the drain.
  std::shared_ptr<std::map<Uid, Entry>> entries_ = std::make_shared<std::map<Uid, Entry>>();
};

}  // namespace bellows
