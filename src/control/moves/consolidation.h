#pragma once

#include <map>
#include <optional>

#include "control/down/intentions.h"
#include "control/moves/move.h"
#include "control/moves/scout.h"

namespace bellows {

// Finds the moves that pay back, announces them, and carries them out once their notice has run.
// The nodes of a move that are merely unneeded are left to ScaleDown, which takes them first.
class Consolidation {
 public:
  Consolidation(const DownContext& context, const std::map<NodeName, Instant>& unneeded);

  // Something has changed that may make a move possible or impossible. Returns whether that is
  // news.
  bool nudge() { return !std::exchange(is_stale_, true); }
  void set_priorities(Priorities priorities);

  void recall(MovesMemory memory);
  MovesMemory memory() const { return {announced_, appraiser_.allowance().ledger()}; }

  // Time that passed unseen does not count as notice.
  void wake(const Gap& gap);
  void stand_down();

  void removal_ended(const Removals::Ended& ended);

  // Searches for a slice if a search is due, and advances the move under way. Returns whether the
  // intentions have changed, in which case a survey and then announce() must follow.
  bool plan();
  bool is_searching() const { return scout_.has_value(); }
  const Intentions& intentions() const { return intentions_; }

  // Starts the timers of the nodes that a move will empty, now that the unneeded ones are known.
  void announce();

  // Begins the moves that are due.
  void act();

  bool is_announced(const NodeName& node) const { return announced_.contains(node); }

  // The moves that have been found and not begun, and when each may begin.
  const std::vector<Proposal>& proposals() const { return findings_.proposals; }
  Instant due_at(const Proposal& proposal) const;

  // Fills in `unmoved`.
  void explain(Stays& staying) const;

  // Grows whenever explain() may have new answers.
  std::uint64_t version() const { return version_; }

 private:
  void search();
  int neighbourhoods() const;
  Duration rest() const;
  void conclude();
  Intentions intend() const;
  void drop(const NodeName& node);

  const DownContext& context_;
  const std::map<NodeName, Instant>& unneeded_;
  Appraiser appraiser_;

  std::optional<Scout> scout_;
  bool is_stale_ = true;
  bool mixes_groups_ = true;
  std::optional<Instant> searched_at_;
  std::vector<Proposal> focus_;  // Their neighbours are to be searched again at once.
  Scout::Findings findings_;
  Intentions intentions_;
  bool awaits_survey_ = false;
  std::uint64_t version_ = 0;

  std::map<NodeName, Instant> announced_;
  Instant act_at_ = kNever;
  std::optional<Move> move_;
  Instant moved_at_;  // When the last one ended.
};

}  // namespace bellows
