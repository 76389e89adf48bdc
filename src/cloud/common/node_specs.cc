#include "cloud/common/node_specs.h"

#include <limits>

#include "base/text.h"

namespace bellows {
namespace {

Result<> add_spec(std::string_view spec, NamedGroups& named) {
  const auto parts = split(spec, ':');
  const std::string name(
      parts.size() < 3 ? "" : trim(spec.substr(parts[0].size() + parts[1].size() + 2)));
  if (name.empty()) return invalid("expected <min>:<max>:<name>");
  Bounds bounds;
  if (auto read = read_bound("min", parts[0], bounds); !read) return read;
  if (auto read = read_bound("max", parts[1], bounds); !read) return read;
  if (named.emplace(name, bounds).first->second != bounds) {
    return invalid("{} is named twice, with different bounds", name);
  }
  return check_order(bounds);
}

}  // namespace

Result<> read_bound(std::string_view name, std::string_view text, Bounds& bounds) {
  const auto value = parse_integer(trim(text));
  if (!value || *value < 0 || *value > std::numeric_limits<int>::max()) {
    return invalid("{} must be a whole number, 0 or more, not \"{}\"", name, text);
  }
  (name == "min" ? bounds.min : bounds.max) = static_cast<int>(*value);
  return {};
}

Result<> check_order(const Bounds& bounds) {
  if (bounds.min && bounds.max && *bounds.max < *bounds.min) {
    return invalid("max {} is below min {}", *bounds.max, *bounds.min);
  }
  return {};
}

bool is_nearly(std::string_view a, std::string_view b) { return lower(trim(a)) == lower(trim(b)); }

Result<NamedGroups> parse_node_specs(const std::vector<std::string>& specs) {
  NamedGroups named;
  for (const auto& spec : specs) {
    if (auto added = add_spec(spec, named); !added) return within("--nodes=" + spec, added.error());
  }
  return named;
}

void add_node_spec(const std::string& spec, const std::string& id, NamedGroups& named,
                   SpecFaults& faults) {
  const auto parsed = parse_node_specs({spec});
  if (!parsed) {
    faults[id] = parsed.error().message;
  } else if (const Bounds& bounds = parsed->begin()->second;
             named.emplace(id, bounds).first->second != bounds) {
    faults[id] = fmt::format("--nodes={}: the group is named twice, with different bounds", spec);
  }
}

void hold_if_faulty(const SpecFaults& faults, Group& group) {
  const auto fault = faults.find(group.id.str());
  if (fault == faults.end()) return;
  group.selection = Selection::kSelected;
  group.problems.push_back(fault->second);
  group.hold = Hold::kFrozen;
  group.hold_reason = fault->second;
}

void select_named(const NamedGroups& named, Group& group) {
  for (const auto& [name, bounds] : named) {
    if (group.id == name) {
      group.selection = Selection::kSelected;
      group.why_unselected.clear();
      group.fixed_bounds = bounds;
    } else if (is_nearly(group.id.str(), name)) {
      group.problems.push_back(fmt::format(
          "--nodes names \"{}\", which differs from \"{}\" in letter case", name, group.id));
    }
  }
}

Group missing_group(std::string_view name, const Bounds& bounds, std::string why) {
  return {.id = GroupId(name),
          .fixed_bounds = bounds,
          .hold = Hold::kFrozen,
          .hold_reason = why,
          .problems = {std::move(why)}};
}

}  // namespace bellows
