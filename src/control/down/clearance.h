#pragma once

#include <expected>

#include "control/down/context.h"
#include "control/groups/limits.h"

namespace bellows {

// Why a node is not cleared.
struct Holdup {
  Stay stay;
  bool is_passing = false;  // It only waits for other drains, or for a budget that they used up.
};

// The last check before a node is tainted, on the live model. Each node that it clears counts
// against the next. The placement is on trial while it lives.
class Clearance {
 public:
  explicit Clearance(const DownContext& context);

  // Every expected pod must have been given its room here before a node is cleared.
  Rehearsal& rehearsal() { return rehearsal_; }

  std::expected<Drain, Holdup> clear(const Candidate& candidate);

 private:
  bool has_room_to_drain(const Drain& drain) const;

  const DownContext& context_;
  Limits limits_;
  Disruptions disruptions_;
  Trial trial_;
  Rehearsal rehearsal_;
};

}  // namespace bellows
