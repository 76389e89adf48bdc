#include "model/taint.h"

#include <algorithm>
#include <array>

namespace bellows {
namespace {

constexpr std::array<std::string_view, 3> kEffectNames{"NoSchedule", "PreferNoSchedule",
                                                       "NoExecute"};

}  // namespace

std::optional<Effect> parse_effect(std::string_view text) {
  const auto found = std::ranges::find(kEffectNames, text);
  if (found == kEffectNames.end()) return std::nullopt;
  return static_cast<Effect>(found - kEffectNames.begin());
}

std::string_view effect_name(Effect effect) {
  return kEffectNames[static_cast<std::size_t>(effect)];
}

bool Toleration::tolerates(const Taint& taint) const {
  if (effect && *effect != taint.effect) return false;
  if (!key.empty() && key != taint.key) return false;
  return op == Operator::kExists || (op == Operator::kEqual && value == taint.value);
}

}  // namespace bellows
