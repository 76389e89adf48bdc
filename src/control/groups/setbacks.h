#pragma once

#include "control/groups/tracked_group.h"
#include "control/turn.h"

namespace bellows {

// The code of the back-off that another writer causes. It stops shrinking too.
inline constexpr std::string_view kContestedCode = "sizeReverted";

// Keeps a group from being asked again too soon after it has let us down, and says so.
class Setbacks {
 public:
  Setbacks(Turn& turn, HealthOptions options, Symbol gpu_label);

  void growth_refused(TrackedGroup& group, const Error& error);
  void growth_failed(TrackedGroup& group, const Error& error, int nodes);
  void timed_out(TrackedGroup& group, int nodes);

  // Someone else has changed the group's target.
  void resized_by_other(TrackedGroup& group);

  // A count that carries the GPU labels of the group's nodes.
  Tally tally(Tally::Of of, const TrackedGroup& group, int amount, std::string reason = {}) const;

 private:
  Duration back_off(TrackedGroup& group, std::string code, std::string message);

  Turn& turn_;
  HealthOptions options_;
  Symbol gpu_label_;
};

}  // namespace bellows
