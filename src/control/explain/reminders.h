#pragma once

#include <map>

#include "control/explain/sources.h"

namespace bellows::explain {

// Says in an event on an under-used node what keeps it, once that has lasted as long as the node
// would have had to be unneeded. It says so again when the event is about to expire.
class Reminders {
 public:
  explicit Reminders(Turn& turn) : turn_(turn) {}

  void run(const Sources& sources);

 private:
  struct Kept {
    std::string by;
    Instant since;
    std::optional<Instant> told_at;
  };

  Turn& turn_;
  Instant next_round_;
  std::map<NodeName, Kept> kept_;
};

}  // namespace bellows::explain
