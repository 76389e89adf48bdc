#include "record/replay.h"

#include <algorithm>

#include "base/overloaded.h"

namespace bellows::record {

std::vector<Notice> Replay::play(Entry entry) {
  if (difference_) return {};
  Decisions decisions;
  std::visit(Overloaded{[](const Started&) {},
                        [&](Observed& observed) { core_.observe(std::move(observed.input)); },
                        [&](const Stepped& stepped) {
                          now_ = std::max(now_, stepped.now);
                          decisions = core_.step(now_);
                          decided_ = Decided::of(decisions);
                        },
                        [&](const Decided& recorded) { compare(recorded); },
                        [&](Finished& done) { core_.finish(done.id, std::move(done.outcome)); }},
             entry);
  return std::move(decisions.notices);
}

void Replay::compare(const Decided& recorded) {
  const std::vector<std::string> then = describe(recorded);
  const std::vector<std::string> now = describe(decided_);
  if (then == now) {
    ++steps_;
    actions_ += std::ssize(recorded.actions);
    return;
  }
  // Each ends in its next step, so neither is the beginning of the other.
  const auto [was, is] = std::ranges::mismatch(then, now);
  difference_ = {steps_ + 1, now_, *was, *is};
}

}  // namespace bellows::record
