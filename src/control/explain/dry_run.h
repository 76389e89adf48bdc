#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "control/explain/sources.h"

namespace bellows::explain {

// Keeps account of what a dry run would do, and of what the autoscaler in charge does instead.
//
// The core believes nothing of an action that was withheld, and so goes on wanting it. Each wish
// is told once, and stays open until it is met, changes or lapses.
class DryRun {
 public:
  explicit DryRun(Turn& turn) : turn_(turn) {}

  // A report of growth is held back until the next step, so that the core first says what it
  // would have done, however quick the other autoscaler was. Returns whether it took the report.
  bool hold_back(Group& report, const TrackedGroup* known);
  void group_gone(const GroupId& id) { held_.erase(id); }
  bool is_holding() const { return !held_.empty(); }

  // Compares that growth with the last plan, and hands the reports back.
  std::vector<Group> compare_growth(const Sources& sources);

  // When the fleet has changed, and before the survey, which would forget why a node that is now
  // going was to stay.
  void compare_removals(const Sources& sources);

  // At the end of a step.
  void record(const Sources& sources);

  DryRunReport report(const Sources& sources, std::size_t limit) const;

 private:
  using Entry = DryRunReport::Entry;
  struct Wish {
    Instant since;
    std::string text;
    Price cost;  // What it would add. A saving is negative.
    int nodes = 0;
    std::vector<NodeName> going;  // Of a move.
  };
  using Wishes = std::map<std::string, Wish>;  // By subject.

  std::pair<Wishes, Wishes> take_withheld(const Sources& sources);  // Growths and cleanups.
  Wishes with_open_growths(Wishes wanted) const;
  bool awaits_report(Instant now) const;
  void read_removals(const Sources& sources);
  void read_moves(const Sources& sources);
  void update(Wishes& open, Wishes wanted);
  void tell(Entry::Kind kind, std::string subject, std::string text);
  Price difference() const;

  Turn& turn_;
  std::map<GroupId, Group> held_;
  std::uint64_t plans_seen_ = 0;
  std::vector<std::pair<NodeName, bool>> present_;  // With whether the cloud was taking each back.

  // A polled cloud may report a growth only after its nodes have taken the pods. So while a new
  // Node is in no group, no wish to grow is taken back. These are those Nodes, with the end of that
  // wait.
  std::map<NodeName, Instant> ungrouped_;
  Wishes planned_;  // The growths of the last plan.

  Wishes growths_;
  Wishes removals_;
  Wishes moves_;
  Wishes cleanups_;
  std::deque<Entry> journal_;
  std::map<Entry::Kind, int> counts_;

  std::optional<Instant> since_;
  Instant billed_until_;
  double actual_rate_ = 0;  // Dollars an hour, as they have been since then.
  double would_rate_ = 0;
  double spent_ = 0;
  double would_spend_ = 0;
};

}  // namespace bellows::explain
