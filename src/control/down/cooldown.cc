#include "control/down/cooldown.h"

#include <algorithm>

namespace bellows {
namespace {

Instant own_cooldown_end(const DownContext& context, const TrackedGroup& group) {
  const ScaleDownOptions& options = context.options.scale_down;
  Instant end;
  const auto extend = [&](std::optional<Instant> event, Duration delay) {
    if (event && delay > 0s) end = std::max(end, after(*event, delay));
  };
  extend(group.grown_at, options.delay_after_add);
  // The answer to an order says whether a pause begins, so look again soon.
  if (group.target() > group.report.target) {
    extend(context.turn.now(), std::min<Duration>(options.delay_after_add, 1s));
  }
  const auto& history = context.removals.history();
  if (const auto found = history.find(group.id()); found != history.end()) {
    extend(found->second.began, options.delay_after_delete);
    extend(found->second.failed, options.delay_after_failure);
  }
  return end;
}

}  // namespace

Instant cooldown_end(const DownContext& context) {
  Instant end;
  for (const auto& [id, group] : context.fleet.groups()) {
    end = std::max(end, own_cooldown_end(context, group));
  }
  return end;
}

Instant cooldown_end(const DownContext& context, const TrackedGroup& group) {
  return context.options.scale_down.delays_per_group ? own_cooldown_end(context, group)
                                                     : cooldown_end(context);
}

}  // namespace bellows
