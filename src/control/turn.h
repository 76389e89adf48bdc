#pragma once

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "control/autoscaler.h"

namespace bellows {

// The step that is being taken: its time, and what it has decided so far.
class Turn {
 public:
  using Then = std::function<void(const Outcome&)>;

  void begin(Instant now);
  Decisions end();

  Instant now() const { return now_; }

  // Whether the time has come. If it has not, a step is asked for then.
  bool reached(Instant time);
  void step_again() { decisions_.next_step = now_; }

  // `then` runs in the first step after the action has finished.
  void send(decltype(Action::what) what, Then then);
  void finish(ActionId id, Outcome outcome);
  void deliver_outcomes();

  // In a dry run this takes the place of send(), and the caller remembers nothing of it.
  void withhold(decltype(Action::what) what) { withheld_.push_back(std::move(what)); }
  std::vector<decltype(Action::what)> take_withheld() { return std::exchange(withheld_, {}); }

  void note(Notice::About about, ObjectRef object, std::string_view reason, std::string message);
  void warn(Notice::About about, ObjectRef object, std::string_view reason, std::string message);
  void explain(const NodeName& node, std::string_view what);
  void count(Tally tally) { decisions_.tallies.push_back(std::move(tally)); }
  void tried_scale_up() { decisions_.tried_scale_up = true; }
  void tried_scale_down() { decisions_.tried_scale_down = true; }

 private:
  Instant now_;
  Decisions decisions_;
  std::uint64_t last_id_ = 0;
  std::map<ActionId, Then> under_way_;
  std::vector<std::pair<Then, Outcome>> finished_;
  std::vector<decltype(Action::what)> withheld_;
};

}  // namespace bellows
