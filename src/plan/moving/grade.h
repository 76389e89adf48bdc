#pragma once

#include <cstdint>
#include <optional>

#include "base/symbol.h"

namespace bellows::moving {

// What kind of node it is, as far as that decides whether pods may be moved there.
struct Grade {
  std::optional<std::int64_t> rank;  // Its group's expander priority.
  bool is_managed = false;
  bool is_priced = false;  // By the user.
  bool is_spot = false;
  bool is_burstable = false;
  Symbol architecture;
  Symbol system;
};

enum class Welcome : std::uint8_t { kForbidden, kAllowed, kPreferred };

inline Welcome welcome(const Grade& from, const Grade& to) {
  if (from.architecture != to.architecture || from.system != to.system) return Welcome::kForbidden;
  if (to.is_managed && to.rank != from.rank) {
    return to.rank > from.rank ? Welcome::kPreferred : Welcome::kForbidden;
  }
  const bool is_riskier = (to.is_spot && !from.is_spot) || (to.is_burstable && !from.is_burstable);
  return is_riskier ? Welcome::kForbidden : Welcome::kAllowed;
}

}  // namespace bellows::moving
