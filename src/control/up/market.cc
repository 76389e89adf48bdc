#include "control/up/market.h"

#include <algorithm>

#include "control/groups/hourly_cap.h"
#include "plan/frailty.h"

namespace bellows {
namespace {

const Node& typical_node(const TrackedGroup& group) {
  static const Node kUnknown;
  return group.forecast.next().empty() ? kUnknown : group.forecast.next().front().node;
}

}  // namespace

std::optional<std::string> why_not_growing(const TrackedGroup& group, Instant now) {
  if (group.hold == Hold::kStopped) return "stopped";
  if (group.hold == Hold::kFrozen) return "paused or unreadable";
  if (!group.is_healthy || group.may_serve_another_cluster()) return "not ready for scale-up";
  if (group.is_backed_off(now)) return "in backoff after failed scale-up";
  return std::nullopt;
}

std::optional<std::string> why_not_selling(const TrackedGroup& group, Instant now) {
  if (auto why = why_not_growing(group, now)) return why;
  if (group.forecast.next().empty()) return "not ready for scale-up";
  return std::nullopt;
}

Market::Market(const Fleet& fleet, Limits limits, Instant now)
    : fleet_(fleet), limits_(std::move(limits)), now_(now) {
  for (const auto& [id, group] : fleet.groups())
    charge(group, group.target() - group.report.target);
}

int Market::take(const TrackedGroup& group, int nodes) {
  if (nodes > 0) nodes = std::max(nodes, least_order(group));
  std::int64_t room = std::min(nodes, group.settings.values.max - size_of(group));
  for (const Quota& quota : quotas_of(group))
    room = std::min(room, quota.remaining / quota.per_node);
  if (room <= 0) return 0;
  nodes = static_cast<int>(room);
  taken_[group.id()] += nodes;
  limits_.add(typical_node(group), nodes);
  charge(group, nodes);
  return nodes;
}

std::vector<Offer> Market::offers() const {
  std::vector<Offer> offers;
  for (const auto& [id, group] : fleet_.groups()) {
    if (!group.is_managed() || why_not_selling(group, now_)) continue;
    offers.push_back({.group = id,
                      .next = group.forecast.next(),
                      .size = size_of(group),
                      .max_size = group.settings.values.max,
                      .quotas = quotas_of(group),
                      .hourly_price = group.price().hourly * least_order(group),
                      .is_spot = is_spot(group.report, typical_node(group)),
                      .is_burstable = is_burstable(group.report, typical_node(group))});
    // The nodes already on their way take the first places in the round of zones.
    std::vector<PredictedNode>& next = offers.back().next;
    const int ahead = group.awaited() + size_of(group) - group.size();
    for (int n = 0; n < ahead; ++n) ++next[next_zone(next)].peers;
  }
  return offers;
}

std::map<std::string, int> Market::absentees() const {
  std::map<std::string, int> reasons;
  for (const auto& [id, group] : fleet_.groups()) {
    if (!group.is_managed()) continue;
    if (const auto why = why_not_selling(group, now_)) ++reasons[*why];
  }
  return reasons;
}

std::vector<Quota> Market::quotas_of(const TrackedGroup& group) const {
  std::vector<Quota> quotas = limits_.quotas_for(typical_node(group));
  for (Quota quota : group.report.quotas) {
    if (quota.per_node <= 0) continue;
    const auto charged = charged_.find(quota.name);
    if (charged != charged_.end()) quota.remaining -= charged->second;
    quota.remaining = std::max<std::int64_t>(quota.remaining, 0);
    quotas.push_back(std::move(quota));
  }
  if (std::optional<Quota> cap = hourly_cap_of(group, now_)) {
    cap->remaining -= size_of(group) - group.size();
    quotas.push_back(*std::move(cap));
  }
  for (Quota& quota : quotas) {
    if (group.report.is_all_or_nothing && quota.remaining / quota.per_node < least_order(group))
      quota.remaining = 0;
  }
  return quotas;
}

int Market::least_order(const TrackedGroup& group) const {
  return group.report.is_all_or_nothing ? std::max(1, group.settings.values.max - size_of(group))
                                        : 1;
}

int Market::size_of(const TrackedGroup& group) const {
  const auto taken = taken_.find(group.id());
  return group.size() + (taken == taken_.end() ? 0 : taken->second);
}

void Market::charge(const TrackedGroup& group, int nodes) {
  for (const Quota& quota : group.report.quotas) charged_[quota.name] += quota.per_node * nodes;
}

}  // namespace bellows
