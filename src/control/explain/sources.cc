#include "control/explain/sources.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "fit/describe.h"

namespace bellows::explain {
namespace {

// People paste a remedy into a shell, and a provider may name a group anything.
std::string shell_word(const std::string& text) {
  const bool is_plain = std::ranges::all_of(text, [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view("/._-:").contains(letter);
  });
  return is_plain ? text : "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

}  // namespace

Price cost_of(const Sources& sources, const Node& node) {
  const TrackedGroup* group = sources.fleet.membership(node.name).group;
  const Price price = group == nullptr ? Price() : group->price();
  return price.source == PriceSource::kEstimate && price.hourly == 0 ? estimated_cost(node.capacity)
                                                                     : price;
}

Price cost_of_cluster(const Sources& sources) {
  Price total = kFree;
  for (const NodeId id : sources.fleet.totals().serving)
    total += cost_of(sources, sources.node(id));
  for (const auto& [id, group] : sources.fleet.groups()) {
    if (group.awaited() > 0) total += group.price() * group.awaited();
  }
  return total;
}

Price estimated_cost(const Resources& resources) {
  return {estimate_hourly_price(resources), PriceSource::kEstimate};
}

std::string workload_of(const Pod& pod) {
  const auto owned_by = [&](std::string_view kind) {
    return fmt::format("{} {}/{}", kind, pod.ref.ns, pod.traits->owner);
  };
  switch (pod.traits->owner_kind) {
    case WorkloadKind::kNone:
      return "pod " + pod.ref.text();
    case WorkloadKind::kReplicaSet:
      return owned_by("ReplicaSet");
    case WorkloadKind::kReplicationController:
      return owned_by("ReplicationController");
    case WorkloadKind::kStatefulSet:
      return owned_by("StatefulSet");
    case WorkloadKind::kJob:
      return owned_by("Job");
    case WorkloadKind::kDaemonSet:
      return owned_by("DaemonSet");
    case WorkloadKind::kCustom:
      return owned_by("controller");
  }
  std::unreachable();
}

std::string amounts(const Resources& resources) {
  std::vector<std::string> parts;
  for (const auto& [name, amount] : resources.non_zero()) {
    if (name != "pods") parts.push_back(fmt::format("{} {}", name, describe_amount(name, amount)));
  }
  return parts.empty() ? "nothing" : fmt::to_string(fmt::join(parts, ", "));
}

std::string command_to_set(const TrackedGroup& group, std::string_view setting,
                           const std::string& value) {
  const Bounds& hard = group.report.hard_bounds;
  if ((setting == "min" && hard.min == group.settings.values.min) ||
      (setting == "max" && hard.max == group.settings.values.max)) {
    return fmt::format("set its {} to {} in the cloud", setting, value);
  }
  const auto source = group.settings.sources.find(std::string(setting));
  if (source != group.settings.sources.end() && source->second == kScheduleSource) {
    return fmt::format("put {}={} in this period of its schedule", setting, value);
  }
  return fmt::format("`bellows groups set {} --{} {}`", shell_word(group.id().str()), setting,
                     value);
}

std::string suggestion(std::string_view name, std::span<const std::string_view> names) {
  return names.empty() ? "" : fmt::format("; did you mean {}?", nearest(name, names));
}

}  // namespace bellows::explain
