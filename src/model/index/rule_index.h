#pragma once

#include <memory>
#include <vector>

#include "model/index/cache.h"
#include "model/node_set.h"
#include "model/shape.h"

namespace bellows {

// Remembers which nodes each NodeRules admits. A changed node is only noted here, and forgotten by
// each set of verdicts when that is next asked for, so adding a node costs the same however many
// rules there are.
class RuleIndex {
 public:
  // Filled in by whoever first looks at a node.
  struct Verdicts {
    NodeSet known;
    NodeSet refused;
    std::uint64_t changes_seen = 0;
  };

  std::shared_ptr<Verdicts> verdicts(const Interned<NodeRules>& rules);
  void node_changed(NodeId id);
  void sweep() { verdicts_.sweep(); }

 private:
  Cache<Interned<NodeRules>, Verdicts> verdicts_{1024};
  std::vector<NodeId> recent_changes_;
  std::uint64_t earlier_changes_ = 0;
};

}  // namespace bellows
