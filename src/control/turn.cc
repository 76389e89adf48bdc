#include "control/turn.h"

#include <algorithm>

namespace bellows {

void Turn::begin(Instant now) { now_ = now; }

Decisions Turn::end() { return std::exchange(decisions_, {}); }

bool Turn::reached(Instant time) {
  if (time <= now_) return true;
  decisions_.next_step = std::min(decisions_.next_step, time);
  return false;
}

void Turn::send(decltype(Action::what) what, Then then) {
  const auto id = static_cast<ActionId>(++last_id_);
  under_way_.emplace(id, std::move(then));
  decisions_.actions.push_back({id, std::move(what)});
}

void Turn::finish(ActionId id, Outcome outcome) {
  if (auto action = under_way_.extract(id)) {
    finished_.emplace_back(std::move(action.mapped()), std::move(outcome));
  }
}

void Turn::deliver_outcomes() {
  for (const auto& [then, outcome] : std::exchange(finished_, {})) then(outcome);
}

void Turn::explain(const NodeName& node, std::string_view what) {
  decisions_.explanations.push_back(fmt::format("Node {} {}", node, what));
}

void Turn::note(Notice::About about, ObjectRef object, std::string_view reason,
                std::string message) {
  decisions_.notices.push_back({about, std::move(object), false, reason, std::move(message)});
}

void Turn::warn(Notice::About about, ObjectRef object, std::string_view reason,
                std::string message) {
  decisions_.notices.push_back({about, std::move(object), true, reason, std::move(message)});
}

}  // namespace bellows
