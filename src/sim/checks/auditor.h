#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/checks/briefing.h"
#include "sim/checks/told_move.h"
#include "sim/simulation.h"

namespace bellows::sim {

// Holds every action to the rules that no write may break. A decision is judged by what the
// process had been told (decisions.cc, moves.cc), and its effect by what is really there
// (effects.cc).
class Auditor {
 public:
  explicit Auditor(Simulation& simulation);
  Auditor(const Auditor&) = delete;
  Auditor& operator=(const Auditor&) = delete;

  // Each begins with its time and the name of the check.
  std::vector<std::string> take_violations() { return std::exchange(violations_, {}); }

 private:
  // A node that this process has tainted, and has not asked to release since.
  struct Drain {
    bool is_tainted = false;
    std::optional<std::vector<Pod>> listed;  // By the last read since then.
    Instant listed_at;
    bool has_evicted = false;
  };

  // What was known of a machine when its removal was decided.
  struct Verdict {
    bool had_node = false;
    std::set<Uid> listed;
    int min = 0;
  };

  struct Move {
    ToldMove told;
    std::set<NodeName> ready_before;
    std::set<GroupId> ordered;
    std::map<GroupId, std::set<NodeName>> arrived;
  };

  void review(const Decisions& decisions);
  void review(const GrowGroup& order);
  void review(const RemoveInstances& order);
  void review(const WithdrawOrders& order);
  void review(const MarkNode& write);
  void review(const ListPods& /*read*/) {}
  void review(const AskExpander& /*question*/) {}
  void review(const EvictPod& eviction);
  void review_size(const GrowGroup& order, const Briefing::Known& group);
  void review_first_eviction(const Node& node, const std::vector<Pod>& listed);
  void require_writable(const GroupId& group, Hold at_most);
  void require_removable(const NodeName& node);

  void review(const Notice& notice);
  void review_leaver(const Node& node);
  void review_purchase(const ToldMove& move);
  void review_move_eviction(const Node& node);
  void note_arrivals();
  std::set<NodeName> ready_nodes() const;

  void foresee(const Action& action);
  void record(const Action& action, const Outcome& outcome);
  void foresee_loss(const RemoveInstances& order, const InstanceId& id);

  bool is_workload(const Pod& pod) const;
  void require(bool holds, std::string_view check, std::string_view detail = {});

  Simulation& sim_;
  Briefing told_;
  std::map<NodeName, Drain> drains_;
  std::map<NodeName, Instant> marked_at_;
  std::map<NodeName, Instant> unanswered_at_;  // This process's last order to remove it.
  std::optional<Move> move_;                   // That this process has under way.
  std::map<NodeName, Instant> announced_at_;   // First, by any process.
  std::map<InstanceId, Verdict> verdicts_;
  std::set<InstanceId> stopped_by_us_;
  std::set<NodeName> released_by_us_;                            // Since we last tainted it.
  std::vector<std::pair<std::string_view, std::string>> harms_;  // If the arriving order is taken.
  const Action* action_ = nullptr;
  std::vector<std::string> violations_;
};

}  // namespace bellows::sim
