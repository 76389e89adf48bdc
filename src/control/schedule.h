#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/week.h"

namespace bellows {

// Room that a group keeps free. At most one of the two is above zero.
struct Headroom {
  int nodes = 0;
  double share = 0;  // Of the whole group, the room included.

  bool is_wanted() const { return nodes > 0 || share > 0; }

  // The smallest group that has this much room when pods fill `used` nodes.
  int size_for(double used) const;

  bool operator==(const Headroom&) const = default;
};

// Bounds and headroom that hold at certain hours. Where two periods overlap, the later wins.
struct Period {
  WeeklyHours hours;
  std::optional<int> min;
  std::optional<int> max;
  std::optional<Headroom> headroom;

  bool operator==(const Period&) const = default;
};
using Schedule = std::vector<Period>;

std::optional<int> parse_size(std::string_view text);

// "2" or "10%".
std::optional<Headroom> parse_headroom(std::string_view text);
std::string format_headroom(const Headroom& headroom);

// "mon-fri 08:00-18:00 min=3 headroom=10%; sat,sun max=2".
Result<Schedule> parse_schedule(std::string_view text);
std::string format_schedule(const Schedule& schedule);

}  // namespace bellows
