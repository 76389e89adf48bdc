#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "control/groups/fleet.h"
#include "control/up/waiting_pods.h"

namespace bellows {

// When the nodes bought for a shape turn out not to take it, buying for it slows to one node at
// a time, then stops.
class Mispredictions {
 public:
  Mispredictions(Cluster& cluster, Fleet& fleet, Turn& turn);

  void bought(const Shape& shape, const GroupId& group);

  struct Hold {
    int except = 0;  // How many of the pods may be planned for all the same.
    std::string why;
  };

  // None if nodes may be bought for all of them.
  std::optional<Hold> hold(const Waiting& pods);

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
    std::string miss;  // The last, until a new node has taken the shape.
  };

  // On the nodes that a group has delivered since a purchase.
  struct Verdict {
    bool is_taken = false;
    std::optional<std::string> miss;
    bool is_final = false;  // Those still to come can be no better.
  };

  void review(const Shape& shape, Record& record);
  Verdict judge(const Shape& shape, const TrackedGroup& group, Instant since);
  int seats_for(const Waiting& pods);

  Cluster& cluster_;
  Fleet& fleet_;
  Turn& turn_;
  absl::flat_hash_map<Shape, Record> records_;
};

}  // namespace bellows
