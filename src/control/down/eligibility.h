#pragma once

#include <expected>
#include <string>
#include <vector>

#include "control/down/removals.h"
#include "control/down/stay.h"
#include "control/groups/fleet.h"
#include "plan/utilization.h"

namespace bellows {

// A node that may go, if its pods have somewhere to move.
struct Candidate {
  NodeName name;
  Uid uid;
  GroupId group;
  bool is_ready = true;
  bool is_empty = true;
  double utilization = 0;
  bool of_gpus = false;
  bool is_underused = true;  // By its group's threshold.
};

// The tests that a node passes alone, before any pod is moved in a rehearsal.
class Eligibility {
 public:
  Eligibility(const Cluster& cluster, Fleet& fleet, const Removals& removals, const Turn& turn,
              const ScaleDownOptions& options);

  std::expected<Candidate, Stay> test(NodeId id) const { return test(id, false); }
  std::expected<Candidate, Stay> test_however_busy(NodeId id) const { return test(id, true); }

  std::optional<Utilization> measure(NodeId id, const TrackedGroup& group) const;

  // How many more nodes the group may lose. One that is not ready is no headroom.
  int spare_in(const TrackedGroup& group, bool of_ready = true) const;

  // Broken and empty nodes first, then the least used. With balancing, larger groups give first.
  void sort(std::vector<Candidate>& candidates, bool balance,
            absl::FunctionRef<int(const Candidate&)> turn_of) const;

 private:
  std::expected<Candidate, Stay> test(NodeId id, bool however_busy) const;
  bool is_empty(NodeId id) const;
  bool is_idle(const TrackedGroup& group) const;

  const Cluster& cluster_;
  Fleet& fleet_;
  const Removals& removals_;
  const Turn& turn_;
  const ScaleDownOptions& options_;
};

}  // namespace bellows
