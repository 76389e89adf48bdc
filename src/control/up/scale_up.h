#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "control/groups/orders.h"
#include "control/up/ahead.h"
#include "control/up/appraisal.h"
#include "control/up/consultation.h"
#include "control/up/market.h"
#include "control/up/misfits.h"
#include "control/up/mispredictions.h"
#include "control/up/top_ups.h"
#include "control/up/waiting_pods.h"

namespace bellows {

// Raises groups to their minimums and headroom, and buys nodes for waiting pods, in one plan.
class ScaleUp {
 public:
  ScaleUp(Cluster& cluster, Fleet& fleet, Orders& orders, WaitingPods& waiting, Turn& turn,
          const Options& options);

  // Something has changed that calls for a plan at once, or for one soon.
  void hurry() {
    is_urgent_ = true;
    top_ups_.forget();
  }
  void nudge() { is_stale_ = true; }
  void nudge_by_next_scan();

  void set_priorities(Priorities priorities);
  void advise(Advice advice) { policy_.advice.push_back(std::move(advice)); }
  void groups_redefined() { mispredictions_.forgive(); }

  // Whether any pod was waiting when it last looked.
  bool has_waiting_pods() const { return has_waiting_pods_; }

  // Whether other pods' coming and going is likely to change the plan. A pod that nothing takes
  // may wait for days, and must not make every change in the cluster cost a plan.
  bool heeds_other_pods() const { return heeds_other_pods_ || options_.scale_up.proactive; }

  void run();

  // Lines for the log, on purchases made a moment ago.
  std::vector<std::string> appraise() { return appraisal_.report(); }

  // What the last plan made of the waiting pods, for explanations.
  struct Planned {
    std::vector<Uid> pods;  // Of one shape: those that have room, those bought for, and the rest.
    Purchase::Outcome outcome;
    std::string why_unhelped;  // What the rest were told, if anything.
    bool is_held = false;      // By mispredictions.
    Shape shape;
  };
  const std::vector<Planned>& last_plan() const { return last_plan_; }
  std::uint64_t plans_made() const { return plans_made_; }

  // Without waiting for a stream of pods to pause.
  void plan_now();

 private:
  struct Growth {
    int nodes = 0;
    std::vector<ObjectRef> pods;
    absl::flat_hash_set<Shape> shapes;
  };
  struct Told {
    std::string message;
    Instant at;
  };

  bool is_due();
  void plan();
  void buy(std::vector<Waiting> waiting, Market& market, std::map<GroupId, Growth>& growths);
  void hold_mispredicted(std::vector<Waiting>& waiting);
  void set_misfits_aside(std::vector<Waiting>& waiting);
  void expect_arrivals(const std::map<GroupId, Growth>& growths);
  void send(TrackedGroup& group, Growth growth);
  std::string explain(const Purchase::Outcome& outcome, const Market& market);
  void tell_unhelped(std::span<const Pod* const> pods, const std::string& why);
  void check_priorities(const std::vector<Offer>& offers);

  Cluster& cluster_;
  Fleet& fleet_;
  Orders& orders_;
  WaitingPods& waiting_;
  Turn& turn_;
  const Options& options_;
  PurchasePolicy policy_;
  Ahead ahead_;
  Mispredictions mispredictions_;
  Misfits misfits_;
  TopUps top_ups_;
  Appraisal appraisal_{cluster_, turn_, policy_};
  Consultation consultation_{turn_, policy_, options_.dry_run, [this] { hurry(); }};

  bool is_urgent_ = true;
  bool is_stale_ = false;
  bool has_waiting_pods_ = false;
  bool heeds_other_pods_ = false;
  Instant planned_at_;
  Instant plan_again_at_ = kNever;
  absl::flat_hash_map<Uid, Told> told_;
  std::set<std::string> limits_hit_;
  std::vector<Planned> last_plan_;
  std::uint64_t plans_made_ = 0;
};

}  // namespace bellows
