#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/groups/fleet.h"
#include "control/groups/limits.h"
#include "plan/offer.h"

namespace bellows {

// Why the group cannot grow now, in upstream's words where it has some.
std::optional<std::string> why_not_growing(const TrackedGroup& group, Instant now);

// The same, or that the size of its nodes is not known.
std::optional<std::string> why_not_selling(const TrackedGroup& group, Instant now);

// What is on sale now, within every bound, quota and limit.
class Market {
 public:
  Market(const Fleet& fleet, Limits limits, Instant now);

  // Takes as many of these nodes as there is room for, and returns how many. Of a group that is
  // all or nothing it takes the whole or none, and each of its nodes is offered at the whole price.
  int take(const TrackedGroup& group, int nodes);

  std::vector<Offer> offers() const;

  // How many groups are off the market for each reason.
  std::map<std::string, int> absentees() const;

 private:
  std::vector<Quota> quotas_of(const TrackedGroup& group) const;
  int least_order(const TrackedGroup& group) const;
  int size_of(const TrackedGroup& group) const;
  void charge(const TrackedGroup& group, int nodes);

  const Fleet& fleet_;
  Limits limits_;
  Instant now_;
  std::map<GroupId, int> taken_;
  std::map<std::string, std::int64_t> charged_;  // By quota, beyond what the provider has counted.
};

}  // namespace bellows
