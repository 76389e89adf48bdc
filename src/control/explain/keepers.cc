#include "control/explain/keepers.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "control/down/quiet.h"

namespace bellows::explain {
namespace {

using enum Unremovable;

constexpr std::string_view kPrefix = "cluster-autoscaler.kubernetes.io";

Reason reason_of(const Sources& sources, const Blocker& blocker) {
  using enum Blocker::Cause;
  const Pod* pod = sources.cluster.find_pod(blocker.pod.uid);
  const std::string owner = pod != nullptr ? workload_of(*pod) : "pod " + blocker.pod.text();
  const auto reason = [&](std::string_view code, std::string remedy) {
    return Reason{owner, code, blocker.text(), std::move(remedy)};
  };
  const auto allow = [&](std::string_view condition) {
    return fmt::format("if {}: `kubectl annotate --overwrite -n {} pod {} {}/safe-to-evict=true`{}",
                       condition, blocker.pod.ns, blocker.pod.name, kPrefix,
                       owner.starts_with("pod ") ? "" : ", and the same in its template");
  };
  switch (blocker.cause) {
    case kUnreadable:
      return reason("unreadable", "drain the node by hand; the daemon's log says what is wrong");
    case kBeingPlaced:
      return reason("being-placed", "");
    case kControllerNotFound:
      return reason(
          "no-controller",
          fmt::format("delete the pod if it is an orphan, or let bellows read {}", owner));
    case kMinReplicasReached:
      return reason("min-replicas", fmt::format("scale {} to {}, or lower --min-replica-count",
                                                owner, sources.rules.min_replica_count));
    case kNotReplicated:
      return reason("not-replicated", allow("the pod may be lost"));
    case kUnmovableSystemPod:
      return reason("system-pod", fmt::format("give {} a PodDisruptionBudget", owner));
    case kNotSafeToEvict:
      return reason("not-safe-to-evict", allow("the pod may be moved after all"));
    case kLocalStorage:
      return reason("local-storage", allow("its local data may be lost"));
    case kBudgetExhausted:
      return {"budget " + blocker.budget, "budget", blocker.text(),
              fmt::format("let budget {} allow one disruption: get its pods ready, add a replica, "
                          "or loosen it",
                          blocker.budget)};
    case kSeveralBudgets:
      return reason("several-budgets",
                    fmt::format("leave only one PodDisruptionBudget that selects {}", owner));
    case kComesBack:
      return reason("comes-back", fmt::format("narrow the tolerations of {}", owner));
    case kBudgetsUnreadable:
      return {"RBAC", "budgets-unreadable", blocker.text(),
              "let bellows list and watch poddisruptionbudgets"};
  }
  std::unreachable();
}

bool awaits_completion(const Sources& sources, NodeId id) {
  const std::span<const Pod* const> pods = sources.cluster.pods_on(id);
  const auto asks = [](const Pod* pod) {
    return pod->traits->safe_to_evict == SafeToEvict::kOnCompletion;
  };
  return std::ranges::any_of(pods, asks) &&
         assess_drain(pods, sources.cluster, sources.rules, sources.now).awaits_completion;
}

struct Use {
  double share = 0;
  double threshold = 0;
  bool of_gpus = false;
};

Use use_of(const Sources& sources, NodeId id, const TrackedGroup& group) {
  const GroupSettings& settings = group.settings.values;
  const Utilization use =
      sources.scale_down.eligibility().measure(id, group).value_or(Utilization());
  return {use.share,
          use.of_gpus ? settings.gpu_utilization_threshold : settings.utilization_threshold,
          use.of_gpus};
}

Reason too_full(const Use& use, const TrackedGroup& group) {
  const std::string threshold = fmt::format("{:.2f}", std::ceil(use.share * 100 - 1e-9) / 100);
  const char* setting =
      use.of_gpus ? "scaledowngpuutilizationthreshold" : "scaledownutilizationthreshold";
  return {"", "well-used",
          fmt::format("its pods request {:.0f}% of {}, which is over the threshold of {:.0f}%",
                      100 * use.share, use.of_gpus ? "its GPUs" : "it", 100 * use.threshold),
          use.share > 1 ? "" : "raise the threshold: " + command_to_set(group, setting, threshold)};
}

// "its group's quiet hours, which end in 2h".
std::string quiet_hours(const Sources& sources, Instant end) {
  return "its group's quiet hours" +
         (end == kNever ? "" : ", which end in " + briefly(end - sources.now));
}

std::string end_quiet_hours(const TrackedGroup& group) {
  return "shorten the quiet hours, or end them: " + command_to_set(group, "quiethours", "none");
}

// Of a node that a move would empty, or whose room it needs.
Reason part_in_move(const Sources& sources, const TrackedGroup& group, const Unmoved& part) {
  const auto reason = [&](std::string_view code, std::string_view when, std::string remedy = {}) {
    return Reason{"consolidation", code, part.facts + std::string(when), std::move(remedy)};
  };
  if (part.cause == Unmoved::Cause::kReceiving) return reason("receiving", "");
  if (part.cause == Unmoved::Cause::kUnderWay) return reason("moving", "");
  if (const std::optional<Instant> end = quiet_until(group, sources.now);
      end && end >= part.until) {
    return reason("move", "; it waits out " + quiet_hours(sources, *end), end_quiet_hours(group));
  }
  if (!part.until) return reason("move", "; those of them that are unneeded go first");
  if (*part.until > sources.now) {
    return reason("move", fmt::format("; it begins in {} at the earliest",
                                      briefly(*part.until - sources.now)));
  }
  return reason("move", sources.options.dry_run
                            ? "; bellows would begin it now"
                            : "; it begins once no other move or purchase is under way");
}

bool is_part_of_a_move(const Stay* stay) {
  return stay != nullptr && stay->unmoved && stay->unmoved->cause >= Unmoved::Cause::kReceiving;
}

Verdict verdict_in_move(const Sources& sources, const Unmoved& part) {
  if (part.cause == Unmoved::Cause::kReceiving) return Verdict::kNeeded;
  if (part.cause == Unmoved::Cause::kUnderWay) return Verdict::kLeaving;
  return part.until && *part.until <= sources.now ? Verdict::kDue : Verdict::kUnneeded;
}

const Stay* surveyed_stay(const Sources& sources, const NodeName& name) {
  const auto found = sources.scale_down.staying().find(name);
  return found == sources.scale_down.staying().end() ? nullptr : &found->second;
}

// When they end, if they hold this node.
std::optional<Instant> quiet_until(const Sources& sources, NodeId id, const TrackedGroup& group) {
  const std::optional<Instant> end = quiet_until(group, sources.now);
  if (!end) return std::nullopt;
  const auto candidate = sources.scale_down.eligibility().test(id);
  return candidate && candidate->is_ready && !candidate->is_empty ? end : std::nullopt;
}

// These two stop a plain removal only.
bool a_move_could_lift(const Reason& reason) {
  return reason.code == "well-used" || (reason.code == "no-place" && !reason.remedy.empty());
}

// Of a node that is unneeded.
bool is_a_wait(const Stay& stay) {
  return stay.reason == kNotUnneededLongEnough || stay.reason == kNotUnreadyLongEnough ||
         stay.reason == kOther;
}

Reason waiting_out(const Sources& sources, NodeId id, const TrackedGroup& group, Instant since) {
  const Node& node = sources.node(id);
  const GroupSettings& settings = group.settings.values;
  const Instant timer_end =
      after(since, node.ready ? settings.unneeded_time : settings.unready_time);
  const Instant pause_end = sources.scale_down.paused_until(group);
  const std::string idle = "it has been unneeded for " + briefly(sources.now - since);
  const std::string subject = fmt::format("group {}", group.id());
  if (const auto end = quiet_until(sources, id, group); end > std::max(timer_end, pause_end)) {
    return {subject, "quiet-hours",
            fmt::format("{}, but no pod is evicted in {}", idle, quiet_hours(sources, *end)),
            end_quiet_hours(group)};
  }
  if (pause_end > std::max(timer_end, sources.now)) {
    return {subject, "paused",
            fmt::format("{}, and removals pause for another {} after a change of size", idle,
                        briefly(pause_end - sources.now))};
  }
  return {subject, "timer",
          fmt::format("{}, and goes in {}", idle, briefly(timer_end - sources.now))};
}

}  // namespace

std::vector<Reason> reasons_of(const Sources& sources, std::span<const Pod* const> pods,
                               const Drain& drain) {
  std::vector<Reason> reasons;
  reasons.reserve(drain.blockers.size());
  for (const Blocker& blocker : drain.blockers) reasons.push_back(reason_of(sources, blocker));
  for (const Pod* pod : pods) {
    if (!drain.awaits_completion || pod->traits->safe_to_evict != SafeToEvict::kOnCompletion)
      continue;
    reasons.push_back({workload_of(*pod), "on-completion",
                       fmt::format("pod {} has asked to be left until it ends", pod->ref.text())});
  }
  return reasons;
}

Reason reason_of(const Sources& sources, NodeId id, const Stay& stay) {
  const Node& node = sources.node(id);
  const auto [group, member] = sources.fleet.membership(node.name);
  if (group != nullptr && is_part_of_a_move(&stay)) {
    return part_in_move(sources, *group, *stay.unmoved);
  }
  if (stay.blocker) return reason_of(sources, *stay.blocker);
  if (group == nullptr) return {"", "unmanaged", "it is in no group that the provider reports"};
  if (!group->is_managed()) {
    return {"", "unmanaged",
            fmt::format("its group, {}, is not managed: {}", group->id(),
                        group->settings.why_unmanaged),
            "give the group bounds: " + command_to_set(*group, "min", "MIN --max MAX")};
  }
  const std::string itself = fmt::format("node {}", node.name);
  const std::string its_group = fmt::format("group {}", group->id());
  switch (stay.reason) {
    case kBeingDeleted:
      return {"", "leaving",
              sources.removals.contains(node.name) ? "bellows is draining and removing it"
                                                   : "it is being removed, or its machine is down"};
    case kDisabledByAnnotation:
      return {
          itself, "annotation", "it is annotated scale-down-disabled",
          fmt::format("`kubectl annotate node {} {}/scale-down-disabled-`", node.name, kPrefix)};
    case kUnreadyRemovalOff:
      return {"--scale-down-unready-enabled", "unready",
              "it is unready, and unready nodes are not removed",
              "repair or delete the node, or set --scale-down-unready-enabled"};
    case kGroupAtMinimum: {
      const int floor = group->floor();
      if (group->headroom_floor > floor) {
        return {its_group, "headroom", "its group keeps it as headroom",
                fmt::format("lower the headroom of {}", its_group)};
      }
      return {its_group, "minimum",
              fmt::format("its group may not go under {}, set by {}", counted(floor, "node"),
                          group->settings.sources.at("min")),
              group->settings.values.min == 0
                  ? ""
                  : fmt::format("lower the minimum of {}: {}", its_group,
                                command_to_set(*group, "min",
                                               std::to_string(std::max(
                                                   0, std::min(floor, group->target()) - 1))))};
    }
    case kMinimumResourceLimit:
      return {stay.facts, "cluster-minimum",
              "without it the cluster would be under the minimum of " + stay.facts,
              "lower the minimum of " + stay.facts};
    case kNotUnderutilized:
      return too_full(use_of(sources, id, *group), *group);
    case kNoPlaceForPods:
      return {
          itself, "no-place",
          stay.facts.empty() ? "pods that are on their way need its room" : stay.facts,
          stay.facts.empty() ? "" : "make room for that pod on another node, or loosen its rules"};
    case kWaitingForCompletion:
      return {itself, "on-completion", "a pod on it has asked to be left until it ends"};
    default:
      break;
  }
  const auto& unneeded = sources.scale_down.unneeded_since();
  if (const auto since = unneeded.find(node.name); since != unneeded.end() && is_a_wait(stay)) {
    return waiting_out(sources, id, *group, since->second);
  }
  if (group->hold != Hold::kNone) {
    return {its_group, "held", "its group is held: " + group->hold_reason};
  }
  if (member->standing == Standing::kStarting) return {"", "starting", "it is not ready yet"};
  return {itself, "other", stay.facts.empty() ? "it is about to be looked at again" : stay.facts};
}

Standpoint standpoint_of(const Sources& sources, NodeId id, const Stay* fresher) {
  const NodeName& name = sources.node(id).name;
  const Stay* stay = fresher != nullptr ? fresher : surveyed_stay(sources, name);
  const auto [group, member] = sources.fleet.membership(name);
  const auto is = [&](Unremovable reason) { return stay != nullptr && stay->reason == reason; };
  static const Stay kUnmanaged{kNotAutoscaled};
  static const Stay kLeaving{kBeingDeleted};
  static const Stay kStarting{kOther};
  static const Stay kAwaitsCompletion{kWaitingForCompletion};
  static const Stay kWellUsed{kNotUnderutilized};

  if (group == nullptr || !group->is_managed()) return {Verdict::kUnmanaged, &kUnmanaged};
  if (is(kBeingDeleted) || sources.removals.contains(name) || !is_serving(member->standing)) {
    return {Verdict::kLeaving, &kLeaving};
  }
  if (member->standing == Standing::kStarting) return {Verdict::kStarting, &kStarting};
  if (fresher == nullptr && sources.scale_down.is_unneeded(name)) {
    // Its timer runs meanwhile, so the survey does not mind.
    if (awaits_completion(sources, id)) return {Verdict::kBlocked, &kAwaitsCompletion};
    if (stay == nullptr)
      return {sources.scale_down.has_surveyed() ? Verdict::kDue : Verdict::kUndecided};
    if (!is_a_wait(*stay)) return {Verdict::kBlocked, stay};
    const bool waits_for_other_drains = !stay->facts.empty() && !quiet_until(sources, id, *group);
    return waits_for_other_drains ? Standpoint{Verdict::kDue}
                                  : Standpoint{Verdict::kUnneeded, stay};
  }
  if (stay == nullptr) return {Verdict::kUndecided};
  if (is_part_of_a_move(stay)) return {verdict_in_move(sources, *stay->unmoved), stay};
  if (is(kNotUnderutilized) || (is(kNoPlaceForPods) && stay->facts.empty())) {
    return {Verdict::kNeeded, stay};
  }
  if (is(kBlockedByPod) || is(kNoPlaceForPods)) return {Verdict::kBlocked, stay};

  // The other reasons are found before the node's use is measured.
  if (is_well_used(sources, id)) return {Verdict::kNeeded, &kWellUsed};
  return {Verdict::kBlocked, stay};
}

bool is_well_used(const Sources& sources, NodeId id) {
  const Use use = use_of(sources, id, *sources.fleet.membership(sources.node(id).name).group);
  return use.share > use.threshold;
}

bool Standpoint::is_in_a_move() const { return is_part_of_a_move(stay); }

bool add_why_not_moved(const Sources& sources, NodeId id, Reason& reason) {
  using enum Unmoved::Cause;
  const NodeName& name = sources.node(id).name;
  const Stay* stay = surveyed_stay(sources, name);
  if (!a_move_could_lift(reason) || stay == nullptr || !stay->unmoved) return false;
  const auto& [cause, facts, until] = *stay->unmoved;
  if (cause == kOverCeiling || cause >= kReceiving) return false;

  reason.text += (cause == kNoGain ? "; " : "; no move takes it, since ") + facts;
  if (until > sources.now && until != kNever) {
    reason.text += " (for another " + briefly(*until - sources.now) + ")";
  }
  if (cause == kRemovalOnly || cause == kSensitivePod) {
    reason.remedy += fmt::format(
        "{}let moves consider it: {}", reason.remedy.empty() ? "" : "; or ",
        command_to_set(*sources.fleet.membership(name).group,
                       cause == kRemovalOnly ? "consolidate" : "consolidatesensitive", "true"));
  }
  return true;
}

Reason reason_of(const Sources& sources, NodeId id, const Standpoint& standpoint) {
  if (standpoint.stay != nullptr) {
    Reason reason = reason_of(sources, id, *standpoint.stay);
    const Stay* surveyed = surveyed_stay(sources, sources.node(id).name);
    // What was found before its use was measured keeps it from a move too.
    if (!add_why_not_moved(sources, id, reason) && reason.code == "well-used" &&
        surveyed != nullptr && surveyed->reason != kNotUnderutilized) {
      reason.text += "; " + reason_of(sources, id, *surveyed).text;
    }
    return reason;
  }
  if (standpoint.verdict == Verdict::kDue) {
    const TrackedGroup& group = *sources.fleet.membership(sources.node(id).name).group;
    return {fmt::format("group {}", group.id()), "due",
            sources.options.dry_run ? "bellows would remove it now"
                                    : "it goes as soon as the removals before it leave it room"};
  }
  if (!sources.options.scale_down.enabled) {
    return {"", "disabled", "--scale-down-enabled is false", "set --scale-down-enabled"};
  }
  if (!sources.fleet.totals().healthy) {
    return {"", "unhealthy", "scaling has stopped, since too many nodes are unready",
            "repair or delete the unready nodes, or raise --max-total-unready-percentage"};
  }
  return {"", "unsurveyed", "it has not been looked at yet"};
}

}  // namespace bellows::explain
