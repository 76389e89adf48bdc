#include "control/down/evictions.h"

#include <algorithm>

#include "plan/drain_rules.h"

namespace bellows {
namespace {

constexpr Duration kRetryAfter = 5s;
constexpr Duration kKubeletSlack = 30s;
constexpr Duration kLandingTime = 5s;

}  // namespace

Evictions::Evictions(const Cluster& cluster, Turn& turn, const RemovalOptions& options)
    : cluster_(cluster), turn_(turn), options_(options) {}

const RemovalOptions::Band* Evictions::band_of(const Pod& pod) const {
  const RemovalOptions::Band* found = nullptr;
  for (const RemovalOptions::Band& band : options_.bands) {
    if (found == nullptr || band.priority <= pod.traits->priority.value_or(0)) found = &band;
  }
  return found;
}

std::vector<const Pod*> Evictions::first_band(std::vector<const Pod*> pods) const {
  if (pods.empty()) return pods;
  const auto band = [&](const Pod* pod) { return band_of(*pod); };
  const RemovalOptions::Band* lowest = band(std::ranges::min(pods, {}, band));
  std::erase_if(pods, [&](const Pod* pod) { return band(pod) != lowest; });
  return pods;
}

Duration Evictions::grace_of(const Pod& pod) const {
  const RemovalOptions::Band* band = band_of(pod);
  const Duration cap = band != nullptr ? band->max_grace : options_.max_grace;
  return cap > 0s ? std::min(cap, pod.traits->grace) : pod.traits->grace;
}

void Evictions::add(const Pod& pod, bool required) {
  if (!entries_->try_emplace(pod.ref.uid, Entry{pod.ref, grace_of(pod), required}).second) return;
  progressed_at_ = turn_.now();
  if (std::exchange(released_at_, std::nullopt)) owners_.clear();
  owners_.insert({pod.ref.ns, pod.traits->owner});
  turn_.note(Notice::About::kPod, pod.ref, "ScaleDown", "deleting pod for node scale down");
}

bool Evictions::has_given_up_on(const Pod& pod) const {
  const auto found = entries_->find(pod.ref.uid);
  return found != entries_->end() && found->second.given_up;
}

bool Evictions::forget_refused() {
  return std::erase_if(*entries_, [](const auto& entry) {
           return entry.second.given_up && !entry.second.accepted_at;
         }) > 0;
}

bool Evictions::is_held_up() const {
  return std::ranges::any_of(*entries_, [](const auto& one) {
    const Entry& entry = one.second;
    return entry.required && !entry.accepted_at && !entry.given_up && !entry.refusal.empty();
  });
}

bool Evictions::have_landed() {
  for (const auto& [uid, entry] : *entries_) {
    const Pod* pod = cluster_.find_pod(uid);
    if (pod != nullptr && !entry.given_up && !is_replaced(*pod)) return false;
  }
  if (!released_at_) released_at_ = turn_.now();
  const auto is_awaited = [&](const Pod* pod) {
    return pod->scheduling == Scheduling::kUnprocessed &&
           owners_.contains({pod->ref.ns, pod->traits->owner});
  };
  const auto is_short = [&](const auto& shortage) {
    return owners_.contains(shortage.first->ref.scoped_name());
  };
  return (std::ranges::none_of(cluster_.unbound_pods(), is_awaited) &&
          std::ranges::none_of(cluster_.short_workloads(), is_short)) ||
         turn_.reached(*released_at_ + kLandingTime);
}

Evictions::Progress Evictions::advance(bool node_is_ready) {
  for (const auto& [uid, entry] : *entries_) {
    progressed_at_ = std::max(progressed_at_, entry.accepted_at.value_or(Instant()));
  }
  Progress progress{.is_over = true};
  for (auto& [uid, entry] : *entries_) {
    if (entry.given_up || (entry.accepted_at && cluster_.find_pod(uid) == nullptr)) continue;
    std::optional<std::string> failure;
    if (entry.accepted_at) {
      const Duration wait = entry.required ? kKubeletSlack : 0s;
      if (turn_.reached(after(*entry.accepted_at + wait, entry.grace))) {
        failure = give_up(entry, "did not end within its grace period", node_is_ready);
      }
    } else if (!entry.is_sending) {
      // A drain that is making progress is not abandoned, however slowly a budget lets it go.
      if (!entry.refusal.empty() &&
          (!entry.required || turn_.reached(after(progressed_at_, options_.max_eviction_time)))) {
        failure = give_up(entry, "could not be evicted: " + entry.refusal, true);
        turn_.count({.of = Tally::Of::kEvictedPods, .reason = "failed"});
      } else if (turn_.reached(entry.send_at)) {
        send(entry);
      }
    }
    if (failure) return {.failure = failure};
    progress.is_over &= entry.given_up;
  }
  return progress;
}

std::optional<std::string> Evictions::give_up(Entry& entry, std::string why, bool matters) {
  entry.given_up = true;
  if (!entry.required || !matters) return std::nullopt;
  why = fmt::format("pod {} {}", entry.pod.text(), why);
  turn_.warn(Notice::About::kPod, entry.pod, "ScaleDownFailed",
             "failed to delete pod for ScaleDown: " + why);
  return why;
}

void Evictions::send(Entry& entry) {
  entry.is_sending = true;
  turn_.send(EvictPod{entry.pod, entry.grace}, [&turn = turn_, entries = entries_,
                                                uid = entry.pod.uid](const Outcome& outcome) {
    Entry& sent = entries->at(uid);
    sent.is_sending = false;
    if (outcome) {
      sent.accepted_at = turn.now();
      turn.count({.of = Tally::Of::kEvictedPods, .reason = "succeeded"});
    } else {
      sent.refusal = outcome.error().message.empty() ? "refused" : outcome.error().message;
      sent.send_at = turn.now() + kRetryAfter;
    }
  });
}

}  // namespace bellows
