#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/group.h"

namespace bellows {

// Reads the bound called "min" or "max".
Result<> read_bound(std::string_view name, std::string_view text, Bounds& bounds);
Result<> check_order(const Bounds& bounds);

// Equal but for letter case and surrounding spaces.
bool is_nearly(std::string_view a, std::string_view b);

// The groups that --nodes names, with their bounds.
using NamedGroups = std::map<std::string, Bounds>;

// Each spec is <min>:<max>:<name>, and the name may hold colons.
Result<NamedGroups> parse_node_specs(const std::vector<std::string>& specs);

// Selects the group and fixes its bounds if it is named. A near miss becomes one of its problems.
void select_named(const NamedGroups& named, Group& group);

// Stands in for a group that is named and that the cloud does not have.
Group missing_group(std::string_view name, const Bounds& bounds, std::string why);

}  // namespace bellows
