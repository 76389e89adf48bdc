#pragma once

#include "control/down/context.h"

namespace bellows {

// When the pauses after a growth, a removal and a failed removal end, for the whole cluster.
Instant cooldown_end(const DownContext& context);

// When those that hold this group end.
Instant cooldown_end(const DownContext& context, const TrackedGroup& group);

}  // namespace bellows
