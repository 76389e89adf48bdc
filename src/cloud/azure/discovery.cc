#include "cloud/azure/discovery.h"

#include <limits>

#include "base/text.h"

namespace bellows::azure {
namespace {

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

}  // namespace

Result<Discovery> Discovery::parse(const std::vector<std::string>& nodes,
                                   const std::vector<std::string>& specs) {
  Discovery discovery;
  for (const auto& spec : nodes) {
    if (auto added = discovery.add_nodes(spec); !added)
      return within("--nodes=" + spec, added.error());
  }
  for (const auto& spec : specs) {
    if (auto added = discovery.add_labels(spec); !added) {
      return within("--node-group-auto-discovery=" + spec, added.error());
    }
  }
  return discovery;
}

Result<> Discovery::add_nodes(std::string_view spec) {
  const auto parts = split(spec, ':');
  const std::string name(
      parts.size() < 3 ? "" : trim(spec.substr(parts[0].size() + parts[1].size() + 2)));
  if (name.empty()) return invalid("expected <min>:<max>:<name>");
  Bounds bounds;
  if (auto read = read_bound("min", parts[0], bounds); !read) return read;
  if (auto read = read_bound("max", parts[1], bounds); !read) return read;
  if (named_.emplace(name, bounds).first->second != bounds) {
    return invalid("{} is named twice, with different bounds", name);
  }
  return check_order(bounds);
}

Result<> Discovery::add_labels(std::string_view spec) {
  const auto parts = split(spec, ':');
  if (parts.size() != 2 || trim(parts[0]) != "label") {
    return invalid("expected label:<key>=<value>[,<key>=<value>][,min=<n>][,max=<n>]");
  }
  Tags wanted;
  Bounds bounds;
  for (const auto pair : split(parts[1], ',')) {
    const auto sides = split(pair, '=');
    if (sides.size() != 2 || trim(sides[0]).empty() || trim(sides[1]).empty()) {
      return invalid("\"{}\" is not <key>=<value>", pair);
    }
    if (const auto key = trim(sides[0]); key != "min" && key != "max") {
      wanted[std::string(sides[0])] = sides[1];
    } else if (auto read = read_bound(key, sides[1], bounds); !read) {
      return read;
    }
  }
  has_empty_spec_ |= wanted.empty();
  wanted_.insert(wanted_.end(), wanted.begin(), wanted.end());
  defaults_.min = std::max(defaults_.min, bounds.min);
  if (bounds.max) defaults_.max = std::min(*bounds.max, defaults_.max.value_or(*bounds.max));
  return check_order(bounds);
}

void Discovery::select(Group& group) const {
  select_by_tags(group);
  for (const auto& [name, bounds] : named_) {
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

void Discovery::select_by_tags(Group& group) const {
  group.selection = Selection::kUnselected;
  if (wanted_.empty() || has_empty_spec_) {
    group.why_unselected = has_empty_spec_ ? "a discovery spec names no tag, so it matches nothing"
                                           : "no --nodes names it, and there is no discovery spec";
    return;
  }
  std::vector<std::string> near_misses;
  for (const auto& wanted : wanted_) {
    const auto exact = group.tags.find(wanted.first);
    if (exact != group.tags.end() && exact->second == wanted.second) continue;
    const auto near = std::ranges::find_if(group.tags, [&](const auto& tag) {
      return is_nearly(tag.first, wanted.first) && is_nearly(tag.second, wanted.second);
    });
    if (near == group.tags.end()) {
      group.why_unselected = fmt::format("it has no tag {}={}", wanted.first, wanted.second);
      return;
    }
    near_misses.push_back(fmt::format(
        R"(tag "{}"="{}" differs from the discovery spec's "{}"="{}" only in letter case or spaces)",
        near->first, near->second, wanted.first, wanted.second));
  }
  if (near_misses.empty()) {
    group.selection = Selection::kSelected;
    group.default_bounds = defaults_;
  } else {
    group.why_unselected = near_misses.front();
    group.problems.insert(group.problems.end(), near_misses.begin(), near_misses.end());
  }
}

}  // namespace bellows::azure
