#include "control/explain/explain.h"

#include <algorithm>

#include "base/text.h"
#include "control/explain/nodes.h"
#include "control/explain/obstacles.h"
#include "control/explain/pods.h"

namespace bellows::explain {
namespace {

using enum Verdict;

Verdict verdict_of(const Sources& sources, const TrackedGroup& group,
                   std::span<const Obstacle> obstacles) {
  if (group.hold != Hold::kNone) return kHeld;
  if (group.is_backed_off(sources.now)) return kBackedOff;
  if (group.awaited() > 0 || group.census.arriving() > 0) return kGrowing;
  if (obstacles.empty()) return kSteady;
  return why_not_selling(group, sources.now) ? kHeld : kLimited;
}

// The stuck pods that only this group's limits keep from it.
int pods_held_back(const Sources& sources, const TrackedGroup& group) {
  int pods = 0;
  for (const ScaleUp::Planned& planned : sources.scale_up.last_plan()) {
    const Purchase::Outcome& outcome = planned.outcome;
    const auto objection = std::ranges::find(outcome.unmet, group.id(), &Objection::group);
    if (objection == outcome.unmet.end() || std::holds_alternative<Refusal>(objection->why))
      continue;
    pods += std::max(0, static_cast<int>(std::ssize(planned.pods) - std::ssize(outcome.bought)) -
                            outcome.on_existing);
  }
  return pods;
}

void add_facts(const TrackedGroup& group, Answer& answer) {
  const ResolvedSettings& settings = group.settings;
  const NodeCounts nodes = group.census.node_counts();
  std::string size = fmt::format("{}, with {} ready", group.target(), nodes.ready);
  for (const auto& [count, state] :
       {std::pair(group.awaited(), "ordered"), std::pair(nodes.not_started, "starting"),
        std::pair(nodes.unready, "unready"), std::pair(nodes.being_deleted, "leaving")}) {
    if (count > 0) size += fmt::format(", {} {}", count, state);
  }
  answer.facts.emplace_back("size", std::move(size));
  answer.facts.emplace_back(
      "bounds", fmt::format("{} ({}) to {} ({})", settings.values.min, settings.sources.at("min"),
                            settings.values.max, settings.sources.at("max")));
  if (group.forecast.next().empty()) return;
  answer.facts.emplace_back("a new node", amounts(group.forecast.next().front().free()) + " free");
  answer.facts.emplace_back("its price", format_monthly(group.price()));
  if (group.target() > 0) answer.cost = group.price() * group.target();
  answer.cost_of = "The group";
}

Answer judge(const Sources& sources, const TrackedGroup& group) {
  const std::vector<Obstacle> obstacles = Obstacles(sources).of(group);
  Answer answer{.verdict = verdict_of(sources, group, obstacles)};
  const int arriving = group.awaited() + group.census.count(Standing::kStarting);
  answer.summary = answer.verdict == kGrowing ? counted(arriving, "node") + " on the way"
                   : !obstacles.empty()       ? "it cannot grow: " + obstacles.front().reason.text
                   : answer.verdict == kHeld  ? "it may not shrink: " + group.hold_reason
                                              : "it grows when a pod needs it";
  const int pods = pods_held_back(sources, group);
  if (pods > 0) {
    answer.summary += fmt::format("; it would take {}", counted(pods, "more waiting pod"));
  }
  for (const Obstacle& obstacle : obstacles) {
    answer.reasons.push_back(obstacle.reason);
    answer.reasons.back().subject = "growing";
    const bool is_in_the_way = answer.verdict != kGrowing || pods > 0;
    if (is_in_the_way && !obstacle.reason.remedy.empty())
      answer.remedy.push_back(obstacle.reason.remedy);
  }
  for (const auto* problems : {&group.report.problems, &group.settings.problems}) {
    for (const std::string& problem : *problems) {
      answer.reasons.push_back({"settings", "problem", problem});
    }
  }

  std::vector<NodeId> nodes;
  for (const Member& member : group.census.members()) {
    if (member.node) nodes.push_back(*member.node);
  }
  for (Finding& finding : find_underused(sources, nodes)) {
    answer.reasons.push_back(
        {fmt::format("node {}{}", finding.example,
                     finding.count == 1 ? "" : fmt::format(" and {} more", finding.count - 1)),
         "under-used", std::move(finding.text),
         finding.remedy.empty() ? "" : finding.remedy.front(), finding.cost});
    const std::string& remedy = answer.reasons.back().remedy;
    if (answer.remedy.empty() && !remedy.empty()) answer.remedy.push_back(remedy);
  }
  add_facts(group, answer);
  return answer;
}

Result<Answer> explain_group(const Sources& sources, const Question& question) {
  const TrackedGroup* found = sources.fleet.find(GroupId(question.name));
  std::vector<std::string_view> names;
  for (const auto& [id, group] : sources.fleet.groups()) {
    names.emplace_back(id.str());
    if (found == nullptr && lower(id.str()) == lower(question.name)) found = &group;
  }
  if (found == nullptr) {
    // Some providers' names are paths, of which people know the last part.
    const auto has_that_ending = [&](std::string_view name) {
      return name.ends_with("/" + question.name);
    };
    if (std::ranges::count_if(names, has_that_ending) != 1) {
      return fail(ErrorKind::kNotFound, "there is no group {}{}", question.name,
                  suggestion(question.name, names));
    }
    found = sources.fleet.find(GroupId(*std::ranges::find_if(names, has_that_ending)));
  }
  Answer answer;
  if (found->is_managed()) {
    answer = judge(sources, *found);
  } else {
    answer = {.verdict = kUnmanaged, .summary = found->settings.why_unmanaged};
    if (found->report.selection != Selection::kExcluded) {
      answer.remedy = {"give it bounds: " + command_to_set(*found, "min", "MIN --max MAX")};
    }
  }
  answer.subject = fmt::format("group {}", found->id());
  return answer;
}

Overview overview_of(const Sources& sources, std::size_t limit) {
  Overview overview{.nodes = static_cast<int>(sources.cluster.placement().node_count()),
                    .cost = cost_of_cluster(sources)};
  const Obstacles obstacles(sources);
  for (const auto& [id, group] : sources.fleet.groups()) {
    if (!group.is_managed()) continue;
    overview.groups.push_back({.name = id.str(),
                               .verdict = verdict_of(sources, group, obstacles.of(group)),
                               .target = group.target(),
                               .min = group.settings.values.min,
                               .max = group.settings.values.max,
                               .ready = group.census.node_counts().ready,
                               .node_cost = group.price()});
  }
  list_waiting(sources, limit, overview);
  overview.underused = find_underused(sources, sources.fleet.totals().serving);
  for (const Finding& finding : overview.underused) {
    overview.underused_nodes += finding.count;
    overview.underused_cost += finding.cost;
  }
  overview.more_underused = cut(overview.underused, limit);
  return overview;
}

}  // namespace

Result<Reply> reply_to(const Question& question, const Sources& sources, const std::string& problem,
                       const DryRun* dry_run) {
  using About = Question::About;
  Reply reply{.at = sources.now};
  if (!problem.empty()) reply.warnings.push_back(problem);
  if (!sources.options.scale_down.enabled) {
    reply.warnings.emplace_back("Not removing nodes: --scale-down-enabled is false");
  }
  if (question.about == About::kAllNodes) {
    reply.body = list_nodes(sources);
  } else if (question.about == About::kCluster) {
    Overview overview = overview_of(sources, question.limit);
    if (dry_run != nullptr) overview.dry_run = dry_run->report(sources, question.limit);
    reply.body = std::move(overview);
  } else {
    Result<Answer> answer = question.about == About::kPod    ? explain_pod(sources, question)
                            : question.about == About::kNode ? explain_node(sources, question)
                                                             : explain_group(sources, question);
    if (!answer) return std::unexpected(answer.error());
    answer->more_reasons = cut(answer->reasons, question.limit);
    reply.body = *std::move(answer);
  }
  return reply;
}

}  // namespace bellows::explain
