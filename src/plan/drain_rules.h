#pragma once

#include <expected>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/cluster.h"

namespace bellows {

struct DrainRules {
  bool skip_system_pods = true;
  bool skip_local_storage = true;
  bool skip_custom_controllers = true;
  int min_replica_count = 0;
  Duration system_pod_timeout = 1h;
  std::set<Kind> unreadable;       // What may not be read cannot vouch for a pod.
  std::set<ScopedName> returners;  // Controllers whose evicted pods come back to the same node.
};

// Why a pod keeps its node.
struct Blocker {
  enum class Cause {
    kUnreadable,
    kBeingPlaced,
    kControllerNotFound,
    kMinReplicasReached,
    kNotReplicated,
    kUnmovableSystemPod,
    kNotSafeToEvict,
    kLocalStorage,
    kBudgetExhausted,
    kSeveralBudgets,
    kBudgetsUnreadable,
    kComesBack,
  };

  Cause cause = Cause::kUnreadable;
  ObjectRef pod;
  std::string budget;

  std::string text() const;
};

// What it takes to empty a node.
struct Drain {
  std::vector<const Pod*> movers;   // They are evicted, and need a new place.
  std::vector<const Pod*> daemons;  // They end with the node.
  std::vector<Blocker> blockers;    // The gravest first: an exhausted budget may yet recover.
  bool awaits_completion = false;   // A pod asked to be left until it finishes.
};

Drain assess_drain(std::span<const Pod* const> pods, const Cluster& cluster,
                   const DrainRules& rules, Instant now);

// A ReplicaSet replaces a pod as soon as it is told to stop; other controllers wait.
bool is_replaced(const Pod& pod);

// It should have ended long ago, so it no longer counts.
bool is_long_terminating(const Pod& pod, Instant now);

// The evictions that drains under way will still make, by budget and by workload.
class Disruptions {
 public:
  explicit Disruptions(const Cluster& cluster) : cluster_(cluster) {}

  // A lone drain may exceed a budget, since its evictions then wait their turn.
  bool budgets_allow(std::span<const Pod* const> movers) const;
  bool shares_workload(std::span<const Pod* const> movers) const;
  void add(std::span<const Pod* const> movers);

 private:
  std::map<Uid, std::pair<const Budget*, int>> by_budget(std::span<const Pod* const> movers) const;

  const Cluster& cluster_;
  std::map<Uid, int> spent_;
  std::set<std::pair<Symbol, Symbol>> workloads_;
};

}  // namespace bellows
