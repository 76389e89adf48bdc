#include "control/up/ahead.h"

#include <algorithm>

#include "base/text.h"
#include "control/groups/hourly_cap.h"
#include "control/groups/usage.h"
#include "control/up/market.h"

namespace bellows {
namespace {

// A node goes only if this much more load would not bring it straight back.
double with_margin(double filled) { return filled + std::min(0.5, filled / 10); }

// Whoever writes a schedule means its minimum, whatever an inherited flag says.
bool is_scheduled(const ResolvedSettings& settings) {
  const auto source = settings.sources.find("min");
  return source != settings.sources.end() && source->second == kScheduleSource;
}

}  // namespace

Ahead::Ahead(const Cluster& cluster, Fleet& fleet, Turn& turn, const ScaleUpOptions& options)
    : cluster_(cluster), fleet_(fleet), turn_(turn), options_(options) {}

Ahead::Needs Ahead::assess() {
  const Instant now = turn_.now();
  std::erase_if(told_of_cap_, [&](const auto& told) { return told.second + 1h <= now; });
  Needs needs;
  for (auto& [id, group] : fleet_.groups()) {
    if (!group.is_managed()) continue;
    const GroupSettings& settings = group.settings.values;
    if (group.is_backed_off(now))
      needs.change_at = std::min(needs.change_at, group.backoff->until());
    needs.change_at = std::min(needs.change_at, hourly_cap_eases_at(group, now));
    needs.follow_pods |= settings.headroom.is_wanted();
    tell_of_cap(group);

    Shortfall lack{&group};
    if (group.size() < settings.min &&
        (options_.enforce_min_size || is_scheduled(group.settings))) {
      lack.for_minimum = settings.min - group.size();
    }
    lack.for_headroom = std::max(0, size_for_headroom(group) - group.target() - lack.for_minimum);
    if (lack.for_minimum + lack.for_headroom > 0 && !why_not_growing(group, now)) {
      needs.shortfalls.push_back(lack);
    }
  }
  return needs;
}

int Ahead::size_for_headroom(TrackedGroup& group) const {
  const GroupSettings& settings = group.settings.values;
  group.headroom_floor = 0;
  if (!settings.headroom.is_wanted()) return 0;
  const double filled = nodes_filled(group, cluster_);
  const int dead =
      group.census.count(Standing::kUnready) + group.census.count(Standing::kSuspended);
  group.headroom_floor =
      std::min(settings.max, dead + settings.headroom.size_for(with_margin(filled)));
  return std::min(settings.max, dead + settings.headroom.size_for(filled));
}

void Ahead::tell_of_cap(const TrackedGroup& group) {
  const std::optional<Quota> cap = hourly_cap_of(group, turn_.now());
  const Instant eases_at = hourly_cap_eases_at(group, turn_.now());
  if (!cap || cap->remaining > 0 || group.ordered || eases_at == kNever ||
      !told_of_cap_.try_emplace(group.id(), turn_.now()).second) {
    return;
  }
  turn_.warn(Notice::About::kGroup, group.ref(), "HourlyCapReached",
             fmt::format("Group {} has grown by its cap of {} an hour, and may grow again at {}",
                         group.id(), counted(*group.settings.values.max_nodes_per_hour, "node"),
                         format_time(eases_at)));
}

}  // namespace bellows
