#include "plan/drain_rules.h"

#include <algorithm>
#include <optional>

namespace bellows {
namespace {

using enum Blocker::Cause;

std::optional<Blocker::Cause> check_owner(const Pod& pod, const Cluster& cluster,
                                          const DrainRules& rules) {
  const WorkloadKind kind = pod.traits->owner_kind;
  if (!rules.skip_custom_controllers || kind == WorkloadKind::kNone ||
      kind == WorkloadKind::kCustom) {
    return std::nullopt;
  }
  if (kind == WorkloadKind::kDaemonSet && rules.unreadable.contains(Kind::kDaemonSet)) {
    return std::nullopt;
  }
  const Workload* owner = cluster.find_owner(pod);
  if (owner == nullptr) return kControllerNotFound;
  const bool counts_replicas =
      kind == WorkloadKind::kReplicaSet || kind == WorkloadKind::kReplicationController;
  if (counts_replicas && owner->replicas < rules.min_replica_count) return kMinReplicasReached;
  return std::nullopt;
}

// The rules that safe-to-evict=true waives.
std::optional<Blocker::Cause> check_safety(const Pod& pod, bool has_budget, const DrainRules& rules,
                                           Instant now) {
  const PodTraits& traits = *pod.traits;
  if (traits.safe_to_evict == SafeToEvict::kYes) return std::nullopt;
  if (traits.owner_kind == WorkloadKind::kNone ||
      (traits.owner_kind == WorkloadKind::kCustom && rules.skip_custom_controllers)) {
    return kNotReplicated;
  }
  if (rules.skip_system_pods && pod.ref.ns == "kube-system" && !has_budget &&
      now < after(pod.created, rules.system_pod_timeout)) {
    return kUnmovableSystemPod;
  }
  if (traits.safe_to_evict == SafeToEvict::kNo) return kNotSafeToEvict;
  if (rules.skip_local_storage && traits.has_local_storage) return kLocalStorage;
  return std::nullopt;
}

// Nothing waives these: the eviction API would refuse halfway through the drain.
std::optional<Blocker::Cause> check_budgets(const Pod& pod, std::span<const Budget* const> budgets,
                                            const DrainRules& rules) {
  if (pod.is_terminating()) return std::nullopt;
  if (rules.unreadable.contains(Kind::kBudget)) return kBudgetsUnreadable;
  if (budgets.size() > 1) return kSeveralBudgets;
  if (!budgets.empty() && budgets[0]->disruptions_allowed < 1) return kBudgetExhausted;
  return std::nullopt;
}

}  // namespace

std::string Blocker::text() const {
  const auto why = [&]() -> std::string {
    switch (cause) {
      case kUnreadable:
        return "could not be decoded";
      case kBeingPlaced:
        return "is being placed on it by the scheduler";
      case kControllerNotFound:
        return "has a controller that cannot be found";
      case kMinReplicasReached:
        return "has fewer replicas than --min-replica-count";
      case kNotReplicated:
        return "has no controller that is known to replace it";
      case kUnmovableSystemPod:
        return "is a young system pod with no disruption budget";
      case kNotSafeToEvict:
        return "is annotated safe-to-evict=false";
      case kLocalStorage:
        return "has local storage";
      case kBudgetExhausted:
        return fmt::format("is under disruption budget {}, which allows no eviction now", budget);
      case kSeveralBudgets:
        return "is under more than one disruption budget, so the API server will not evict it";
      case kComesBack:
        return "tolerates the deletion taint, and its replacements came back in an earlier drain";
      case kBudgetsUnreadable:
        return "may be under a disruption budget, and budgets may not be read";
    }
    std::unreachable();
  };
  return fmt::format("pod {} {}", pod.text(), why());
}

bool is_replaced(const Pod& pod) {
  return pod.is_terminating() && pod.traits->owner_kind == WorkloadKind::kReplicaSet;
}

bool is_long_terminating(const Pod& pod, Instant now) {
  return after(after(pod.deletion, pod.traits->grace), 30s) < now;
}

Drain assess_drain(std::span<const Pod* const> pods, const Cluster& cluster,
                   const DrainRules& rules, Instant now) {
  Drain drain;
  for (const Pod* pod : pods) {
    const PodTraits& traits = *pod->traits;
    if (traits.is_unreadable) {
      drain.blockers.push_back({kUnreadable, pod->ref});
    } else if (traits.is_mirror || is_long_terminating(*pod, now) ||
               cluster.is_expendable(traits)) {
      continue;
    } else if (pod->node.empty()) {
      drain.blockers.push_back({kBeingPlaced, pod->ref});
    } else if (const auto orphaned = check_owner(*pod, cluster, rules)) {
      drain.blockers.push_back({*orphaned, pod->ref});
    } else if (traits.is_daemon) {
      drain.daemons.push_back(pod);
    } else if (traits.safe_to_evict == SafeToEvict::kOnCompletion) {
      drain.awaits_completion = true;
    } else {
      const std::vector<const Budget*> budgets = cluster.budgets_of(*pod->shape);
      auto cause = check_safety(*pod, !budgets.empty(), rules, now);
      if (!cause && rules.returners.contains({pod->ref.ns, traits.owner})) cause = kComesBack;
      if (!cause) cause = check_budgets(*pod, budgets, rules);
      if (cause) {
        drain.blockers.push_back({*cause, pod->ref, budgets.empty() ? "" : budgets[0]->ref.text()});
      }
      if (!cause || cause == kBudgetExhausted) drain.movers.push_back(pod);
    }
  }
  std::ranges::stable_partition(
      drain.blockers, [](const Blocker& blocker) { return blocker.cause != kBudgetExhausted; });
  return drain;
}

std::map<Uid, std::pair<const Budget*, int>> Disruptions::by_budget(
    std::span<const Pod* const> movers) const {
  std::map<Uid, std::pair<const Budget*, int>> evictions;
  for (const Pod* pod : movers) {
    if (pod->is_terminating()) continue;
    for (const Budget* budget : cluster_.budgets_of(*pod->shape)) {
      ++evictions.try_emplace(budget->ref.uid, budget, 0).first->second.second;
    }
  }
  return evictions;
}

bool Disruptions::budgets_allow(std::span<const Pod* const> movers) const {
  return std::ranges::all_of(by_budget(movers), [&](const auto& entry) {
    const auto& [budget, count] = entry.second;
    const auto spent = spent_.find(entry.first);
    return spent == spent_.end() || spent->second + count <= budget->disruptions_allowed;
  });
}

bool Disruptions::shares_workload(std::span<const Pod* const> movers) const {
  return std::ranges::any_of(movers, [&](const Pod* pod) {
    return workloads_.contains({pod->ref.ns, pod->traits->owner});
  });
}

void Disruptions::add(std::span<const Pod* const> movers) {
  for (const auto& [uid, evictions] : by_budget(movers)) spent_[uid] += evictions.second;
  for (const Pod* pod : movers) {
    if (!pod->traits->owner.empty()) workloads_.emplace(pod->ref.ns, pod->traits->owner);
  }
}

}  // namespace bellows
