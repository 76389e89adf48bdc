#include "control/explain/nodes.h"

#include <algorithm>

#include "base/text.h"
#include "control/explain/keepers.h"
#include "fit/describe.h"

namespace bellows::explain {
namespace {

using enum Verdict;

double share(std::int64_t requested, std::int64_t allocatable) {
  return allocatable <= 0 ? 0 : static_cast<double>(requested) / static_cast<double>(allocatable);
}

// Whether the pods would have somewhere to go, were they all free to.
std::optional<Stay> rehearse(const Sources& sources, NodeId id, const Drain& drain) {
  std::vector<const Pod*> movers = drain.movers;
  for (const Blocker& blocker : drain.blockers) {
    const Pod* pod = sources.cluster.find_pod(blocker.pod.uid);
    const PodTraits& traits = *pod->traits;
    const bool is_replaced = traits.owner_kind != WorkloadKind::kNone && !traits.is_daemon;
    if (is_replaced && std::ranges::count(movers, pod) == 0) movers.push_back(pod);
  }
  const Trial trial(sources.cluster.placement());
  Rehearsal rehearsal(sources.cluster, sources.cluster.placement());
  sources.removals.rehearse(rehearsal);
  const auto moved = rehearsal.vacate(id, movers);
  if (moved) return std::nullopt;
  return Stay{Unremovable::kNoPlaceForPods, moved.error().pod.empty() ? "" : moved.error().text()};
}

// All that keeps a node that could otherwise go.
std::vector<Reason> all_keepers(const Sources& sources, NodeId id, std::optional<Stay>& first) {
  std::vector<Reason> reasons;
  const auto add = [&](const Stay& stay) {
    if (!first) first = stay;
    reasons.push_back(reason_of(sources, id, stay));
  };

  // The test stops at its first reason, which may hide these three.
  using enum Unremovable;
  const Eligibility& eligibility = sources.scale_down.eligibility();
  const Node& node = sources.node(id);
  std::vector<Stay> stays;
  if (is_well_used(sources, id)) stays.push_back({kNotUnderutilized});
  if (node.scale_down_disabled) stays.push_back({kDisabledByAnnotation});
  if (eligibility.spare_in(*sources.fleet.membership(node.name).group) <= 0) {
    stays.push_back({kGroupAtMinimum});
  }
  if (const auto tested = eligibility.test(id);
      !tested && std::ranges::count(stays, tested.error().reason, &Stay::reason) == 0) {
    stays.push_back(tested.error());
  }
  for (const Stay& stay : stays) add(stay);

  const std::span<const Pod* const> pods = sources.cluster.pods_on(id);
  const Drain drain = assess_drain(pods, sources.cluster, sources.rules, sources.now);
  std::ranges::move(reasons_of(sources, pods, drain), std::back_inserter(reasons));
  if (!first && !drain.blockers.empty()) {
    first = {Unremovable::kBlockedByPod, "", drain.blockers.front()};
  }
  if (!first && drain.awaits_completion) first = {Unremovable::kWaitingForCompletion};
  if (const std::optional<Stay> stranded = rehearse(sources, id, drain)) add(*stranded);
  return reasons;
}

Answer judge(const Sources& sources, NodeId id) {
  Standpoint standpoint = standpoint_of(sources, id);
  std::vector<Reason> reasons;
  std::optional<Stay> first;
  const bool is_scaling = sources.options.scale_down.enabled && sources.fleet.totals().healthy;
  if (is_scaling && standpoint.verdict != kUnmanaged && standpoint.verdict != kLeaving &&
      standpoint.verdict != kStarting && !standpoint.is_in_a_move()) {
    reasons = all_keepers(sources, id, first);
    const Stay* surveyed = standpoint.stay;
    if (first) {
      standpoint = standpoint_of(sources, id, &*first);
      // A pod that stands in the way of a move is listed already.
      const bool is_listed = surveyed != nullptr && surveyed->unmoved &&
                             surveyed->unmoved->cause == Unmoved::Cause::kBlockedByPod;
      for (Reason& reason : reasons) {
        if (is_listed || add_why_not_moved(sources, id, reason)) break;
      }
    } else if (surveyed != nullptr && (surveyed->reason == Unremovable::kNoPlaceForPods ||
                                       surveyed->reason == Unremovable::kGroupAtMinimum)) {
      Reason reason = reason_of(sources, id, standpoint);
      reason.text = "it could go, but other nodes go first, and then " + reason.text;
      reasons.push_back(std::move(reason));
    } else if (!sources.scale_down.is_unneeded(sources.node(id).name)) {
      return {.verdict = kUnneeded, .summary = "nothing keeps it, so its timer is about to start"};
    }
  }
  if (reasons.empty()) reasons.push_back(reason_of(sources, id, standpoint));

  Answer answer{.verdict = standpoint.verdict, .summary = reasons.front().text};
  for (const Reason& reason : reasons) {
    if (!reason.remedy.empty() && std::ranges::count(answer.remedy, reason.remedy) == 0) {
      answer.remedy.push_back(reason.remedy);
    }
  }
  if (reasons.size() > 1) answer.summary += fmt::format(", and {} more", reasons.size() - 1);
  answer.reasons = std::move(reasons);
  return answer;
}

std::string requested_of(const Sources& sources, NodeId id) {
  const Resources& requested = sources.cluster.placement().requested(id);
  std::vector<std::string> parts;
  for (const auto& [name, offered] : sources.node(id).allocatable.non_zero()) {
    const std::int64_t used = requested.get(name);
    if (used == 0 && name != "cpu" && name != "memory") continue;
    parts.push_back(fmt::format("{} {} of {} ({:.0f}%)", name, describe_amount(name, used),
                                describe_amount(name, offered), 100 * share(used, offered)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

Result<Answer> explain_node(const Sources& sources, const Question& question) {
  const std::optional<NodeId> id = sources.cluster.find_node(NodeName(question.name));
  if (!id) {
    std::vector<std::string_view> names;
    for (const NodeId other : sources.cluster.placement().node_ids()) {
      names.emplace_back(sources.node(other).name.str());
    }
    return fail(ErrorKind::kNotFound, "there is no node {}{}", question.name,
                suggestion(question.name, names));
  }
  Answer answer = judge(sources, *id);
  const Node& node = sources.node(*id);
  answer.subject = "node " + question.name;
  if (const TrackedGroup* group = sources.fleet.membership(node.name).group) {
    answer.facts.emplace_back("group", group->id().str());
  }
  answer.facts.emplace_back("age", briefly(sources.now - node.created));
  answer.facts.emplace_back("state", fmt::format("{}{}", node.ready ? "ready" : "not ready",
                                                 node.cordoned ? ", cordoned" : ""));
  answer.facts.emplace_back("requested", requested_of(sources, *id));
  answer.cost = cost_of(sources, node);
  answer.cost_of = answer.verdict == kBlocked ? "Keeping it" : "It";
  return answer;
}

std::vector<NodeRow> list_nodes(const Sources& sources) {
  const Placement& placement = sources.cluster.placement();
  std::vector<NodeRow> rows;
  rows.reserve(placement.node_count());
  for (const NodeId id : placement.node_ids()) {
    const Node& node = placement.node(id);
    const Resources& requested = placement.requested(id);
    const TrackedGroup* group = sources.fleet.membership(node.name).group;
    const Standpoint standpoint = standpoint_of(sources, id);
    Reason reason = reason_of(sources, id, standpoint);
    rows.push_back({.name = node.name.str(),
                    .group = group == nullptr ? "" : group->id().str(),
                    .cpu = share(requested.cpu, node.allocatable.cpu),
                    .memory = share(requested.memory, node.allocatable.memory),
                    .pods = static_cast<int>(requested.pods),
                    .verdict = standpoint.verdict,
                    .code = reason.code,
                    .text = std::move(reason.text),
                    .cost = cost_of(sources, node)});
  }
  return rows;
}

std::vector<Finding> find_underused(const Sources& sources, std::span<const NodeId> nodes) {
  std::vector<Finding> findings;
  absl::flat_hash_map<std::string, std::size_t> places;
  for (const NodeId id : nodes) {
    const Standpoint standpoint = standpoint_of(sources, id);
    const Verdict verdict = standpoint.verdict;
    const bool is_moving = verdict == kLeaving && standpoint.is_in_a_move();
    if (verdict != kBlocked && verdict != kUnneeded && verdict != kDue && !is_moving) continue;
    Reason reason = reason_of(sources, id, standpoint);
    const std::string& which = standpoint.is_in_a_move() ? reason.text : reason.subject;
    const auto [place, is_new] =
        places.try_emplace(which + std::string(reason.code), findings.size());
    if (is_new) {
      findings.push_back({.subject = std::move(reason.subject),
                          .example = sources.node(id).name.str(),
                          .verdict = verdict,
                          .text = std::move(reason.text)});
      if (!reason.remedy.empty()) findings.back().remedy.push_back(std::move(reason.remedy));
    }
    ++findings[place->second].count;
    findings[place->second].cost += cost_of(sources, sources.node(id));
  }
  std::ranges::stable_sort(findings, std::greater(),
                           [](const Finding& finding) { return finding.cost.hourly; });
  return findings;
}

}  // namespace bellows::explain
