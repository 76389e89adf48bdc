#pragma once

#include <expected>
#include <map>

#include "control/down/context.h"
#include "control/moves/allowance.h"
#include "plan/moving/grade.h"

namespace bellows {

// A node whose pods may be moved.
struct Prospect {
  Candidate candidate;
  std::vector<const Pod*> movers;
};

// The rules that say which nodes a move may empty, and where their pods may go.
class Appraiser {
 public:
  explicit Appraiser(const DownContext& context);

  void set_priorities(Priorities priorities);

  // The answer has `unmoved` unless the node could not be removed in any case.
  std::expected<Prospect, Stay> appraise(NodeId id) const;

  // How long after its announcement the node may be drained.
  Duration notice(const Candidate& candidate) const;

  moving::Grade grade(const TrackedGroup* group, const Node& node) const;
  moving::Grade grade(NodeId id) const;

  // Whether moves may buy from the group now.
  bool may_buy_from(const TrackedGroup& group) const;

  // Leaves the node alone for a time that doubles with each move that comes to nothing.
  void shelve(const NodeName& node, const std::string& why);

  Allowance& allowance() { return allowance_; }
  const Allowance& allowance() const { return allowance_; }

 private:
  struct Shelved {
    Instant until;
    Duration length;
    std::string why;
  };

  std::optional<double> ceiling(const TrackedGroup& group, const Candidate& candidate) const;
  std::optional<std::string> sensitivity(const Pod& pod) const;

  const DownContext& context_;
  Allowance allowance_;
  Priorities priorities_;
  mutable std::map<GroupId, std::optional<std::int64_t>> ranks_;  // Patterns are slow to match.
  std::map<NodeName, Shelved> shelved_;
};

}  // namespace bellows
