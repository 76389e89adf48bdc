#include "control/down/removal.h"

#include <algorithm>

namespace bellows {
namespace {

// How long to wait when a look shows pods that the watch does not.
constexpr Duration kLookAgain = 1s;

constexpr Duration kAskAgain = 5s;

// Pods that tolerate the taint may keep landing.
constexpr int kMostRoundsOfLatecomers = 2;

// A node that is lost anyway is left by every pod that will be replaced.
const DrainRules kPreemptionRules{
    .skip_system_pods = false, .skip_local_storage = false, .skip_custom_controllers = false};

}  // namespace

Removal::Removal(const Means& means, const Node& node, Kind kind)
    : means_(means),
      kind_(kind),
      began_(means.turn.now()),
      evictions_(means.cluster, means.turn, means.options) {
  means.marks.want(node, Marks::Mark::kDeleting, began_);
}

void Removal::look_again(Instant at) {
  if (stage_ != Stage::kEmpty && stage_ != Stage::kListing) return;
  stage_ = Stage::kPausing;
  look_at_ = at;
  if (means_.turn.reached(at)) means_.turn.step_again();
}

std::optional<Instant> Removal::empty_since() const {
  return stage_ == Stage::kEmpty ? std::optional(look_at_) : std::nullopt;
}

std::optional<Abort> Removal::advance(NodeId id) {
  Turn& turn = means_.turn;
  const Node node = means_.cluster.placement().node(id);

  if (stage_ == Stage::kTainting) {
    const std::optional<Result<>> tainted = means_.marks.deletion_taint(node.name);
    if (!tainted) return std::nullopt;
    if (!*tainted) return Abort{"it could not be tainted: " + tainted->error().message, true};
    turn.note(Notice::About::kNode, node.ref(), "ScaleDown",
              "marked the node as toBeDeleted/unschedulable");
    const Duration pause = kind_ == Kind::kPreemption ? 0s : means_.pause(turn.now() - began_);
    look_at_ = after(turn.now(), pause);
    stage_ = Stage::kPausing;
  }
  const bool has_taint = node.taint(kDeletionTaint) != nullptr;
  if (std::exchange(had_taint_, has_taint) && !has_taint) return Abort{"someone lifted its taint"};

  if (stage_ == Stage::kListing && listing_->has_value()) {
    const Outcome& listed = **listing_;
    if (listed) {
      if (auto abort = look(id, *listed)) return abort;
    } else if (kind_ == Kind::kPreemption) {
      look_again(turn.now() + kLookAgain);
    } else {
      return Abort{"its pods could not be listed: " + listed.error().message, true};
    }
  }
  if (stage_ == Stage::kEvicting) {
    const Evictions::Progress progress = evictions_.advance(node.ready);
    if (progress.failure) return Abort{*progress.failure, true};
    if (is_pacing_ ? evictions_.have_landed() : progress.is_over) stage_ = Stage::kPausing;
  }
  // A budget may yet let a pod go in good order before the cloud takes the node.
  if (stage_ == Stage::kEmpty && kind_ == Kind::kPreemption && evictions_.forget_refused()) {
    look_again(turn.now() + kAskAgain);
  }
  if (stage_ == Stage::kPausing && !(delayed_since_ && is_delayed(node)) &&
      turn.reached(look_at_)) {
    stage_ = Stage::kListing;
    listing_ = std::make_shared<std::optional<Outcome>>();
    turn.send(ListPods{node.name},
              [listing = listing_](const Outcome& outcome) { *listing = outcome; });
  }
  return std::nullopt;
}

std::optional<Abort> Removal::look(NodeId id, const std::vector<Pod>& listed) {
  const Instant now = means_.turn.now();
  std::vector<const Pod*> unasked;
  bool awaits_exit = false;
  for (const Pod& pod : listed) {
    first_seen_.try_emplace(pod.ref.uid, now);
    if (!evictions_.knows(pod)) unasked.push_back(&pod);
    awaits_exit |= evictions_.knows(pod) && !evictions_.has_given_up_on(pod);
  }
  const DrainRules& rules = kind_ == Kind::kPreemption ? kPreemptionRules : means_.rules;
  const Drain drain = assess_drain(unasked, means_.cluster, rules, now);
  if (auto abort = object_to(id, drain)) return abort;
  has_looked_ = true;

  look_at_ = now;
  has_unasked_ = !drain.movers.empty();
  is_pacing_ &= has_unasked_;
  if (awaits_exit && !is_pacing_) {
    look_at_ += kLookAgain;
    stage_ = Stage::kEvicting;
  } else if (!drain.movers.empty()) {
    stage_ = evict_movers(id, drain);
  } else if (evict_daemons(drain)) {
    stage_ = Stage::kEvicting;
  } else if (may_still_run(id, listed)) {
    look_at_ += kAskAgain;
    stage_ = Stage::kEvicting;
  } else {
    stage_ = is_delayed(means_.cluster.placement().node(id)) ? Stage::kPausing : Stage::kEmpty;
  }
  return std::nullopt;
}

std::optional<Abort> Removal::object_to(NodeId id, const Drain& drain) {
  if (kind_ == Kind::kPreemption) return std::nullopt;

  // Once under way, the drain's own evictions use up budgets, and the rest wait their turn.
  if (!drain.blockers.empty() &&
      (!has_looked_ || drain.blockers.front().cause != Blocker::Cause::kBudgetExhausted)) {
    return Abort{drain.blockers.front().text()};
  }
  if (drain.awaits_completion) return Abort{"a pod has asked to run to completion on it"};
  if (drain.movers.empty()) return std::nullopt;

  // Pods that await a later wave are among the movers too.
  const auto latecomer = std::ranges::find_if(drain.movers, [&](const Pod* pod) {
    return has_looked_ && first_seen_.at(pod->ref.uid) == means_.turn.now();
  });
  const bool came_late = latecomer != drain.movers.end();
  if (kind_ == Kind::kEmpty || (came_late && ++latecomer_rounds_ > kMostRoundsOfLatecomers)) {
    const Pod& pod = came_late ? **latecomer : *drain.movers.front();
    Abort abort{fmt::format("pod {} has landed on it", pod.ref.text())};
    if (came_late && pod.shape->node_rules->tolerates({.key = kDeletionTaint})) {
      abort.returner = {pod.ref.ns, pod.traits->owner};
    }
    return abort;
  }
  return means_.find_room(id, drain);
}

bool Removal::has_more_to_evict() const {
  return kind_ == Kind::kDrain && (!has_looked_ || has_unasked_ || evictions_.is_held_up());
}

Removal::Stage Removal::evict_movers(NodeId id, const Drain& drain) {
  const std::vector<const Pod*> band = evictions_.first_band(drain.movers);
  const std::vector<const Pod*> wave = kind_ == Kind::kDrain ? means_.first_wave(id, band) : band;
  has_unasked_ = wave.size() < drain.movers.size();
  if (wave.empty()) {
    look_at_ += kLookAgain;
    return Stage::kPausing;
  }
  is_pacing_ = wave.size() < band.size();
  for (const Pod* pod : wave) evictions_.add(*pod, kind_ == Kind::kDrain);
  return Stage::kEvicting;
}

// DaemonSet pods go last, so that the others have DNS and logging until they end.
bool Removal::evict_daemons(const Drain& drain) {
  if (kind_ == Kind::kPreemption || std::exchange(daemons_asked_, true)) return false;

  std::vector<const Pod*> next;
  const bool by_default = kind_ == Kind::kEmpty ? means_.options.evict_daemons_when_empty
                                                : means_.options.evict_daemons_when_drained;
  std::ranges::copy_if(drain.daemons, std::back_inserter(next), [&](const Pod* pod) {
    return pod->traits->evict_daemon.value_or(by_default);
  });
  const bool required = kind_ == Kind::kDrain && !means_.options.bands.empty();
  for (const Pod* pod : next) evictions_.add(*pod, required);
  return !next.empty();
}

// A pod may only seem long overdue because this machine's clock is ahead of the API server's.
bool Removal::may_still_run(NodeId id, const std::vector<Pod>& listed) const {
  const Instant now = means_.turn.now();
  return kind_ != Kind::kPreemption && means_.cluster.placement().node(id).ready &&
         std::ranges::any_of(listed, [&](const Pod& pod) {
           return !evictions_.knows(pod) && is_long_terminating(pod, now) &&
                  now < after(first_seen_.at(pod.ref.uid), evictions_.grace_of(pod));
         });
}

bool Removal::is_delayed(const Node& node) {
  if (!node.deletion_delayed) return false;
  if (!delayed_since_) delayed_since_ = means_.turn.now();
  return !means_.turn.reached(after(*delayed_since_, means_.options.deletion_delay_timeout));
}

}  // namespace bellows
