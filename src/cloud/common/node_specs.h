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

// What is wrong with each malformed spec, by the ID of its group or else by its own text.
using SpecFaults = std::map<std::string, std::string>;

// Adds one --nodes spec, which is about the group of this ID, to one or the other.
void add_node_spec(const std::string& spec, const std::string& id, NamedGroups& named,
                   SpecFaults& faults);

// Freezes the group if its spec is malformed. Other bounds than were meant could cost it nodes.
void hold_if_faulty(const SpecFaults& faults, Group& group);

// Selects the group and fixes its bounds if it is named. A near miss becomes one of its problems.
void select_named(const NamedGroups& named, Group& group);

// Stands in for a group that is named and that the cloud does not have.
Group missing_group(std::string_view name, const Bounds& bounds, std::string why);

}  // namespace bellows
