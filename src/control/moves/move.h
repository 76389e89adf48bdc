#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/moves/vetting.h"

namespace bellows {

// Carries out a proposal: buys its nodes, waits until all are ready, checks the whole again, and
// only then drains the old ones. It stops at the first doubt.
class Move {
 public:
  Move(const DownContext& context, Appraiser& appraiser, Proposal proposal,
       const std::map<NodeName, Instant>& announced);

  // Returns whether it is over.
  bool advance();
  void removal_ended(const Removals::Ended& ended);

  // No more drains begin.
  void call_off(const std::string& why);

  const Proposal& proposal() const { return proposal_; }
  const std::vector<NodeName>& waiting() const { return waiting_; }  // For their drains.
  const std::set<NodeName>& arrivals() const { return arrivals_; }
  const std::optional<std::string>& why_called_off() const { return why_called_off_; }
  bool has_moved_pods() const { return has_moved_pods_; }
  bool lost_its_purchase() const { return lost_its_purchase_; }

  // By the nodes that were removed and those that were bought. None if no node was removed.
  std::optional<Price> saving() const;

 private:
  struct Order {
    int nodes = 0;
    std::set<InstanceId> served_before;
    std::shared_ptr<bool> is_accepted = std::make_shared<bool>(false);
  };
  struct Draining {
    Price price;
    std::ptrdiff_t pods = 0;
  };

  void order(TrackedGroup& group, int nodes);
  bool have_all_arrived();
  std::optional<std::string> failure_of(const TrackedGroup& group, const Order& order);
  void begin_drains();
  std::vector<Prospect> due_prospects();

  const DownContext& context_;
  Appraiser& appraiser_;
  const std::map<NodeName, Instant>& announced_;
  Proposal proposal_;
  Instant began_;
  Instant progressed_at_;
  Instant try_at_;

  std::map<GroupId, Order> orders_;  // Until all have arrived.
  std::set<NodeName> arrivals_;
  std::vector<NodeName> waiting_;
  std::map<NodeName, Draining> draining_;
  Price saving_ = kFree;
  int removed_ = 0;
  bool has_moved_pods_ = false;
  bool lost_its_purchase_ = false;
  std::optional<std::string> why_called_off_;
};

}  // namespace bellows
