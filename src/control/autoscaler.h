#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "control/actions.h"
#include "control/explain/answer.h"
#include "control/inputs.h"
#include "control/memory.h"
#include "control/notice.h"
#include "control/options.h"
#include "control/status.h"
#include "model/cluster.h"
#include "plan/offer.h"

namespace bellows {

// What one step decided.
struct Decisions {
  std::vector<Action> actions;
  std::vector<Notice> notices;
  std::vector<std::string> explanations;  // For the log alone.
  std::vector<Tally> tallies;
  bool saw_cluster = false;  // Nothing is decided unless both are true.
  bool saw_groups = false;
  bool tried_scale_up = false;
  bool tried_scale_down = false;
  Instant next_step = kNever;  // When to step again if nothing else happens first.
};

// Decides what to do. Never reads a clock, opens a socket or starts a thread, and the same inputs
// give the same decisions. A standby observes and does not step.
class Autoscaler {
 public:
  Autoscaler(Options options, ProviderTraits traits);
  ~Autoscaler();

  // Returns whether a step is now due. Several inputs may share one step.
  bool observe(Input input);

  // Time never goes back. Each returned action is reported to finish() once, even if it timed
  // out, and a step is due after that.
  [[nodiscard]] Decisions step(Instant now);
  void finish(ActionId id, Outcome outcome);

  // Changes no decision. It is kUnavailable while nothing can be decided, and may be while a step
  // is due. Until everything has been looked at, many a verdict is "undecided".
  Result<explain::Reply> explain(const explain::Question& question, Instant now);
  bool has_looked_at_everything() const;

  Status status() const;
  Memory memory() const;
  const Cluster& cluster() const;
  std::vector<GroupId> managed_groups() const;  // Current after each observe().
  std::map<GroupId, PredictedNode> predicted_nodes() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows
