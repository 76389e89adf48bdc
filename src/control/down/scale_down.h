#pragma once

#include <map>
#include <optional>
#include <vector>

#include "control/down/clearance.h"
#include "control/down/cooldown.h"
#include "control/down/survey.h"
#include "control/moves/consolidation.h"

namespace bellows {

// Times how long each node has been unneeded, and begins its removal once a fresh check agrees.
class ScaleDown {
 public:
  ScaleDown(Cluster& cluster, Fleet& fleet, Orders& orders, Removals& removals, Marks& marks,
            Turn& turn, const Options& options, const DrainRules& rules);

  // Something has changed that may make a node needed or unneeded. Returns whether that is news,
  // and so calls for a step to set the time of the next survey.
  bool nudge();

  void recall(std::map<NodeName, Instant> unneeded_since);

  // Time that passed unseen does not count towards any node's removal.
  void wake(const Gap& gap);

  void run();

  // Nothing is unneeded while the cluster is unhealthy.
  void stand_down();

  const std::map<NodeName, Instant>& unneeded_since() const { return unneeded_since_; }
  bool is_unneeded(const NodeName& node) const { return unneeded_since_.contains(node); }
  bool is_candidate(const NodeName& node) const {
    return is_unneeded(node) || consolidation_.is_announced(node);
  }
  Consolidation& consolidation() { return consolidation_; }
  const Consolidation& consolidation() const { return consolidation_; }
  void describe(Status& status) const;

  // For explanations. An unneeded node that has no reason to stay is the next to go.
  bool has_surveyed() const { return surveyed_at_.has_value(); }
  const Stays& staying() const { return staying_; }
  const Eligibility& eligibility() const { return eligibility_; }
  Instant paused_until(const TrackedGroup& group) const { return cooldown_end(context_, group); }

 private:
  void survey();
  void adopt(Survey::Findings findings);
  void release(const NodeName& name, Instant unneeded_since);
  std::vector<Candidate> ripe_candidates();
  void begin_removals(std::vector<Candidate> ripe);
  void begin_whole(const TrackedGroup& group, std::vector<Candidate> ripe, Clearance& clearance);
  void begin_removal(const Candidate& candidate, const Drain& drain);

  Cluster& cluster_;
  Fleet& fleet_;
  Removals& removals_;
  Marks& marks_;
  Turn& turn_;
  const Options& options_;
  Eligibility eligibility_;
  DownContext context_;

  std::map<NodeName, Instant> unneeded_since_;
  Stays staying_;  // Unneeded nodes too, while they wait.
  Consolidation consolidation_{context_, unneeded_since_};
  std::uint64_t noted_version_ = 0;
  std::optional<Survey> survey_;
  bool is_stale_ = true;
  bool is_survey_urgent_ = false;
  bool has_stood_down_ = false;
  std::optional<Instant> surveyed_at_;
  Instant choose_at_ = kNever;
};

}  // namespace bellows
