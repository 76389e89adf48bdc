#include "control/groups/status_report.h"

#include "control/groups/usage.h"

namespace bellows {
namespace {

using About = Notice::About;

// A group that nothing selects is no concern of ours, unless it only just misses.
std::vector<std::string> problems_of(const TrackedGroup& group) {
  std::vector<std::string> problems = group.report.problems;
  if (group.is_managed() || group.report.selection == Selection::kSelected) {
    std::ranges::copy(group.settings.problems, std::back_inserter(problems));
  }
  if (!group.is_managed() && group.report.selection != Selection::kUnselected) {
    problems.push_back("it is not managed: " + group.settings.why_unmanaged);
  }
  if (group.is_managed() && group.census.arriving() == 0 && group.may_serve_another_cluster()) {
    problems.emplace_back(
        "it is left alone, since none of its running machines is a node of this cluster. If it "
        "serves another, stop selecting it; if they are broken, delete them");
  }
  return problems;
}

GroupStatus status_of(const TrackedGroup& group, const Placement& placement, Instant now) {
  const Spending spending = spending_of(group, placement);
  GroupStatus status{.id = group.id(),
                     .target = group.report.target,
                     .min = group.settings.values.min,
                     .max = group.settings.values.max,
                     .nodes = group.census.node_counts(),
                     .healthy = group.is_healthy || group.hold == Hold::kStopped,
                     .growing = group.hold != Hold::kStopped &&
                                (group.census.arriving() > 0 || group.awaited() > 0),
                     .notes = problems_of(group),
                     .price = group.price(),
                     .cost = spending.cost,
                     .waste = spending.waste};
  if (group.is_backed_off(now)) status.backoff = group.backoff;
  if (group.hold != Hold::kNone && !group.hold_reason.empty()) {
    status.notes.push_back(group.hold_reason);
  }
  if (group.forecast.next().empty() && group.hold < Hold::kFrozen) {
    status.notes.emplace_back(
        "nothing is bought from it for pods: it has no ready node, and its definition does not "
        "give a node's CPU and memory");
  }
  return status;
}

}  // namespace

StatusReport::StatusReport(const Cluster& cluster, const Fleet& fleet, Turn& turn)
    : cluster_(cluster), fleet_(fleet), turn_(turn) {}

void StatusReport::refresh() {
  const NodeCounts& nodes = fleet_.totals().nodes;
  if (std::exchange(was_healthy_, fleet_.totals().healthy) && !was_healthy_) {
    turn_.warn(
        About::kAutoscaler, {}, "ClusterUnhealthy",
        fmt::format("Cluster is unhealthy: {} of {} nodes are unready, so scaling has stopped",
                    nodes.unready, nodes.registered()));
  }
  std::erase_if(said_, [&](const auto& entry) { return !fleet_.groups().contains(entry.first); });
  for (const auto& [id, group] : fleet_.groups()) tell_news(group, said_[id]);
}

void StatusReport::tell_news(const TrackedGroup& group, Said& said) {
  const std::vector<std::string> problems = problems_of(group);
  for (const std::string& problem : problems) {
    if (said.problems.contains(problem)) continue;
    turn_.warn(About::kGroup, group.ref(), "InvalidGroupSetting",
               fmt::format("Group {}: {}", group.id(), problem));
  }
  said.problems = {problems.begin(), problems.end()};

  const std::string hold = group.is_managed() && group.hold != Hold::kNone ? group.hold_reason : "";
  if (hold == std::exchange(said.hold, hold)) return;
  if (hold.empty()) {
    turn_.note(About::kGroup, group.ref(), "GroupResumed",
               fmt::format("Group {} is no longer held", group.id()));
  } else {
    turn_.note(About::kGroup, group.ref(), "GroupHeld",
               fmt::format("Group {} will not {}: {}", group.id(),
                           group.hold == Hold::kNoShrink ? "shrink" : "be resized", hold));
  }
}

std::string StatusReport::problem() const {
  if (!fleet_.listing()) return "Not scaling: " + fleet_.listing().error().message;
  return fleet_.totals().healthy ? "" : "Not scaling: too many nodes are unready";
}

Status StatusReport::status() const {
  const Fleet::Totals& totals = fleet_.totals();
  Status status{.healthy = totals.healthy,
                .nodes = totals.nodes,
                .cpu_millicores = totals.capacity.cpu,
                .memory_bytes = totals.capacity.memory,
                .taints = fleet_.taints()};
  status.message = problem();
  for (const auto& [id, group] : fleet_.groups()) {
    if (group.is_managed()) {
      status.groups.push_back(status_of(group, cluster_.placement(), turn_.now()));
    } else if (const std::vector<std::string> problems = problems_of(group); !problems.empty()) {
      status.unmanaged[id] = fmt::format("{}", fmt::join(problems, "; "));
    }
  }
  return status;
}

}  // namespace bellows
