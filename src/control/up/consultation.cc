#include "control/up/consultation.h"

#include <algorithm>

namespace bellows {

Consultation::Consultation(Turn& turn, PurchasePolicy& policy, bool dry_run,
                           std::function<void()> answered)
    : turn_(turn), policy_(policy), dry_run_(dry_run), answered_(std::move(answered)) {
  policy_.skips_grpc = dry_run;
}

void Consultation::ask(const Purchase::Question& question, std::span<const Waiting> waiting,
                       std::span<const Offer> offers) {
  has_question_ = true;
  if (std::exchange(is_asking_, true)) return;

  AskExpander action;
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    const std::span<const Pod* const> pods = waiting[i].pods;
    std::vector<Pod>& unplaced = action.pods.emplace_back();
    // The last pods of a shape are those that go without.
    for (const Pod* pod : pods.last(std::min<std::size_t>(question.left[i], pods.size()))) {
      unplaced.push_back(*pod);
    }
  }
  for (const Purchase::Question::Option& option : question.options) {
    const Offer& offer = offers[option.offer];
    action.options.push_back({offer.group, option.nodes, offer.next.front().node, option.demands});
  }
  turn_.send(std::move(action), [this](const Outcome& outcome) {
    is_asking_ = false;
    if (!outcome) {
      policy_.skips_grpc = true;
      turn_.warn(Notice::About::kAutoscaler, {}, "GrpcExpanderFailed",
                 "Choosing without the grpc expander: " + outcome.error().message);
    }
    answered_();
  });
}

void Consultation::plan_ended() {
  if (std::exchange(has_question_, false)) return;
  policy_.advice.clear();
  policy_.skips_grpc = dry_run_;
}

}  // namespace bellows
