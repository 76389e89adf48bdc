#pragma once

#include <optional>
#include <span>
#include <vector>

#include "control/groups/census.h"
#include "control/memory.h"
#include "plan/offer.h"

namespace bellows {

// Predicts a group's next nodes. The group's present definition comes first, and what its real
// nodes have shown fills in the rest.
class Forecast {
 public:
  struct Sources {
    const Cluster& cluster;
    const Readiness& readiness;
    bool daemon_sets_known = true;
    Duration learned_lifetime;
    Instant now;
  };

  void update(const NodeTemplate& definition, std::span<const Member> members,
              const Sources& sources);

  // One for each zone, starting with the zone that the cloud will fill next. None if the size of a
  // node is not known.
  const std::vector<PredictedNode>& next() const { return next_; }

  // A starting node as it will be, with the daemons that it does not run yet.
  PredictedNode once_ready(NodeId id, const Cluster& cluster, const Readiness& readiness) const;

  // When time alone calls for an update.
  Instant changes_at() const;

  // Whether nobody has cordoned or tainted it, and it has lost no device.
  bool is_as_made(const Node& node, const Readiness& readiness) const;

  const std::optional<LearnedNode>& learned() const { return learned_; }
  const Legacy& legacy() const { return legacy_; }
  void recall(std::optional<LearnedNode> learned, Legacy legacy);

 private:
  void learn(const NodeTemplate& definition, std::span<const Member> members,
             const Sources& sources);
  Instant hearsay_ends() const;
  NodeName sole_witness(const LearnedNode& seen, const Node& node, std::size_t peers) const;
  bool is_typical(const Node& node, const NodeTemplate& definition) const;
  bool is_as_learned(const Node& node, const Readiness& readiness) const;
  Node describe(const NodeTemplate& definition, const Readiness& readiness) const;

  std::optional<LearnedNode> learned_;
  std::vector<PredictedNode> next_;
  Legacy legacy_;
  bool trusts_taints_ = true;  // The learned ones.
};

}  // namespace bellows
