#include "control/groups/hourly_cap.h"

#include <algorithm>

namespace bellows {
namespace {

Instant expiry(const Addition& addition) { return after(addition.at, 1h); }

}  // namespace

std::optional<Quota> hourly_cap_of(const TrackedGroup& group, Instant now) {
  const std::optional<int> cap = group.settings.values.max_nodes_per_hour;
  if (!cap) return std::nullopt;
  std::int64_t left = *cap - (group.target() - group.report.target);
  for (const Addition& addition : group.additions) {
    if (now < expiry(addition)) left -= addition.nodes;
  }
  return Quota{fmt::format("{}{}", kHourlyCap, group.id()), std::max<std::int64_t>(left, 0)};
}

Instant hourly_cap_eases_at(const TrackedGroup& group, Instant now) {
  const auto oldest = std::ranges::upper_bound(group.additions, now, {}, expiry);
  return oldest == group.additions.end() ? kNever : expiry(*oldest);
}

void charge_hourly_cap(TrackedGroup& group, int nodes, Instant now) {
  std::erase_if(group.additions, [&](const Addition& one) { return expiry(one) <= now; });
  if (group.settings.values.max_nodes_per_hour) group.additions.push_back({now, nodes});
}

void refund_hourly_cap(TrackedGroup& group, int nodes) {
  while (nodes > 0 && !group.additions.empty()) {
    Addition& last = group.additions.back();
    const int refunded = std::min(nodes, last.nodes);
    nodes -= refunded;
    last.nodes -= refunded;
    if (last.nodes == 0) group.additions.pop_back();
  }
}

}  // namespace bellows
