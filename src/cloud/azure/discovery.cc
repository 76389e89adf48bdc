#include "cloud/azure/discovery.h"

#include "base/text.h"

namespace bellows::azure {

Result<Discovery> Discovery::parse(const std::vector<std::string>& nodes,
                                   const std::vector<std::string>& specs) {
  auto named = parse_node_specs(nodes);
  if (!named) return std::unexpected(named.error());
  Discovery discovery;
  discovery.named_ = std::move(*named);
  for (const auto& spec : specs) {
    if (auto added = discovery.add_labels(spec); !added) {
      return within("--node-group-auto-discovery=" + spec, added.error());
    }
  }
  return discovery;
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
  select_named(named_, group);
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
