#pragma once

#include <span>
#include <string>

#include "control/settings.h"
#include "model/group.h"

namespace bellows::cli {

struct ListedGroup {
  Group group;
  ResolvedSettings settings;
};

// A line for each group, and then each one's settings with their sources.
std::string groups_table(std::span<const ListedGroup> groups);

// Problems are those that concern no one group.
std::string groups_json(std::span<const ListedGroup> groups, std::span<const std::string> problems);

}  // namespace bellows::cli
