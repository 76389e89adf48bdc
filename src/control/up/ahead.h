#pragma once

#include <map>
#include <vector>

#include "control/groups/fleet.h"

namespace bellows {

// The nodes that groups need whatever pods wait: for their minimums and their headroom.
class Ahead {
 public:
  Ahead(const Cluster& cluster, Fleet& fleet, Turn& turn, const ScaleUpOptions& options);

  struct Shortfall {
    TrackedGroup* group = nullptr;
    int for_minimum = 0;
    int for_headroom = 0;  // Beyond those.
  };
  struct Needs {
    std::vector<Shortfall> shortfalls;
    bool follow_pods = false;  // Some group has headroom, which any pod may take.
    Instant change_at = kNever;
  };

  // Also sets each group's floor for headroom, and says when one has used up its hourly cap.
  Needs assess();

 private:
  int size_for_headroom(TrackedGroup& group) const;
  void tell_of_cap(const TrackedGroup& group);

  const Cluster& cluster_;
  Fleet& fleet_;
  Turn& turn_;
  const ScaleUpOptions& options_;
  std::map<GroupId, Instant> told_of_cap_;
};

}  // namespace bellows
