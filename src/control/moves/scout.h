#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "control/moves/vetting.h"
#include "plan/moving/search.h"

namespace bellows {

// One pass over all nodes in search of moves. It takes them a few dozen at a time, and works in
// slices so that it never delays a scale-up.
class Scout {
 public:
  struct Findings {
    std::vector<Proposal> proposals;
    std::map<NodeName, Unmoved> unmoved;  // Of the nodes that no proposal empties.
    std::set<std::size_t> barren;         // The fingerprints of boards that gave no plan.
  };

  struct Brief {
    const DownContext& context;
    const Appraiser& appraiser;
    const std::map<NodeName, Instant>& unneeded;
    const std::map<NodeName, Instant>& announced;
    const Findings& last;
    bool mixes_groups = false;  // Whether nodes are neighbours regardless of their group.
  };

  explicit Scout(const Brief& brief);

  // Does one slice, and returns the findings after the last.
  std::optional<Findings> advance();

 private:
  struct Neighbourhood {
    std::vector<NodeName> nodes;
    std::map<GroupId, int> bought_before;
    std::set<NodeName> pinned;     // By the flaws of earlier plans for it.
    std::set<GroupId> off_market;  // Likewise.
    int flaws = 0;
  };

  void form_neighbourhoods();
  std::size_t set_up(const Neighbourhood& neighbourhood);
  std::optional<moving::Holding> hold(const NodeName& name, bool is_pinned, bool keeps_empty);
  moving::Terms terms_of(const TrackedGroup* group, const Node& node);
  bool conclude(Neighbourhood& neighbourhood);
  bool is_timed(const NodeName& name) const;

  Brief brief_;
  const DownContext& context_;
  std::deque<Neighbourhood> queue_;
  std::size_t steps_each_ = 0;
  std::vector<Offer> offers_;
  std::map<GroupId, int> in_stock_;
  std::map<GroupId, std::size_t> places_;
  std::vector<int> spare_;  // By place. The first is for nodes of no managed group.

  // Of the first neighbourhood in the queue.
  std::optional<moving::Search> search_;
  std::size_t fingerprint_ = 0;
  std::vector<NodeName> node_sites_;
  std::vector<GroupId> offer_sites_;
  std::vector<moving::Holding> holdings_;

  Findings findings_;
};

}  // namespace bellows
