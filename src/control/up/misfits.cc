#include "control/up/misfits.h"

#include <algorithm>

namespace bellows {
namespace {

bool is_lasting(const Objection& objection) {
  const Refusal* refusal = std::get_if<Refusal>(&objection.why);
  return refusal != nullptr && refusal->filter <= Filter::kNodeResourcesFit;
}

bool sell_the_same(const Offer& a, const Offer& b) {
  // Which of several zones is within reach depends on how many nodes each has.
  const auto are_alike = [&](const PredictedNode& x, const PredictedNode& y) {
    return x.node == y.node && x.daemons == y.daemons && (a.next.size() == 1 || x.peers == y.peers);
  };
  return a.group == b.group && std::ranges::equal(a.next, b.next, are_alike);
}

}  // namespace

void Misfits::keep(const Shape& shape, Verdict verdict) {
  const Purchase::Outcome& outcome = verdict.outcome;
  if (shape->affinity.empty() && shape->spread.empty() && shape->volumes.empty() &&
      outcome.on_existing == 0 && outcome.bought.empty() && !verdict.why.empty() &&
      outcome.unmet.size() == offers_.size() && std::ranges::all_of(outcome.unmet, is_lasting)) {
    verdicts_[shape] = std::move(verdict);
  }
}

void Misfits::check(std::span<const Offer> offers, std::map<std::string, int> absentees) {
  if (absentees == absentees_ && std::ranges::equal(offers, offers_, sell_the_same)) return;
  verdicts_.clear();
  offers_.assign(offers.begin(), offers.end());
  absentees_ = std::move(absentees);
}

std::optional<Misfits::Verdict> Misfits::take(const Shape& shape) {
  auto found = verdicts_.extract(shape);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

}  // namespace bellows
