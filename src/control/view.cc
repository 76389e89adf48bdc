#include "control/view.h"

#include <algorithm>

namespace bellows {

void View::set(Kind kind, Sight sight) {
  if (sight != Sight::kStale || sights_.contains(kind)) sights_[kind] = sight;
}

bool View::is(Kind kind, Sight sight) const {
  const auto found = sights_.find(kind);
  return found != sights_.end() && found->second == sight;
}

bool View::is_usable() const {
  return sights_.size() == kKindCount && is(Kind::kPod, Sight::kFresh) &&
         is(Kind::kNode, Sight::kFresh);
}

bool View::is_whole() const {
  return is_usable() && std::ranges::none_of(sights_, [](const auto& entry) {
           return entry.second == Sight::kStale;
         });
}

std::set<Kind> View::forbidden() const {
  std::set<Kind> kinds;
  for (const auto& [kind, sight] : sights_) {
    if (sight == Sight::kForbidden) kinds.insert(kind);
  }
  return kinds;
}

std::string View::shortcoming() const {
  if (is(Kind::kPod, Sight::kForbidden) || is(Kind::kNode, Sight::kForbidden)) {
    return "Not scaling: pods or nodes may not be read";
  }
  if (!is_usable()) return "Not scaling: waiting for a fresh view of the cluster";
  if (!is_whole()) return "Not removing nodes: part of the view of the cluster is stale";
  if (is(Kind::kBudget, Sight::kForbidden)) {
    return "Removing only empty nodes: disruption budgets may not be read";
  }
  return {};
}

}  // namespace bellows
