#pragma once

#include <map>
#include <set>
#include <string>

#include "control/groups/fleet.h"
#include "control/status.h"

namespace bellows {

// Says how the groups stand: all of it in the status, and what is new by a notice.
class StatusReport {
 public:
  StatusReport(const Cluster& cluster, const Fleet& fleet, Turn& turn);

  // The fleet has changed.
  void refresh();

  Status status() const;
  std::string problem() const;  // Why the groups are not being scaled, or nothing.

 private:
  struct Said {
    std::set<std::string> problems;
    std::string hold;
  };

  void tell_news(const TrackedGroup& group, Said& said);

  const Cluster& cluster_;
  const Fleet& fleet_;
  Turn& turn_;
  bool was_healthy_ = true;
  std::map<GroupId, Said> said_;
};

}  // namespace bellows
