#include "control/moves/allowance.h"

#include <algorithm>

namespace bellows {
namespace {

constexpr Duration kRefill = 24h;

}  // namespace

Allowance::Allowance(const Cluster& cluster, double per_replica)
    : cluster_(cluster), per_replica_(per_replica) {}

std::map<std::string, Duration> Allowance::costs(std::span<const Pod* const> pods) const {
  std::map<ScopedName, std::pair<const Pod*, int>> by_owner;
  for (const Pod* pod : pods) {
    if (pod->is_terminating() || pod->traits->owner.empty()) continue;
    ++by_owner.try_emplace({pod->ref.ns, pod->traits->owner}, pod, 0).first->second.second;
  }
  std::map<std::string, Duration> costs;
  for (const auto& [name, evictions] : by_owner) {
    const auto& [pod, count] = evictions;
    const Workload* owner = cluster_.find_owner(*pod);
    const double bucket = per_replica_ * std::max(count, owner != nullptr ? owner->replicas : 0);
    costs[fmt::format("{}/{}", name.ns, name.name)] =
        count > bucket ? 2 * kRefill
                       : std::chrono::duration_cast<Duration>(kRefill * (count / bucket));
  }
  return costs;
}

std::optional<Allowance::Shortage> Allowance::shortage(std::span<const Pod* const> pods,
                                                       Instant now) const {
  if (full_at_.empty() && per_replica_ >= 1) return std::nullopt;
  for (const auto& [workload, cost] : costs(pods)) {
    if (cost > kRefill) return Shortage{workload, std::nullopt};
    const auto found = full_at_.find(workload);
    if (found != full_at_.end() && found->second + cost - kRefill > now) {
      return Shortage{workload, found->second + cost - kRefill};
    }
  }
  return std::nullopt;
}

void Allowance::spend(std::span<const Pod* const> pods, Instant now) {
  std::erase_if(full_at_, [&](const auto& entry) { return entry.second <= now; });
  for (const auto& [workload, cost] : costs(pods)) {
    full_at_.try_emplace(workload, now).first->second += cost;
  }
}

void Allowance::refund(std::span<const Pod* const> pods) {
  for (const auto& [workload, cost] : costs(pods)) {
    if (const auto found = full_at_.find(workload); found != full_at_.end()) found->second -= cost;
  }
}

}  // namespace bellows
