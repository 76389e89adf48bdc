#pragma once

#include <string_view>

#include "model/group.h"

namespace bellows {

// The reasons for a hold that ends by itself, soon after the group is tracked.
inline constexpr std::string_view kUntracked = "it is not managed, so its instances are not read";
inline constexpr std::string_view kNotReadYet = "its instances have not been read yet";

// How the reason begins if reading the group has failed. The cause follows.
inline constexpr std::string_view kUnreadable = "it cannot be read: ";

inline bool is_unread(const Group& group) {
  return group.hold_reason == kUntracked || group.hold_reason == kNotReadYet;
}

}  // namespace bellows
