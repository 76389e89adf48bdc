#include "control/explain/pods.h"

#include <algorithm>

#include "base/text.h"
#include "control/explain/keepers.h"
#include "control/explain/obstacles.h"

namespace bellows::explain {
namespace {

using enum Verdict;

// What the last plan made of one pod.
struct Fate {
  Verdict verdict = kUndecided;
  const ScaleUp::Planned* planned = nullptr;
  GroupId group;  // If it was bought for.
};

absl::flat_hash_map<Uid, Fate> fates(const Sources& sources) {
  absl::flat_hash_map<Uid, Fate> all;
  if (!sources.fleet.totals().healthy) return all;
  for (const ScaleUp::Planned& planned : sources.scale_up.last_plan()) {
    const Purchase::Outcome& outcome = planned.outcome;
    std::ptrdiff_t place = -outcome.on_existing;
    for (const Uid& pod : planned.pods) {
      Fate& fate = all[pod] = {.planned = &planned};
      if (place < 0) {
        fate.verdict = kHasRoom;
      } else if (place < std::ssize(outcome.bought)) {
        fate.verdict = sources.options.dry_run ? kWouldGetNode : kNodeComing;
        fate.group = outcome.bought[place];
      } else if (!planned.why_unhelped.empty()) {
        fate.verdict = kStuck;
      }
      ++place;
    }
  }
  return all;
}

Answer plainly(Verdict verdict, std::string summary, std::vector<std::string> remedy = {}) {
  return {.verdict = verdict, .summary = std::move(summary), .remedy = std::move(remedy)};
}

Answer why_no_candidate(const Sources& sources, const Pod& pod) {
  const PodTraits& traits = *pod.traits;
  const auto& allowed = sources.options.scale_up.allowed_schedulers;
  if (pod.is_terminating()) return plainly(kIgnored, "it is being deleted");
  if (traits.is_unreadable) return plainly(kIgnored, "bellows could not decode it");
  if (pod.scheduling == Scheduling::kGated) {
    return plainly(kIgnored, "it has a scheduling gate", {"remove the pod's schedulingGates"});
  }
  if (traits.is_daemon) {
    return plainly(kIgnored, "it is a DaemonSet pod, which only its own node can run",
                   {"make room on that node, or give the DaemonSet a higher priority"});
  }
  if (sources.cluster.is_expendable(traits)) {
    const std::int32_t cutoff = sources.options.expendable_cutoff;
    return plainly(kIgnored,
                   fmt::format("its priority, {}, is under --expendable-pods-priority-cutoff",
                               traits.priority.value_or(0)),
                   {fmt::format("give the pod a priority of {} or more", cutoff)});
  }
  if (sources.cluster.find_node(pod.nominated_node)) {
    return plainly(kHasRoom, fmt::format("the scheduler is making room for it on node {}",
                                         pod.nominated_node));
  }
  if (!allowed.empty() && std::ranges::count(allowed, traits.scheduler) == 0) {
    return plainly(kIgnored, fmt::format("no node is bought for scheduler {}", traits.scheduler),
                   {fmt::format("add {} to --allowed-scheduler-names", traits.scheduler)});
  }
  return plainly(
      kUndecided, "the scheduler has not found it unschedulable",
      {fmt::format("if this lasts, check that {} is running",
                   traits.scheduler.empty() ? "its scheduler" : traits.scheduler.str())});
}

Answer why_unplanned(const Sources& sources, const Pod& pod) {
  const ScaleUpOptions& options = sources.options.scale_up;
  const Fleet::Totals& totals = sources.fleet.totals();
  if (!totals.healthy) {
    return plainly(kStuck,
                   fmt::format("scaling has stopped, since {} of {} nodes are unready",
                               totals.nodes.unready, totals.nodes.registered()),
                   {"repair or delete the unready nodes, or raise --max-total-unready-percentage"});
  }
  if (!options.from_zero && totals.nodes.ready == 0) {
    return plainly(kStuck, "no node is ready, and --scale-up-from-zero is false",
                   {"set --scale-up-from-zero"});
  }
  const Duration delay = std::max(options.new_pod_delay, pod.traits->scale_up_delay);
  if (const Instant ripe = after(pod.created, delay); delay > 0s && ripe > sources.now) {
    return plainly(kUndecided, fmt::format("it is bought for in {}, when it is as old as {} asks",
                                           briefly(ripe - sources.now),
                                           delay == options.new_pod_delay
                                               ? "--new-pod-scale-up-delay"
                                               : "its pod-scale-up-delay annotation"));
  }
  return plainly(kUndecided, "it is in line for the next plan");
}

Answer coming_from(const TrackedGroup& group, Verdict verdict) {
  Answer answer = plainly(
      verdict, verdict == kWouldGetNode
                   ? fmt::format("bellows would order a node for it from group {}", group.id())
                   : fmt::format("a node for it is on its way from group {}", group.id()));
  answer.cost = group.price();
  answer.cost_of = "That node";
  return answer;
}

// A plan does not tell nodes that are there from those on their way.
Answer where_room_is(const Sources& sources, const Pod& pod) {
  Placement& placement = sources.cluster.placement();
  Fit fit(sources.cluster, placement);
  const auto is_open = [&](NodeId id) {
    return placement.node(id).ready && !placement.node(id).cordoned;
  };
  if (const std::optional<NodeId> id = fit.find(pod.shape, is_open)) {
    return plainly(kHasRoom, fmt::format("it fits node {}, so it is the scheduler's turn",
                                         placement.node(*id).name));
  }
  for (const auto& [id, group] : sources.fleet.groups()) {
    if (group.awaited() + group.census.count(Standing::kStarting) == 0) continue;
    const auto takes_it = [&](const PredictedNode& next) {
      const Trial trial(placement);
      return fit.fits(pod.shape, add_predicted(placement, next));
    };
    if (std::ranges::any_of(group.forecast.next(), takes_it))
      return coming_from(group, kNodeComing);
  }
  return plainly(kNodeComing, "it has room once the nodes and pods on their way have arrived");
}

Answer why_stuck(const Obstacles& obstacles, const Pod& pod, const ScaleUp::Planned& planned) {
  Answer answer = plainly(kStuck, planned.why_unhelped);
  if (planned.is_held) {
    answer.remedy = {"make the group's declared labels, taints and size match its real nodes"};
    return answer;
  }
  const std::vector<Prospect> prospects = obstacles.prospects(pod.shape, planned.outcome.unmet);
  if (prospects.empty()) {
    answer.remedy = {"give bellows a group to manage; `bellows groups` says why each is not"};
    return answer;
  }
  answer.summary = "no group can add a node for it: " + planned.why_unhelped;
  for (const Prospect& prospect : prospects) {
    for (const Obstacle& obstacle : prospect.obstacles) answer.reasons.push_back(obstacle.reason);
  }
  const Prospect& best = prospects.front();
  for (const Obstacle& obstacle : best.obstacles) {
    if (!obstacle.reason.remedy.empty()) answer.remedy.push_back(obstacle.reason.remedy);
  }
  if (best.effort() < std::to_underlying(Effort::kHopeless) &&
      !best.group->forecast.next().empty()) {
    answer.cost = best.group->price();
    answer.cost_of = fmt::format("A node of group {}", best.group->id());
  }
  return answer;
}

Answer why_waiting(const Sources& sources, const Obstacles& obstacles, const Pod& pod,
                   const Fate& fate) {
  if (!sources.waiting.is_candidate(pod)) return why_no_candidate(sources, pod);
  if (fate.verdict == kHasRoom) return where_room_is(sources, pod);
  if (fate.verdict == kStuck) return why_stuck(obstacles, pod, *fate.planned);
  if (const TrackedGroup* group = sources.fleet.find(fate.group)) {
    return coming_from(*group, fate.verdict);
  }
  return why_unplanned(sources, pod);
}

// As in the scheduler's own message: "3 Insufficient cpu, 1 node(s) were unschedulable".
std::string refusals_of_nodes(const Sources& sources, const Shape& shape) {
  Placement& placement = sources.cluster.placement();
  Fit fit(sources.cluster, placement);
  std::map<std::string, int> counts;
  for (const NodeId id : placement.node_ids()) {
    const std::optional<Refusal> refusal = fit.refusal(shape, id);
    ++counts[refusal ? refusal->reason : "with room"];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [reason, nodes] : counts) parts.push_back(fmt::format("{} {}", nodes, reason));
  return parts.empty() ? "there is none" : fmt::to_string(fmt::join(parts, ", "));
}

Answer why_scheduled(const Sources& sources, const Pod& pod) {
  Answer answer = plainly(kScheduled, fmt::format("it is on node {}", pod.node));
  const Pod* const alone[] = {&pod};
  answer.reasons =
      reasons_of(sources, alone, assess_drain(alone, sources.cluster, sources.rules, sources.now));
  if (answer.reasons.empty()) {
    answer.summary += ", and does not keep that node once it is unneeded";
    return answer;
  }
  answer.summary += ", which cannot be removed while it is there";
  if (const std::string& step = answer.reasons.front().remedy; !step.empty())
    answer.remedy = {step};
  answer.cost = cost_of(sources, sources.node(*sources.cluster.find_node(pod.node)));
  answer.cost_of = "That node";
  return answer;
}

// Pods have no index by name, since no decision needs one.
Result<const Pod*> find_pod(const Cluster& cluster, const Question& question) {
  const Pod* found = nullptr;
  const Pod* similar = nullptr;
  const auto look_at = [&](std::span<const Pod* const> pods) {
    for (const Pod* pod : pods) {
      if (!pod->ref.name.starts_with(question.name)) continue;
      const bool is_here = pod->ref.ns == question.ns;
      if (is_here && pod->ref.name == question.name && (!found || found->created < pod->created)) {
        found = pod;
      }
      if (similar == nullptr || (is_here && similar->ref.ns != question.ns)) similar = pod;
    }
  };
  look_at(cluster.unbound_pods());
  for (const NodeId id : cluster.placement().node_ids()) look_at(cluster.pods_on(id));
  if (found != nullptr) return found;
  return fail(ErrorKind::kNotFound, "there is no unfinished pod {} in namespace {}{}",
              question.name, question.ns,
              similar == nullptr ? ""
                                 : fmt::format("; did you mean pod/{} -n {}?", similar->ref.name,
                                               similar->ref.ns));
}

}  // namespace

Result<Answer> explain_pod(const Sources& sources, const Question& question) {
  const Result<const Pod*> found = find_pod(sources.cluster, question);
  if (!found) return std::unexpected(found.error());
  const Pod& pod = **found;

  Answer answer = pod.node.empty()
                      ? why_waiting(sources, Obstacles(sources), pod, fates(sources)[pod.ref.uid])
                      : why_scheduled(sources, pod);
  answer.subject = "pod " + pod.ref.text();
  if (pod.traits->owner_kind != WorkloadKind::kNone) {
    answer.facts.emplace_back("owner", workload_of(pod));
  }
  answer.facts.emplace_back("age", briefly(sources.now - pod.created));
  answer.facts.emplace_back("requests", amounts(pod.shape->requests));
  if (pod.node.empty()) answer.facts.emplace_back("nodes", refusals_of_nodes(sources, pod.shape));
  return answer;
}

void list_waiting(const Sources& sources, std::size_t limit, Overview& overview) {
  struct Party {
    const Pod* oldest = nullptr;
    Fate fate;
    int count = 0;
    double price = 0;
  };
  absl::flat_hash_map<Uid, Fate> planned = fates(sources);
  std::vector<Party> parties;
  absl::flat_hash_map<
      std::tuple<Interned<PodTraits>, Symbol, Resources, Uid, Verdict, GroupId, bool>, std::size_t>
      places;
  for (const Pod* pod : sources.cluster.unbound_pods()) {
    const bool is_candidate = sources.waiting.is_candidate(*pod);
    const Fate fate = is_candidate ? planned[pod->ref.uid] : Fate();
    const Uid alone = pod->traits->owner_kind == WorkloadKind::kNone ? pod->ref.uid : Uid();
    const auto [place, is_new] = places.try_emplace({pod->traits, pod->ref.ns, pod->shape->requests,
                                                     alone, fate.verdict, fate.group, is_candidate},
                                                    parties.size());
    if (is_new) parties.push_back({pod, fate});
    ++parties[place->second].count;
    parties[place->second].price += estimate_hourly_price(pod->shape->requests);
    ++overview.waiting_pods;
  }
  std::ranges::stable_sort(parties, std::greater(), [](const Party& party) {
    return std::pair(party.fate.verdict == kStuck, party.price);
  });
  overview.more_waiting = cut(parties, limit);
  if (parties.empty()) return;

  const Obstacles obstacles(sources);
  for (const Party& party : parties) {
    const Pod& pod = *party.oldest;
    Answer answer = why_waiting(sources, obstacles, pod, party.fate);
    overview.waiting.push_back({.subject = workload_of(pod),
                                .example = pod.ref.text(),
                                .count = party.count,
                                .verdict = answer.verdict,
                                .text = std::move(answer.summary),
                                .remedy = std::move(answer.remedy),
                                .cost = estimated_cost(pod.shape->requests) * party.count});
  }
}

}  // namespace bellows::explain
