#pragma once

#include <optional>
#include <string_view>

#include "base/symbol.h"

namespace bellows {

// Upstream's two taints. The value of each is a time in Unix seconds.
inline const Symbol kCandidateTaint("DeletionCandidateOfClusterAutoscaler");
inline const Symbol kDeletionTaint("ToBeDeletedByClusterAutoscaler");

enum class Effect { kNoSchedule, kPreferNoSchedule, kNoExecute };

std::optional<Effect> parse_effect(std::string_view text);
std::string_view effect_name(Effect effect);

struct Taint {
  Symbol key;
  Symbol value;
  Effect effect = Effect::kNoSchedule;

  BELLOWS_VALUE(Taint, key, value, effect)
};

struct Toleration {
  enum class Operator { kEqual, kExists, kOther };  // kOther never matches.

  Symbol key;  // Empty for any.
  Operator op = Operator::kEqual;
  Symbol value;
  std::optional<Effect> effect;  // None for any.

  bool tolerates(const Taint& taint) const;
  BELLOWS_VALUE(Toleration, key, op, value, effect)
};

}  // namespace bellows
