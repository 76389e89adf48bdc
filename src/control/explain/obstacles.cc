#include "control/explain/obstacles.h"

#include <algorithm>

#include "base/overloaded.h"
#include "control/groups/hourly_cap.h"
#include "fit/describe.h"

namespace bellows::explain {
namespace {

using enum Effort;

constexpr std::size_t kMostMisfits = 8;

int effort_of(std::span<const Obstacle> obstacles) {
  int sum = 0;
  for (const Obstacle& obstacle : obstacles) sum += std::to_underlying(obstacle.effort);
  return sum;
}

Obstacle obstacle(Effort effort, std::string_view code, std::string text, std::string remedy) {
  return {{.code = code, .text = std::move(text), .remedy = std::move(remedy)}, effort};
}

std::string text_of(const Refusal& refusal) {
  return refusal.facts.empty() ? refusal.reason
                               : fmt::format("{}: {}", refusal.reason, refusal.facts);
}

Obstacle full(const TrackedGroup& group) {
  const int max = group.settings.values.max;
  return obstacle(
      kSetting, "maximum",
      fmt::format("max node group size reached: {}, set by {}", max,
                  group.settings.sources.at("max")),
      fmt::format("raise the maximum of group {}: {}", group.id(),
                  command_to_set(group, "max", std::to_string(std::max(max, group.size()) + 1))));
}

Obstacle over(const std::string& quota, const TrackedGroup& group, Instant now) {
  if (const auto cap = group.settings.values.max_nodes_per_hour;
      cap && quota.starts_with(kHourlyCap)) {
    const Instant eases_at = hourly_cap_eases_at(group, now);
    return obstacle(
        kSetting, "hourly-cap", Limits::refusal_text(quota),
        fmt::format("{}raise the cap: {}",
                    eases_at == kNever ? "" : fmt::format("wait {}, or ", briefly(eases_at - now)),
                    command_to_set(group, "maxnodesperhour", std::to_string(*cap + 1))));
  }
  const bool is_flag = quota.starts_with("--");
  return obstacle(is_flag ? kSetting : kRepair, "quota", Limits::refusal_text(quota),
                  is_flag ? fmt::format("raise {}", quota)
                          : fmt::format("ask the cloud for more of quota {}", quota));
}

Obstacle absence(const TrackedGroup& group, const std::string& why, Instant now) {
  const auto because = [&](std::string_view facts) { return fmt::format("{}: {}", why, facts); };
  if (group.hold >= Hold::kFrozen) {
    const bool is_stopped = group.hold == Hold::kStopped;
    const std::string& reason = group.hold_reason;
    return obstacle(kRepair, "held", reason.starts_with(why) ? reason : because(reason),
                    fmt::format("{} group {}", is_stopped ? "start" : "resume", group.id()));
  }
  if (!group.is_healthy) {
    return obstacle(
        kRepair, "unhealthy",
        because(fmt::format("{} of its nodes are unready", group.census.node_counts().unready)),
        fmt::format("repair or delete the unready nodes of group {}", group.id()));
  }
  if (group.may_serve_another_cluster()) {
    return obstacle(kRepair, "foreign", because("none of its machines is a node of this cluster"),
                    fmt::format("find out why the machines of group {} do not join", group.id()));
  }
  if (group.is_backed_off(now)) {
    return obstacle(kWait, "backoff",
                    because(fmt::format("{} ({})", group.backoff->message, group.backoff->code)),
                    fmt::format("wait {}, when group {} is tried again",
                                briefly(group.backoff->until() - now), group.id()));
  }
  if (!group.forecast.next().empty()) return obstacle(kRepair, "unavailable", why, "");
  return obstacle(kSetting, "no-template", because("the size of its nodes is not known"),
                  fmt::format("declare the CPU and memory of group {}, or give it a first node: {}",
                              group.id(), command_to_set(group, "min", "1")));
}

// Each of these changes the shape as little as will lift the refusal, and says how.

Obstacle tolerate(PodShape& shape, const Node& node) {
  NodeRules rules = *shape.node_rules;
  const Taint taint = *rules.untolerated(node);
  rules.tolerations.push_back({.key = taint.key, .value = taint.value, .effect = taint.effect});
  shape.node_rules = Interned(std::move(rules));
  return obstacle(kEditPod, "taint", "", "give the pod a toleration for " + describe(taint));
}

Obstacle widen(PodShape& shape, const Node& node, const GroupId& group) {
  NodeRules rules = *shape.node_rules;
  Labels kept;
  std::vector<std::string> unmet;
  for (const auto& [key, wanted] : rules.node_selector) {
    const Symbol* value = node.labels.find(key);
    if (value != nullptr && *value == wanted) {
      kept.set(key, wanted);
    } else {
      unmet.push_back(fmt::format("{}={}", key, wanted));
    }
  }
  rules.node_selector = std::move(kept);
  if (unmet.empty()) rules.affinity.reset();
  shape.node_rules = Interned(std::move(rules));
  return obstacle(
      kRethink, "selector", "",
      unmet.empty()
          ? fmt::format("widen the pod's required node affinity to take in group {}", group)
          : fmt::format("drop {} from the pod's nodeSelector, or label the nodes of group {} so",
                        fmt::join(unmet, ","), group));
}

Obstacle shrink(PodShape& shape, const Resources& free) {
  for (const auto& [name, wanted] : shape.requests.non_zero()) {
    const std::int64_t room = std::max<std::int64_t>(free.get(name), 0);
    if (wanted <= room) continue;
    shape.requests.set(name, room);
    if (room == 0) {
      return obstacle(kHopeless, "resources", "",
                      fmt::format("add a group whose nodes have {} to spare", name));
    }
    // Of two groups that are too small, the one that is nearly enough wins.
    Obstacle lower = obstacle(
        kRethink, "resources", "",
        fmt::format("lower the pod's {} request from {} to {}, or add a group of larger nodes",
                    name, describe_amount(name, wanted), describe_amount(name, room)));
    lower.effort = static_cast<Effort>(
        std::to_underlying(kRethink) +
        static_cast<int>(20 * static_cast<double>(wanted - room) / static_cast<double>(wanted)));
    return lower;
  }
  return obstacle(kHopeless, "resources", "", "");
}

Obstacle relax(PodShape& shape, Filter filter, const PredictedNode& next, const GroupId& group) {
  const auto rethink = [](std::string_view code, std::string remedy) {
    return obstacle(kRethink, code, "", std::move(remedy));
  };
  switch (filter) {
    case Filter::kTaintToleration:
      return tolerate(shape, next.node);
    case Filter::kNodeAffinity:
      return widen(shape, next.node, group);
    case Filter::kNodeResourcesFit:
      return shrink(shape, next.free());
    case Filter::kNodePorts:
      shape.host_ports.clear();
      return rethink("ports", "give the pod a hostPort that no DaemonSet holds");
    case Filter::kVolumeRestrictions:
      shape.volumes = {};
      return rethink("volume", "stop the pod that holds the volume, or give this one its own");
    case Filter::kNodeVolumeLimits:
      shape.volumes = {};
      return rethink("volume", "give the pod fewer volumes, or add a group that attaches more");
    case Filter::kVolumeBinding:
    case Filter::kVolumeZone:
      shape.volumes = {};
      return rethink("volume", "mend the pod's volume claim, or add a group where its volume is");
    case Filter::kPodTopologySpread:
      shape.spread.clear();
      return rethink("spread",
                     "raise the pod's maxSkew or set whenUnsatisfiable to ScheduleAnyway, or add a "
                     "group in the emptiest domain");
    case Filter::kInterPodAffinity:
      shape.affinity.clear();
      shape.anti_affinity.clear();
      return rethink("affinity", "make that pod affinity rule preferred rather than required");
    case Filter::kNodeDeclaredFeatures:
      shape.features.clear();
      return rethink("features", fmt::format("upgrade the kubelet of group {}", group));
    case Filter::kUnevaluable:
    case Filter::kNodeUnschedulable:
      break;
  }
  shape.unevaluable = {};
  return rethink("unevaluable", "remove that constraint from the pod, or grow a group by hand");
}

}  // namespace

int Prospect::effort() const { return effort_of(obstacles); }

Obstacles::Obstacles(const Sources& sources)
    : sources_(sources),
      offers_(Market(sources.fleet,
                     Limits(sources.options.limits, sources.fleet, sources.cluster.placement()),
                     sources.now)
                  .offers()) {}

std::vector<Obstacle> Obstacles::of(const TrackedGroup& group) const {
  std::vector<Obstacle> found;
  if (const auto why = why_not_selling(group, sources_.now)) {
    found.push_back(absence(group, *why, sources_.now));
  }
  if (group.size() >= group.settings.values.max) found.push_back(full(group));
  if (const auto offer = std::ranges::find(offers_, group.id(), &Offer::group);
      offer != offers_.end()) {
    for (const Quota& quota : offer->quotas) {
      if (quota.remaining < quota.per_node) found.push_back(over(quota.name, group, sources_.now));
    }
  }
  return found;
}

// The filters stop at the first refusal. Lifting each in turn shows the rest, and shows that the
// remedies are enough.
std::vector<Obstacle> Obstacles::misfits(const Shape& shape, const TrackedGroup& group) const {
  Placement& placement = sources_.cluster.placement();
  Fit fit(sources_.cluster, placement);
  std::optional<std::vector<Obstacle>> easiest;
  for (const PredictedNode& zone : group.forecast.next()) {
    const Trial trial(placement);
    const NodeId id = add_predicted(placement, zone);
    std::vector<Obstacle> found;
    for (Shape tried = shape; found.size() < kMostMisfits;) {
      const std::optional<Refusal> refusal = fit.refusal(tried, id);
      if (!refusal) break;
      PodShape relaxed = *tried;
      Obstacle next = relax(relaxed, refusal->filter, zone, group.id());
      next.reason.text = text_of(*refusal);
      const bool is_stuck = relaxed == *tried;
      if (!is_stuck || found.empty() || found.back().reason.code != next.reason.code) {
        found.push_back(std::move(next));
      }
      if (is_stuck) break;
      tried = Shape(std::move(relaxed));
    }
    if (!easiest || effort_of(found) < effort_of(*easiest)) easiest = std::move(found);
  }
  return std::move(easiest).value_or(std::vector<Obstacle>());
}

std::vector<Prospect> Obstacles::prospects(const Shape& shape,
                                           std::span<const Objection> objections) const {
  std::vector<Prospect> all;
  for (const auto& [id, group] : sources_.fleet.groups()) {
    if (!group.is_managed()) continue;
    std::vector<Obstacle> found = misfits(shape, group);
    std::ranges::move(of(group), std::back_inserter(found));
    const auto objection = std::ranges::find(objections, id, &Objection::group);
    if (found.empty() && objection != objections.end()) {
      found.push_back(std::visit(Overloaded{[&](GroupFull) { return full(group); },
                                            [&](const QuotaExceeded& quota) {
                                              return over(quota.name, group, sources_.now);
                                            },
                                            [](const Refusal& refusal) {
                                              return obstacle(
                                                  kRethink, "other-pods", text_of(refusal),
                                                  "loosen the pod's spread or affinity rules");
                                            }},
                                 objection->why));
    }
    for (Obstacle& each : found) each.reason.subject = fmt::format("group {}", id);
    all.push_back({&group, std::move(found)});
  }
  std::ranges::stable_sort(all, {}, [](const Prospect& prospect) {
    return std::pair(prospect.effort(), prospect.group->price().hourly);
  });
  return all;
}

}  // namespace bellows::explain
