#include "control/up/waiting_pods.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

namespace bellows {
namespace {

// Controllers create 20 pods a second by default, so a longer pause is the end of a stream. One
// that goes on all the same is given longer pauses.
constexpr Duration kPause = 150ms;
constexpr Duration kLongestPause = 1s;

// One plan for a whole stream wastes far less than one for each part, and a boot takes much longer.
constexpr Duration kLongestGathering = 8s;

bool contains(const std::vector<Symbol>& names, const Symbol& name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

WaitingPods::WaitingPods(const Cluster& cluster, Turn& turn, const ScaleUpOptions& options)
    : cluster_(cluster), turn_(turn), options_(options) {}

bool WaitingPods::wants_room(const Pod& pod) const {
  const PodTraits& traits = *pod.traits;
  return pod.node.empty() && !pod.is_terminating() && pod.scheduling != Scheduling::kGated &&
         !traits.is_daemon && !traits.is_unreadable && !cluster_.is_expendable(traits) &&
         (pod.nominated_node.empty() || !cluster_.find_node(pod.nominated_node)) &&
         (options_.allowed_schedulers.empty() ||
          contains(options_.allowed_schedulers, traits.scheduler));
}

bool WaitingPods::is_bypassed(const Pod& pod) const {
  return pod.scheduling == Scheduling::kUnprocessed &&
         contains(options_.bypassed_schedulers, pod.traits->scheduler);
}

bool WaitingPods::is_candidate(const Pod& pod) const {
  return (pod.scheduling == Scheduling::kUnschedulable || is_bypassed(pod)) && wants_room(pod);
}

bool WaitingPods::has_company(const Pod& pod) const {
  const Workload* owner = cluster_.find_owner(pod);
  if (owner == nullptr) return false;
  const auto is_owner = [&](const auto& entry) { return entry.first == owner; };
  const auto is_queued_sibling = [&](const Pod* other) {
    return other != &pod && other->traits == pod.traits &&
           other->scheduling == Scheduling::kUnprocessed;
  };
  return std::ranges::any_of(cluster_.short_workloads(), is_owner) ||
         std::ranges::any_of(cluster_.unbound_pods(), is_queued_sibling);
}

bool WaitingPods::gathered() {
  const Instant now = turn_.now();
  trend_.forget_old(now);
  if (!arrivals_.empty()) {
    const Pod* pod = cluster_.find_pod(arrivals_.front());
    const Duration gap = now - last_arrival_;
    if (pause_ && gap < kLongestPause) {
      *pause_ = std::clamp(3 * gap, *pause_, kLongestPause);
    } else if (arrivals_.size() > 1 || gap < kPause || (pod != nullptr && has_company(*pod))) {
      pause_ = kPause;
    } else {
      pause_.reset();
    }
    if (pause_ && !gathering_since_) gathering_since_ = now;
    arrivals_.clear();
    last_arrival_ = now;
  }
  if (pause_ && gathering_since_) {
    if (!turn_.reached(std::min(last_arrival_ + *pause_, *gathering_since_ + kLongestGathering)))
      return false;
  }
  gathering_since_.reset();
  return true;
}

std::vector<Waiting> WaitingPods::candidates() {
  counts_ = {};
  next_ripe_ = kNever;
  std::vector<const Pod*> ripe;
  for (const Pod* pod : cluster_.unbound_pods()) {
    if (!is_candidate(*pod)) continue;
    ++(is_bypassed(*pod) ? counts_.unprocessed : counts_.unschedulable);
    const Duration delay = std::max(options_.new_pod_delay, pod->traits->scale_up_delay);
    const Instant ripe_at = after(pod->created, delay);
    if (delay <= 0s || ripe_at <= turn_.now()) {
      ripe.push_back(pod);
    } else {
      next_ripe_ = std::min(next_ripe_, ripe_at);
    }
  }
  return group(ripe, counts_);
}

std::vector<Waiting> WaitingPods::expected() const {
  std::vector<const Pod*> pods = cluster_.unbound_pods();
  std::erase_if(pods, [&](const Pod* pod) { return !wants_room(*pod); });
  Counts ignored;
  return group(pods, ignored);
}

std::vector<Waiting> WaitingPods::group(const std::vector<const Pod*>& pods, Counts& counts) const {
  std::vector<Waiting> waiting;
  absl::flat_hash_map<std::pair<Shape, std::int32_t>, std::size_t> index;
  const auto entry = [&](const Shape& shape, const PodTraits& traits) -> Waiting& {
    const std::int32_t priority = traits.priority.value_or(0);
    const auto [found, is_new] = index.try_emplace({shape, priority}, waiting.size());
    if (is_new) waiting.push_back({shape, priority});
    return waiting[found->second];
  };
  for (const Pod* pod : pods) entry(pod->shape, *pod->traits).pods.push_back(pod);

  if (options_.proactive) {
    int room = std::max(0, options_.pod_injection_limit - static_cast<int>(cluster_.pod_count()));
    for (const auto& [workload, missing] : cluster_.short_workloads()) {
      if (cluster_.is_expendable(*workload->traits)) continue;
      const int foreseen = std::min(missing, room);
      room -= foreseen;
      counts.foreseen += foreseen;
      counts.foreseen_over_limit += missing - foreseen;
      if (foreseen > 0) entry(workload->shape, *workload->traits).foreseen += foreseen;
    }
  }
  std::ranges::stable_sort(waiting, std::greater(), &Waiting::priority);
  return waiting;
}

}  // namespace bellows
