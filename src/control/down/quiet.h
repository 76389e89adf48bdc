#pragma once

#include <optional>

#include "control/groups/tracked_group.h"

namespace bellows {

// During the group's quiet hours, when they may end.
inline std::optional<Instant> quiet_until(const TrackedGroup& group, Instant now) {
  const GroupSettings& settings = group.settings.values;
  if (!settings.quiet_hours.contains(now, settings.time_zone)) return std::nullopt;
  return settings.quiet_hours.next_change(now, settings.time_zone);
}

}  // namespace bellows
