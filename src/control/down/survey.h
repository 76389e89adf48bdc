#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "control/down/context.h"
#include "control/down/intentions.h"
#include "plan/rehearsal.h"

namespace bellows {

// Closes the nodes that are going, spares the candidates, and holds room for every expected pod.
void prepare(Rehearsal& rehearsal, const DownContext& context, const Intentions& intentions,
             std::span<const Candidate> candidates);

// One pass over all nodes, to find those that the cluster could do without all together. With much
// to rehearse it works on a snapshot, a slice at a time, so that it never delays a scale-up.
class Survey {
 public:
  struct Findings {
    std::vector<NodeName> unneeded;
    Stays staying;
  };

  Survey(const DownContext& context, const Intentions& intentions,
         const std::map<NodeName, Instant>& unneeded_before);

  // Does one slice, and returns the findings after the last.
  std::optional<Findings> advance();

 private:
  bool rehearse(std::size_t most_work);  // Returns whether it has got through the candidates.
  std::optional<Stay> try_without(const Candidate& candidate, NodeId id);

  const DownContext& context_;
  const std::map<NodeName, Instant>& unneeded_before_;
  std::vector<Candidate> candidates_;
  std::size_t next_ = 0;
  std::map<GroupId, int> taken_;
  std::unique_ptr<Placement> snapshot_;
  std::optional<Rehearsal> rehearsal_;
  Findings findings_;
};

}  // namespace bellows
