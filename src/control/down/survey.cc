#include "control/down/survey.h"

namespace bellows {
namespace {

constexpr std::size_t kPodsInASlice = 500;

// A budget that one of our drains has used up is expected back within this time.
constexpr Duration kBudgetRecovery = 5min;

}  // namespace

void prepare(Rehearsal& rehearsal, const Cluster& cluster, const Removals& removals,
             std::span<const Candidate> candidates) {
  for (const Candidate& candidate : candidates) rehearsal.spare(*cluster.find_node(candidate.uid));
  removals.rehearse(rehearsal);
}

Survey::Survey(const Sources& sources) : sources_(sources) {
  const Placement& placement = sources.cluster.placement();
  for (const NodeId id : placement.node_ids()) {
    if (auto candidate = sources.eligibility.test(id)) {
      spare_[candidate->group] =
          sources.eligibility.spare_in(*sources.fleet.find(candidate->group));
      candidates_.push_back(std::move(*candidate));
    } else {
      findings_.staying[placement.node(id).name] = std::move(candidate.error());
    }
  }
  if (candidates_.empty()) return;

  // Keeping to the same nodes lets their timers run out.
  sources.eligibility.sort(candidates_, sources.balance, [&](const Candidate& candidate) {
    return sources.unneeded_before.contains(candidate.name);
  });
  snapshot_ = std::make_unique<Placement>(placement);
  rehearsal_.emplace(sources.cluster, *snapshot_);
  prepare(*rehearsal_, sources.cluster, sources.removals, candidates_);
}

std::optional<Survey::Findings> Survey::advance() {
  for (std::size_t work = 0; next_ < candidates_.size(); ++next_) {
    if (work >= kPodsInASlice) return std::nullopt;
    const Candidate& candidate = candidates_[next_];
    const std::optional<NodeId> id = sources_.cluster.find_node(candidate.uid);
    if (!id) continue;

    const std::size_t steps_before = rehearsal_->steps();
    if (std::optional<Stay> stay = try_without(candidate, *id)) {
      findings_.staying[candidate.name] = std::move(*stay);
    } else {
      findings_.unneeded.push_back(candidate.name);
    }
    work += 1 + rehearsal_->steps() - steps_before;
  }
  return std::move(findings_);
}

std::optional<Stay> Survey::try_without(const Candidate& candidate, NodeId id) {
  if (spare_[candidate.group] <= 0) return Stay{Unremovable::kGroupAtMinimum};

  const Instant now = sources_.turn.now();
  const Drain drain =
      assess_drain(sources_.cluster.pods_on(id), sources_.cluster, sources_.rules, now);
  if (!drain.blockers.empty()) {
    const Blocker& blocker = drain.blockers.front();
    const bool waits_its_turn = blocker.cause == Blocker::Cause::kBudgetExhausted &&
                                sources_.unneeded_before.contains(candidate.name) &&
                                now < sources_.removals.last_drain() + kBudgetRecovery;
    if (!waits_its_turn) return Stay{Unremovable::kBlockedByPod, blocker.text(), blocker};
  }
  if (const auto moved = rehearsal_->vacate(id, drain.movers); !moved) {
    // Every new node is kept for a moment by the pods that it was bought for, which is no news.
    const Stranded& stranded = moved.error();
    return Stay{Unremovable::kNoPlaceForPods, stranded.pod.empty() ? "" : stranded.text()};
  }
  --spare_[candidate.group];
  return std::nullopt;
}

}  // namespace bellows
