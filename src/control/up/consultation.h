#pragma once

#include <functional>
#include <span>

#include "control/turn.h"
#include "control/up/waiting_pods.h"
#include "plan/purchase.h"

namespace bellows {

// Puts a plan's question to the grpc expander, one at a time. The plan orders what it has settled,
// and is made again with the answer. Answers last until a plan has no question left.
class Consultation {
 public:
  // It keeps the policy's advice, and calls `answered` when a question has ended in any way.
  Consultation(Turn& turn, PurchasePolicy& policy, bool dry_run, std::function<void()> answered);

  void ask(const Purchase::Question& question, std::span<const Waiting> waiting,
           std::span<const Offer> offers);
  void plan_ended();

 private:
  Turn& turn_;
  PurchasePolicy& policy_;
  bool dry_run_;
  std::function<void()> answered_;
  bool has_question_ = false;
  bool is_asking_ = false;
};

}  // namespace bellows
