#pragma once

#include <string>
#include <vector>

#include "sim/torture/world.h"

namespace bellows::sim {

struct Ordeal {
  std::vector<std::string> violations;
  Duration length;
  std::int64_t steps = 0;
  std::int64_t actions = 0;
  int restarts = 0;
  int moves = 0;         // Begun.
  int replacements = 0;  // Those of them that buy nodes.
  int completed_moves = 0;
  Measures measures;
};

// Hours of faults, hours of peace, and then hours in which nothing may happen any more.
Ordeal torture(std::uint64_t seed, World::Log log = {});

}  // namespace bellows::sim
