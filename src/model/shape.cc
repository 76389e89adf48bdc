#include "model/shape.h"

#include <algorithm>

#include "model/node.h"

namespace bellows {

bool NodeRules::selects(const Node& node) const {
  for (const auto& [key, wanted] : node_selector) {
    const Symbol* value = node.labels.find(key);
    if (value == nullptr || *value != wanted) return false;
  }
  return !affinity || affinity->matches(node.labels, node.name);
}

bool NodeRules::tolerates(const Taint& taint) const {
  return std::ranges::any_of(tolerations,
                             [&](const Toleration& each) { return each.tolerates(taint); });
}

const Taint* NodeRules::untolerated(const Node& node) const {
  for (const Taint& taint : node.taints) {
    if (taint.effect != Effect::kPreferNoSchedule && !tolerates(taint)) return &taint;
  }
  return nullptr;
}

}  // namespace bellows
