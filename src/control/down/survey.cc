#include "control/down/survey.h"

namespace bellows {
namespace {

constexpr std::size_t kPodsInASlice = 500;

// A budget that one of our drains has used up is expected back within this time.
constexpr Duration kBudgetRecovery = 5min;

// Headroom that another group's pods took would be bought again.
void close_headroom(Rehearsal& rehearsal, const DownContext& context) {
  for (const auto& [id, group] : context.fleet.groups()) {
    if (group.headroom_floor < group.target() - context.removals.pending_in(group) ||
        group.census.count(Standing::kUnready) > 0) {
      continue;
    }
    for (const Member& member : group.census.members()) {
      if (member.standing == Standing::kReady) rehearsal.close(*member.node);
    }
  }
}

}  // namespace

void prepare(Rehearsal& rehearsal, const DownContext& context, const Intentions& intentions,
             std::span<const Candidate> candidates) {
  const Cluster& cluster = context.cluster;
  for (const Candidate& candidate : candidates) rehearsal.spare(*cluster.find_node(candidate.uid));
  for (const auto& [name, turn] : intentions.leaving) {
    if (const std::optional<NodeId> id = cluster.find_node(name)) rehearsal.close(*id);
  }
  context.removals.rehearse(rehearsal);
  close_headroom(rehearsal, context);
  for (const NodeName& name : intentions.moving) {
    const std::optional<NodeId> id = cluster.find_node(name);
    if (!id || context.removals.contains(name)) continue;
    rehearsal.assume_drained(
        *id, assess_drain(cluster.pods_on(*id), cluster, context.rules, context.turn.now()).movers);
  }
}

Survey::Survey(const DownContext& context, const Intentions& intentions,
               const std::map<NodeName, Instant>& unneeded_before)
    : context_(context), unneeded_before_(unneeded_before) {
  Placement& placement = context.cluster.placement();
  findings_.staying.reserve(placement.node_count());
  std::size_t pods = 0;
  for (const NodeId id : placement.node_ids()) {
    const NodeName& name = placement.node(id).name;
    std::expected<Candidate, Stay> candidate = context.eligibility.test(id);
    if (!candidate) {
      findings_.staying[name] = std::move(candidate.error());
    } else if (candidate->is_ready && intentions.reserved.contains(name)) {
      findings_.staying[name] = {Unremovable::kOther, "it is part of a move"};
    } else {
      pods += 1 + placement.pods(id).size();
      candidates_.push_back(std::move(*candidate));
    }
  }
  if (candidates_.empty()) return;

  // Keeping to the same nodes lets their timers run out.
  context.eligibility.sort(
      candidates_, context.options.scale_up.purchase.balance, [&](const Candidate& candidate) {
        const bool is_timed =
            unneeded_before.contains(candidate.name) || intentions.leaving.contains(candidate.name);
        return intentions.turn_of(candidate.name) + (is_timed ? 0 : 1);
      });

  // A snapshot costs as much as the whole cluster, so a little work is done at once without one.
  if (pods > kPodsInASlice) snapshot_ = std::make_unique<Placement>(placement);
  const Trial trial(placement);
  rehearsal_.emplace(context.cluster, snapshot_ ? *snapshot_ : placement);
  prepare(*rehearsal_, context, intentions, candidates_);
  if (!snapshot_) rehearse(SIZE_MAX);
}

std::optional<Survey::Findings> Survey::advance() {
  return rehearse(kPodsInASlice) ? std::optional(std::move(findings_)) : std::nullopt;
}

bool Survey::rehearse(std::size_t most_work) {
  for (std::size_t work = 0; next_ < candidates_.size(); ++next_) {
    if (work >= most_work) return false;
    const Candidate& candidate = candidates_[next_];
    const std::optional<NodeId> id = context_.cluster.find_node(candidate.uid);
    if (!id) continue;

    const std::size_t steps_before = rehearsal_->steps();
    if (std::optional<Stay> stay = try_without(candidate, *id)) {
      findings_.staying[candidate.name] = std::move(*stay);
    } else {
      findings_.unneeded.push_back(candidate.name);
    }
    work += 1 + rehearsal_->steps() - steps_before;
  }
  return true;
}

std::optional<Stay> Survey::try_without(const Candidate& candidate, NodeId id) {
  const TrackedGroup* group = context_.fleet.find(candidate.group);
  if (group == nullptr ||
      taken_[candidate.group] >= context_.eligibility.spare_in(*group, candidate.is_ready)) {
    return Stay{Unremovable::kGroupAtMinimum};
  }

  const Instant now = context_.turn.now();
  const Drain drain =
      assess_drain(context_.cluster.pods_on(id), context_.cluster, context_.rules, now);
  if (!drain.blockers.empty()) {
    const Blocker& blocker = drain.blockers.front();
    const bool waits_its_turn = blocker.cause == Blocker::Cause::kBudgetExhausted &&
                                unneeded_before_.contains(candidate.name) &&
                                now < context_.removals.last_drain() + kBudgetRecovery;
    if (!waits_its_turn) return Stay{Unremovable::kBlockedByPod, blocker.text(), blocker};
  }
  if (const auto moved = rehearsal_->vacate(id, drain.movers); !moved) {
    // Every new node is kept for a moment by the pods that it was bought for, which is no news.
    const Stranded& stranded = moved.error();
    return Stay{Unremovable::kNoPlaceForPods, stranded.pod.empty() ? "" : stranded.text()};
  }
  ++taken_[candidate.group];
  return std::nullopt;
}

}  // namespace bellows
