#include "control/groups/census.h"

#include <algorithm>

namespace bellows {
namespace {

using enum Standing;

constexpr Duration kSettlingTime = 1min;

// How far the Nodes may lag behind a provider that says that one has joined.
constexpr Duration kJoinLag = 1min;

std::optional<NodeId> node_of(const Instance& instance, const Cluster& cluster) {
  if (instance.provider_id.empty()) return cluster.find_node(instance.node);
  if (const auto id = cluster.find_node(instance.provider_id)) return id;
  const auto named = cluster.find_node(instance.node);
  return named && cluster.placement().node(*named).provider_id.empty() ? named : std::nullopt;
}

bool is_marked(const Node& node) {
  return node.preempted || node.taint(kDeletionTaint) != nullptr ||
         node.taint(kCandidateTaint) != nullptr;
}

bool counts_towards_target(Standing standing) { return standing < kStopped; }

// A machine that was started again still has the taint that it was stopped with. The taint that
// goes with a cordon is a controller's, and outlasts the cordon by a moment.
bool has_marks_of_removal(const Node& node) {
  static const Symbol kCordonTaint("node.kubernetes.io/unschedulable");
  return node.taint(kDeletionTaint) != nullptr ||
         (!node.cordoned && node.taint(kCordonTaint) != nullptr);
}

}  // namespace

Census::Setbacks Census::take(const Group& group, const Conditions& conditions) {
  Setbacks setbacks;
  auto earlier = std::exchange(histories_, {});
  histories_.reserve(group.instances.size());
  members_.clear();
  counts_ = {};
  next_deadline_ = kNever;

  for (const Instance& instance : group.instances) {
    History history = earlier[instance.id];
    Member member{instance, node_of(instance, conditions.cluster)};
    member.standing = judge(member, history, conditions);
    member.usable_since = history.usable_since;
    member.is_newcomer = history.registered_at && !history.has_settled;
    if (member.standing == kReady) last_arrival_ = std::max(last_arrival_, member.usable_since);

    const bool was_arriving = history.standing == kAwaited || history.standing == kStarting;
    const bool failed_to_start =
        was_arriving && member.standing == kUnready && instance.state == InstanceState::kFailed;
    if (failed_to_start || (member.standing == kFailed && history.standing != kFailed)) {
      setbacks.failures.push_back(instance.failure.value_or(Error{.message = "no cause given"}));
    } else if (was_arriving && !history.was_usable &&
               (member.standing == kOverdue || member.standing == kUnready)) {
      ++setbacks.timed_out;
    }
    ++counts_[std::to_underlying(member.standing)];
    history.standing = member.standing;
    history.index = members_.size();
    histories_[instance.id] = history;
    members_.push_back(std::move(member));
  }
  // Nothing new is on its way to a frozen group, whose instances may only be unread.
  const int filled = static_cast<int>(std::ranges::count_if(
      members_, [](const Member& member) { return counts_towards_target(member.standing); }));
  const int target =
      group.hold >= Hold::kFrozen ? std::min(group.target, filled + unfilled_) : group.target;
  setbacks.timed_out += count_unfilled(std::max(0, target - filled), conditions);

  // A rollout's surge is not extra capacity, so the target bounds what is on its way.
  awaited_ = std::max(0, target - (filled - count(kAwaited)) - written_off_);
  tally(conditions);
  return setbacks;
}

Standing Census::judge(const Member& member, History& history, const Conditions& conditions) {
  switch (member.instance.state) {
    case InstanceState::kDeleting:
      return kLeaving;
    case InstanceState::kEvicted:
      return kEvicted;
    case InstanceState::kStopped:
      history = {};
      return kStopped;
    default:
      return member.node ? judge_node(member, history, conditions)
                         : judge_nodeless(member.instance, history, conditions);
  }
}

Standing Census::judge_nodeless(const Instance& instance, History& history,
                                const Conditions& conditions) {
  history.usable_since = kNever;
  history.registered_at.reset();
  if (instance.state == InstanceState::kFailed && !instance.has_joined) return kFailed;
  const bool had_node = history.standing && (is_serving(*history.standing) || history.was_usable);

  // It may be running pods for some other cluster, so it is never ours to remove.
  if (instance.has_joined) {
    if (!history.joined_at) history.joined_at = conditions.now;
    return !had_node && in_time(*history.joined_at, kJoinLag, conditions.now) ? kAwaited : kLost;
  }
  if (!history.waiting_since) {
    history.waiting_since =
        !history.standing && unfilled_since_ ? *unfilled_since_ : conditions.now;
  }
  const Instant since = *history.waiting_since;
  if (!in_time(since, conditions.settings.provision_time, conditions.now)) return kOverdue;
  return had_node && conditions.now >= waking_until_ ? kLost : kAwaited;
}

Standing Census::judge_node(const Member& member, History& history, const Conditions& conditions) {
  const Node& node = conditions.cluster.placement().node(*member.node);
  const Instant now = conditions.now;
  const Duration startup_time = conditions.settings.startup_time;
  history.waiting_since.reset();
  if (node.suspended) return kSuspended;

  // Its timestamp is by the API server's clock, which may differ from ours.
  if (history.standing ? history.standing == kAwaited : awaited_ > 0) history.registered_at = now;
  const Instant registered = history.registered_at.value_or(node.created);

  const bool is_held_back = history.booting_since && has_marks_of_removal(node) && !node.preempted;
  const bool usable = conditions.readiness.is_usable(node) && !is_held_back;
  if (usable && (history.was_usable || offers_each(node, conditions.expected) ||
                 !in_time(registered, startup_time, now))) {
    history.usable_since = std::min(history.usable_since, now);
    history.was_usable = true;
    history.booting_since.reset();
    return kReady;
  }
  history.has_settled |= after(history.usable_since, kSettlingTime) <= now;
  history.usable_since = kNever;
  if (member.instance.state == InstanceState::kFailed) return kUnready;

  const bool is_booting = now < waking_until_ || history.standing == kStopped ||
                          member.instance.state == InstanceState::kCreating;
  if (is_booting && !history.booting_since) history.booting_since = now;
  if (history.booting_since && in_time(*history.booting_since, startup_time, now)) return kStarting;
  return !history.has_settled && in_time(registered, startup_time, now) ? kStarting : kUnready;
}

// Returns how many have just run out of time.
int Census::count_unfilled(int unfilled, const Conditions& conditions) {
  if (unfilled > unfilled_ || !unfilled_since_) unfilled_since_ = conditions.now;
  unfilled_ = unfilled;
  written_off_ = std::min(written_off_, unfilled);
  if (unfilled == written_off_) {
    unfilled_since_.reset();
    return 0;
  }
  if (in_time(*unfilled_since_, conditions.settings.provision_time, conditions.now)) return 0;
  unfilled_since_.reset();
  return unfilled - std::exchange(written_off_, unfilled);
}

void Census::tally(const Conditions& conditions) {
  node_counts_ = {.ready = count(kReady),
                  .not_started = count(kStarting),
                  .suspended = count(kSuspended),
                  .unready = count(kUnready),
                  .unregistered = count(kAwaited) + count(kLost),
                  .long_unregistered = count(kOverdue)};
  marked_.clear();
  for (const Member& member : members_) {
    if (!member.node) continue;
    const Node& node = conditions.cluster.placement().node(*member.node);
    if (is_serving(member.standing) && is_marked(node)) marked_.push_back(member);
    if (member.standing == kStopped) ++node_counts_.suspended;
    if (member.standing == kEvicted || member.standing == kLeaving) ++node_counts_.being_deleted;
    if (member.standing == kUnready && conditions.readiness.only_lacks_gpu(node)) {
      ++node_counts_.resource_unready;
    }
  }
}

bool Census::in_time(Instant since, Duration limit, Instant now) {
  const Instant deadline = after(since, limit);
  if (now >= deadline) return false;
  next_deadline_ = std::min(next_deadline_, deadline);
  return true;
}

void Census::postpone_deadlines(Duration unseen, Instant now) {
  const auto postpone = [&](std::optional<Instant>& since) {
    if (since) since = std::min(after(*since, unseen), now);
  };
  postpone(unfilled_since_);
  for (auto& [id, history] : histories_) {
    postpone(history.waiting_since);
    postpone(history.booting_since);
  }
}

const Member* Census::find(const InstanceId& id) const {
  const auto found = histories_.find(id);
  return found == histories_.end() ? nullptr : &members_[found->second.index];
}

int Census::dead() const { return count(kOverdue) + count(kFailed) + count(kEvicted); }

bool Census::has_served() const {
  return std::ranges::any_of(histories_, [](const auto& entry) { return entry.second.was_usable; });
}

}  // namespace bellows
