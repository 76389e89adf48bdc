#pragma once

#include <optional>
#include <string_view>

#include "control/groups/tracked_group.h"

namespace bellows {

// The name of the cap as a quota, followed by its group's.
inline constexpr std::string_view kHourlyCap = "maxnodesperhour of ";

// What is left of the group's cap on nodes added in an hour, if it has one.
std::optional<Quota> hourly_cap_of(const TrackedGroup& group, Instant now);

// When that is next given more, or kNever.
Instant hourly_cap_eases_at(const TrackedGroup& group, Instant now);

void charge_hourly_cap(TrackedGroup& group, int nodes, Instant now);

// For orders that never became machines, so that a stock-out does not use up the hour.
void refund_hourly_cap(TrackedGroup& group, int nodes);

}  // namespace bellows
