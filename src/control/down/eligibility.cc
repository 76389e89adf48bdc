#include "control/down/eligibility.h"

#include <algorithm>
#include <tuple>

namespace bellows {

using enum Unremovable;

Eligibility::Eligibility(const Cluster& cluster, Fleet& fleet, const Removals& removals,
                         const Turn& turn, const ScaleDownOptions& options)
    : cluster_(cluster), fleet_(fleet), removals_(removals), turn_(turn), options_(options) {}

std::expected<Candidate, Stay> Eligibility::test(NodeId id, bool however_busy) const {
  const auto stay = [](Unremovable reason, std::string facts = {}) {
    return std::unexpected(Stay{reason, std::move(facts)});
  };
  const Node& node = cluster_.placement().node(id);
  const auto [group, member] = fleet_.membership(id);
  if (group == nullptr || !group->is_managed()) return stay(kNotAutoscaled);
  if (!is_serving(member->standing) || removals_.contains(node.name) || node.terminating ||
      node.taint(kDeletionTaint) != nullptr) {
    return stay(kBeingDeleted);
  }
  if (group->hold != Hold::kNone) return stay(kOther, group->hold_reason);
  if (group->is_backed_off(turn_.now()) && group->backoff->code == kContestedCode) {
    return stay(kOther, group->backoff->message);
  }
  if (member->standing == Standing::kStarting) return stay(kOther);
  if (member->standing == Standing::kSuspended) return stay(kOther, "it is suspended");
  if (node.is_unreadable) return stay(kUnexpectedError, "it could not be decoded");
  if (node.scale_down_disabled) return stay(kDisabledByAnnotation);
  const bool is_ready = member->standing == Standing::kReady;
  if (spare_in(*group, is_ready) <= 0) {
    return stay(kGroupAtMinimum,
                group->headroom_floor > group->floor() ? "its group keeps headroom" : "");
  }
  if (group->report.is_all_or_nothing && !is_idle(*group)) {
    return stay(kGroupGoesAsOne, "its group shrinks only as a whole, once all its nodes are empty");
  }
  if (!is_ready && !options_.unready_enabled) return stay(kUnreadyRemovalOff);

  const GroupSettings& settings = group->settings.values;
  const auto utilization = measure(id, *group);
  if (!utilization) return stay(kUnexpectedError, "it reports no allocatable CPU or memory");
  const double threshold =
      utilization->of_gpus ? settings.gpu_utilization_threshold : settings.utilization_threshold;
  const bool is_underused = utilization->share <= threshold;
  if (!is_underused && !however_busy) return stay(kNotUnderutilized);
  return Candidate{node.name,    node.uid,           group->id(),          is_ready,
                   is_empty(id), utilization->share, utilization->of_gpus, is_underused};
}

bool Eligibility::is_empty(NodeId id) const {
  return std::ranges::all_of(cluster_.pods_on(id), [&](const Pod* pod) {
    return pod->traits->is_daemon || pod->traits->is_mirror || cluster_.is_expendable(*pod->traits);
  });
}

bool Eligibility::is_idle(const TrackedGroup& group) const {
  return std::ranges::all_of(group.census.members(), [&](const Member& member) {
    return is_serving(member.standing)
               ? is_empty(*member.node)
               : member.standing == Standing::kLeaving || fleet_.is_disposable(group, member);
  });
}

std::optional<Utilization> Eligibility::measure(NodeId id, const TrackedGroup& group) const {
  const UtilizationRules rules{group.settings.values.ignore_daemon_utilization,
                               options_.ignore_mirror_utilization, fleet_.traits().gpu_label};
  return measure_utilization(cluster_, id, rules, turn_.now());
}

int Eligibility::spare_in(const TrackedGroup& group, bool of_ready) const {
  const Census& census = group.census;
  const int no_use =
      census.count(Standing::kFailed) + census.count(Standing::kOverdue) + census.written_off();
  return group.report.target - no_use - removals_.pending_in(group) -
         std::max(group.floor(), of_ready ? group.headroom_floor : 0);
}

void Eligibility::sort(std::vector<Candidate>& candidates, bool balance,
                       absl::FunctionRef<int(const Candidate&)> turn_of) const {
  struct Ranked {
    std::tuple<bool, bool, int> tier;
    int smallness = 0;
    Candidate candidate;
  };
  std::vector<Ranked> ranked;
  ranked.reserve(candidates.size());
  for (Candidate& one : candidates) {
    ranked.push_back({{one.is_ready, !one.is_empty, turn_of(one)}, 0, std::move(one)});
  }
  const auto key = [](const Ranked& one) {
    return std::tie(one.tier, one.smallness, one.candidate.utilization, one.candidate.name);
  };
  std::ranges::sort(ranked, {}, key);
  if (balance) {
    std::map<GroupId, int> taken;
    for (Ranked& one : ranked) {
      const TrackedGroup& group = *fleet_.find(one.candidate.group);
      one.smallness = taken[group.id()]++ + removals_.pending_in(group) - group.report.target;
    }
    std::ranges::sort(ranked, {}, key);
  }
  std::ranges::transform(ranked, candidates.begin(),
                         [](Ranked& one) { return std::move(one.candidate); });
}

}  // namespace bellows
