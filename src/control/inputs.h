#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "control/memory.h"
#include "control/settings.h"
#include "model/change.h"
#include "model/group.h"
#include "plan/expander.h"

namespace bellows {

enum class Sight {
  kStale,      // Not listed yet, or the watch is broken. Every kind starts so.
  kFresh,      // Listed and watched. A kind that the server does not have is fresh, and empty.
  kForbidden,  // It may not be read.
};

struct SightChanged {
  Kind kind = Kind::kPod;
  Sight sight = Sight::kStale;
};

struct GroupGone {
  GroupId group;
};

struct GroupsListed {
  Result<> outcome;
};

struct GrowthFailed {
  GroupId group;
  Error error;
};

struct RulesChanged {
  std::vector<GroupRule> rules;
};

// Everything that the core can be told. Memory, if any was stored, comes before the first step.
using Input = std::variant<Change, SightChanged, Group, GroupGone, GroupsListed, GrowthFailed,
                           RulesChanged, Priorities, Advice, Memory>;

}  // namespace bellows
