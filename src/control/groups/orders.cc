#include "control/groups/orders.h"

#include <algorithm>

#include "base/text.h"
#include "control/groups/hourly_cap.h"

namespace bellows {
namespace {

using About = Notice::About;

constexpr int kQuickTries = 3;
constexpr Duration kFirstRetry = 250ms;
constexpr Duration kFirstCleanupRetry = 10s;
constexpr Duration kLastCleanupRetry = 5min;
constexpr Duration kLateLanding = 2min;

bool quotas_explain(const Group& group, int nodes) {
  return std::ranges::any_of(
      group.quotas, [&](const Quota& quota) { return quota.remaining < quota.per_node * nodes; });
}

// A cleanup that keeps failing must not use up the cloud's allowance of writes.
void cleanup_ended(TrackedGroup& group, const Outcome& outcome, Instant now) {
  group.cleanup_pause =
      outcome ? kFirstRetry
              : std::clamp(2 * group.cleanup_pause, kFirstCleanupRetry, kLastCleanupRetry);
  group.next_cleanup = now + group.cleanup_pause;
  group.last_write.reset();
}

}  // namespace

bool is_passing(const Error& error) {
  return error.kind == ErrorKind::kConflict || error.kind == ErrorKind::kThrottled ||
         error.kind == ErrorKind::kUnavailable;
}

Orders::Orders(Fleet& fleet, Turn& turn, const Options& options)
    : fleet_(fleet), turn_(turn), options_(options) {}

bool Orders::can_grow(const TrackedGroup& group) {
  return !group.ordered && turn_.reached(group.next_growth);
}

void Orders::grow(TrackedGroup& group, int nodes, std::function<void()> accepted) {
  GrowGroup order{group.id(), group.report.target, group.report.target + nodes,
                  group.restartable()};
  if (std::cmp_greater(order.restart.size(), nodes)) order.restart.resize(nodes);
  if (options_.dry_run) return turn_.withhold(std::move(order));
  group.ordered = order.to;
  turn_.note(About::kGroup, group.ref(), "ScaledUpGroup",
             fmt::format("Scale-up: setting group {} size to {} instead of {} (max: {})",
                         group.id(), order.to, order.from, group.settings.values.max));
  turn_.send(order, [this, order, accepted = std::move(accepted)](const Outcome& outcome) {
    if (TrackedGroup* found = fleet_.find(order.group)) {
      growth_ended(*found, order, outcome, accepted);
    }
  });
}

void Orders::growth_ended(TrackedGroup& group, const GrowGroup& order, const Outcome& outcome,
                          const std::function<void()>& accepted) {
  const int nodes = order.to - order.from;
  group.ordered.reset();
  group.known_target = group.report.target;
  fleet_.touch(group.id());

  const bool only_the_reply_was_lost = !outcome &&
                                       outcome.error().kind == ErrorKind::kUnavailable &&
                                       group.report.target == order.to;
  if (outcome || only_the_reply_was_lost) {
    group.tries = 0;
    group.grown_at = turn_.now();
    charge_hourly_cap(group, nodes, turn_.now());
    group.known_target = order.to;
    group.last_write = {order.from, turn_.now()};
    turn_.note(About::kGroup, group.ref(), "ScaledUpGroup",
               fmt::format("Scale-up: group {} size set to {} instead of {} (max: {})", group.id(),
                           order.to, order.from, group.settings.values.max));
    turn_.count(fleet_.setbacks().tally(Tally::Of::kScaledUpNodes, group, nodes));
    accepted();
    return;
  }

  // With news of the group, the next plan will differ without a back-off.
  const Error& error = outcome.error();
  if (error.kind == ErrorKind::kConflict && group.report.target != order.from) return;
  if (error.kind == ErrorKind::kThrottled && group.hold >= Hold::kFrozen) return;
  if (error.kind == ErrorKind::kQuota && quotas_explain(group.report, nodes)) {
    turn_.warn(About::kGroup, group.ref(), "FailedToScaleUpGroup",
               fmt::format("Scale-up failed for group {}: {}; planning again within the quota",
                           group.id(), error.message));
  } else if (is_passing(error) && group.tries + 1 < kQuickTries) {
    group.next_growth = turn_.now() + kFirstRetry * (1 << (2 * group.tries++));
  } else {
    group.tries = 0;
    fleet_.setbacks().growth_refused(group, error);
  }
}

void Orders::remove(TrackedGroup& group, RemoveInstances order, Turn::Then then) {
  if (options_.dry_run) return turn_.withhold(std::move(order));
  group.removing.insert(order.instances.begin(), order.instances.end());
  for (const InstanceId& instance : order.instances) group.drained.erase(instance);
  if (order.stop_only) group.parked.insert(order.instances.begin(), order.instances.end());
  const int from = group.report.target;
  turn_.send(order, [this, order, from, then = std::move(then)](const Outcome& outcome) {
    if (TrackedGroup* found = fleet_.find(order.group)) {
      for (const InstanceId& instance : order.instances) found->removing.erase(instance);
      found->known_target = found->report.target;
      if (outcome) {
        found->last_write = {from, turn_.now()};
      } else if (outcome.error().kind == ErrorKind::kUnavailable) {
        found->unsure_until = turn_.now() + kLateLanding;
      }
      fleet_.touch(order.group);
    }
    then(outcome);
  });
}

void Orders::clear_away(TrackedGroup& group) {
  const Census& census = group.census;
  if (!group.is_writable() || group.hold != Hold::kNone || group.ordered ||
      census.dead() + census.written_off() == 0 || group.may_serve_another_cluster() ||
      !turn_.reached(group.next_cleanup)) {
    return;
  }

  // Of a group that shrinks only as a whole, they go together with its nodes.
  const auto is_going = [&](const Member& member) {
    return member.standing == Standing::kLeaving || fleet_.is_disposable(group, member);
  };
  if (group.report.is_all_or_nothing && !std::ranges::all_of(census.members(), is_going)) return;

  // What is known to have failed may take the group under a minimum that will be restored.
  const int min = group.settings.values.min;
  const int failure_floor = options_.scale_up.enforce_min_size ? 0 : min;
  const int overdue_floor = options_.health.force_delete_unregistered ? 0 : min;
  const bool timed_out = group.backoff && group.backoff->code == "timeout";
  remove_dead(group, Standing::kEvicted, 0);
  remove_dead(group, Standing::kFailed, failure_floor);
  remove_dead(group, Standing::kOverdue, overdue_floor);
  if (group.staying() == group.report.target) {
    withdraw(group, timed_out ? min : failure_floor);
  }
}

void Orders::remove_dead(TrackedGroup& group, Standing standing, int floor) {
  const bool lowers_target = standing != Standing::kEvicted;
  const int spare = group.staying() - floor;
  RemoveInstances order{.group = group.id(), .floor = floor, .never_ran = lowers_target};
  for (const Member& member : group.census.members()) {
    const bool goes_along =
        group.report.is_all_or_nothing && lowers_target && is_dead(member.standing);
    if ((member.standing != standing && !goes_along) ||
        group.removing.contains(member.instance.id) ||
        (lowers_target && std::ssize(order.instances) >= spare)) {
      continue;
    }
    if (const Node* node = fleet_.possible_node(group, member.instance)) {
      if (std::exchange(group.spared_for, node->name) == node->name) continue;
      turn_.warn(About::kGroup, group.ref(), "DeleteUnregisteredFailed",
                 fmt::format("Keeping the unregistered instances of group {}: one may be node {}, "
                             "which has no valid provider ID",
                             group.id(), node->name));
      continue;
    }
    order.instances.push_back(member.instance.id);
  }
  if (order.instances.empty()) return;

  const std::string what =
      fmt::format("{} {} of group {}",
                  standing == Standing::kEvicted  ? "evicted"
                  : standing == Standing::kFailed ? "failed"
                                                  : "unregistered",
                  fmt::format("instance{} {}", order.instances.size() == 1 ? "" : "s",
                              fmt::join(order.instances, ", ")),
                  group.id());
  const auto count = static_cast<double>(order.instances.size());
  remove(group, order, [this, id = group.id(), what, count, standing](const Outcome& outcome) {
    TrackedGroup* found = fleet_.find(id);
    if (found == nullptr) return;
    cleanup_ended(*found, outcome, turn_.now());
    if (!outcome) {
      turn_.warn(About::kGroup, found->ref(), "DeleteUnregisteredFailed",
                 fmt::format("Failed to remove {}: {}", what, outcome.error().message));
      return;
    }
    turn_.note(About::kGroup, found->ref(), "DeleteUnregistered", "Removed " + what);
    if (standing == Standing::kFailed) refund_hourly_cap(*found, static_cast<int>(count));
    if (standing == Standing::kOverdue) turn_.count({Tally::Of::kUnregisteredRemoved, count});
  });
}

void Orders::withdraw(TrackedGroup& group, int floor) {
  const int from = group.report.target;
  const WithdrawOrders order{group.id(), from, std::max(floor, from - group.census.written_off())};
  if (order.to >= from) return;
  if (options_.dry_run) return turn_.withhold(order);
  group.ordered = order.to;
  turn_.send(order, [this, order](const Outcome& outcome) {
    TrackedGroup* found = fleet_.find(order.group);
    if (found == nullptr) return;
    found->ordered.reset();
    found->known_target = found->report.target;
    cleanup_ended(*found, outcome, turn_.now());
    fleet_.touch(order.group);
    const std::string what = fmt::format(
        "{} of group {}", counted(order.from - order.to, "unfilled order"), order.group);
    if (outcome) {
      refund_hourly_cap(*found, order.from - order.to);
      turn_.note(About::kGroup, found->ref(), "RevertedScaleUp", "Withdrew " + what);
    } else {
      turn_.warn(About::kGroup, found->ref(), "FailedToRevertScaleUp",
                 fmt::format("Failed to withdraw {}: {}", what, outcome.error().message));
    }
  });
}

}  // namespace bellows
