#include "cloud/aws/discovery.h"

#include "base/text.h"

namespace bellows::aws {
namespace {

Result<Tags> parse_spec(std::string_view spec) {
  constexpr std::string_view kStart = "asg:tag=";
  if (!spec.starts_with(kStart)) return invalid("expected asg:tag=<key>[=<value>][,...]");
  Tags wanted;
  for (const std::string_view item : split(spec.substr(kStart.size()), ',')) {
    const std::string_view key = item.substr(0, item.find('='));
    const std::string_view value = trim(item.substr(std::min(key.size() + 1, item.size())));
    if (trim(key).empty()) return invalid("a tag has no key");
    if (wanted.emplace(trim(key), value).first->second != value) {
      return invalid("{} is given two values; give each a spec of its own", trim(key));
    }
  }
  return wanted;
}

std::string shown(const Tags::value_type& tag) {
  return tag.second.empty() ? tag.first : fmt::format("{}={}", tag.first, tag.second);
}

bool has(const Tags& tags, const Tags::value_type& wanted) {
  const auto found = tags.find(wanted.first);
  return found != tags.end() && (wanted.second.empty() || found->second == wanted.second);
}

// Empty if the group has every tag.
std::string why_not(const Tags& spec, Group& group) {
  std::string near_miss;
  for (const auto& wanted : spec) {
    const auto& [key, value] = wanted;
    if (has(group.tags, wanted)) continue;
    const auto near = std::ranges::find_if(group.tags, [&](const auto& tag) {
      return is_nearly(tag.first, key) && (value.empty() || is_nearly(tag.second, value));
    });
    if (near == group.tags.end()) return "it has no tag " + shown(wanted);
    near_miss = fmt::format(
        R"(tag "{}" differs from the discovery spec's "{}" only in letter case or spaces)",
        shown(*near), shown(wanted));
  }
  if (!near_miss.empty()) group.problems.push_back(near_miss);
  return near_miss;
}

bool names_a_cluster(const Tags::value_type& tag) {
  constexpr std::string_view kAutoscalers = "k8s.io/cluster-autoscaler/";
  const std::string_view key = tag.first;
  if (key.starts_with(kAutoscalers)) {
    const std::string_view name = key.substr(kAutoscalers.size());
    return name != "enabled" && !name.contains('/');
  }
  return key.starts_with("kubernetes.io/cluster/") || key.ends_with("cluster-name") ||
         key == "KubernetesCluster";
}

// Cluster Autoscaler requires all specs at once, so one of them may be all that keeps the others
// from the groups of other clusters. Empty if no spec names a cluster, or the group is of one.
std::string why_of_another_cluster(const std::vector<Tags>& specs, const Tags& tags) {
  std::string why;
  for (const Tags& spec : specs) {
    for (const auto& wanted : spec) {
      if (!names_a_cluster(wanted)) continue;
      if (has(tags, wanted)) return "";
      why = "it lacks its cluster's tag, such as " + shown(wanted);
    }
  }
  return why;
}

// What follows the bounds, of which one or both may be missing.
std::string group_named_by(std::string_view spec) {
  std::string_view name = spec;
  for (int bound = 0; bound < 2; ++bound) name.remove_prefix(name.find(':') + 1);
  return std::string(trim(name).empty() ? spec : trim(name));
}

}  // namespace

Result<Discovery> Discovery::parse(const std::vector<std::string>& nodes,
                                   const std::vector<std::string>& specs) {
  Discovery discovery;
  for (const std::string& spec : nodes) {
    add_node_spec(spec, group_named_by(spec), discovery.named_, discovery.faults_);
  }
  bool names_cluster = false;
  for (const std::string& spec : specs) {
    if (auto wanted = parse_spec(trim(spec))) {
      names_cluster |= std::ranges::any_of(*wanted, names_a_cluster);
      discovery.specs_.push_back(std::move(*wanted));
    } else {
      discovery.faults_[spec] =
          fmt::format("--node-group-auto-discovery={}: {}", spec, wanted.error().message);
    }
  }
  // The malformed one may be the one that kept the others from other clusters' groups.
  if (discovery.specs_.size() < specs.size() && !names_cluster) discovery.specs_.clear();
  if (discovery.named_.empty() && discovery.specs_.empty() && !discovery.faults_.empty()) {
    return invalid("{}", discovery.faults_.begin()->second);
  }
  return discovery;
}

void Discovery::select(Group& group) const {
  group.why_unselected = "no --nodes names it, and there is no usable discovery spec";
  for (const Tags& spec : specs_) {
    group.why_unselected = why_not(spec, group);
    if (group.why_unselected.empty()) break;
  }
  if (group.why_unselected.empty())
    group.why_unselected = why_of_another_cluster(specs_, group.tags);
  group.selection = group.why_unselected.empty() ? Selection::kSelected : Selection::kUnselected;
  select_named(named_, group);
  hold_if_faulty(faults_, group);
}

}  // namespace bellows::aws
