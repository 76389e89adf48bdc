#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "control/moves/vetting.h"
#include "plan/moving/search.h"

namespace bellows {

// One pass over the nodes in search of moves. It takes them a few dozen at a time, and works in
// slices so that it never delays a scale-up.
class Scout {
 public:
  struct Findings {
    std::vector<Proposal> proposals;
    std::map<NodeName, Unmoved> unmoved;  // Of the nodes that no proposal empties.
    std::set<std::size_t> barren;         // The fingerprints of boards that gave no plan.
    std::set<std::size_t> barren_before;  // In the pass before, which chose neighbours otherwise.
    std::optional<double> thorough_at;    // How full the cluster was at the last thorough search.
  };

  struct Brief {
    const DownContext& context;
    const Appraiser& appraiser;
    const std::map<NodeName, Instant>& unneeded;
    const std::map<NodeName, Instant>& announced;
    const Findings& last;
    bool mixes_groups = false;  // Whether nodes are neighbours regardless of their group.

    // If there are any, only their neighbours are searched, and the other findings stand.
    std::vector<Proposal> focus;
  };

  explicit Scout(Brief brief);

  // How many searches it takes to cover so many nodes.
  static int neighbourhoods_in(std::size_t nodes);

  // Does one slice, and returns the findings after the last.
  std::optional<Findings> advance();

 private:
  struct Neighbourhood {
    std::vector<NodeName> nodes;
    std::optional<Proposal> standing;  // The last plan for it, while that still works.
    std::set<NodeName> pinned;         // By the flaws of earlier plans for it.
    std::set<GroupId> off_market;      // Likewise.
    int flaws = 0;
  };

  void choose_effort();
  void form_neighbourhoods();
  void focus();
  std::optional<Proposal> what_stands_of(Proposal proposal) const;
  std::optional<moving::Plan> on_the_board(const Proposal& proposal) const;
  std::size_t set_up(Neighbourhood& neighbourhood);
  std::optional<moving::Holding> hold(const NodeName& name, bool is_pinned, bool keeps_empty);
  moving::Terms terms_of(const TrackedGroup* group, const Node& node);
  bool conclude(Neighbourhood& neighbourhood);
  void accept(Proposal proposal);
  bool is_timed(const NodeName& name) const;

  Brief brief_;
  const DownContext& context_;
  std::deque<Neighbourhood> queue_;
  bool is_thorough_ = true;
  std::size_t thorough_steps_ = 0;  // For each neighbourhood.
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
