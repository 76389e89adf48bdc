#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "control/groups/fleet.h"
#include "control/up/waiting_pods.h"

namespace bellows {

// When the nodes bought for a shape turn out not to take it, buying for it slows, then stops.
class Mispredictions {
 public:
  Mispredictions(Cluster& cluster, Fleet& fleet, Turn& turn);

  void bought(const Shape& shape, const GroupId& group);

  // Why nothing may be bought for the shape now, if so.
  std::optional<std::string> hold(const Shape& shape);

  // Forgets the shapes that no longer wait.
  void keep_only(std::span<const Waiting> waiting);

  // A group's definition has changed, which may have been the cure.
  void forgive() { records_.clear(); }

  Instant next_release() const;

 private:
  struct Record {
    std::map<GroupId, Instant> purchases;  // Those whose nodes have yet to be judged.
    int strikes = 0;
    Instant held_until;
    std::string why;
  };

  std::optional<std::string> judge(const Shape& shape, const TrackedGroup& group, Instant since);

  Cluster& cluster_;
  Fleet& fleet_;
  Turn& turn_;
  absl::flat_hash_map<Shape, Record> records_;
};

}  // namespace bellows
