#pragma once

#include "sim/whatif/document.h"
#include "sim/whatif/world.h"

namespace bellows::sim::whatif {

// The file of groups and load, which docs/simulate.md describes.
struct GroupsFile {
  static Result<GroupsFile> parse(const std::string& file, const std::string& text);

  Located groups;
  Located load;
};

// Adds the groups, or changes those that the world has. Each takes the nodes that match it.
Result<> apply_groups(const Located& groups, World& world);

// Call it once the world's length is set.
Result<> apply_load(const Located& load, World& world);

}  // namespace bellows::sim::whatif
