#include "control/down/clearance.h"

namespace bellows {

using enum Unremovable;

Clearance::Clearance(const DownContext& context)
    : context_(context),
      limits_(context.options.limits, context.fleet, context.cluster.placement()),
      disruptions_(context.cluster),
      trial_(context.cluster.placement()),
      rehearsal_(context.cluster, context.cluster.placement()) {
  context.removals.for_each([&](NodeId id, const Drain& drain) {
    disruptions_.add(drain.movers);
    const Node& node = context.cluster.placement().node(id);
    const Fleet::Membership membership = context.fleet.membership(node.name);
    if (membership && is_serving(membership.member->standing)) limits_.add(node, -1);
  });
}

std::expected<Drain, Holdup> Clearance::clear(const Candidate& candidate) {
  const auto refuse = [](Stay stay, bool is_passing = false) {
    return std::unexpected(Holdup{std::move(stay), is_passing});
  };
  const Cluster& cluster = context_.cluster;
  const NodeId id = *cluster.find_node(candidate.uid);
  const TrackedGroup& group = *context_.fleet.find(candidate.group);
  if (context_.removals.count() >= context_.options.scale_down.max_parallelism) {
    return refuse({kOther, "--max-scale-down-parallelism is reached"}, true);
  }
  if (context_.eligibility.spare_in(group, candidate.is_ready) <= 0) {
    return refuse({kGroupAtMinimum, "its group is at its minimum size"});
  }
  if (const auto limit = limits_.needs(cluster.placement().node(id))) {
    if (const auto reason = Limits::metric_reason(*limit)) {
      context_.turn.count({.of = Tally::Of::kSkippedScaleDowns, .reason = *reason});
    }
    return refuse({kMinimumResourceLimit, *limit});
  }
  Drain drain = assess_drain(cluster.pods_on(id), cluster, context_.rules, context_.turn.now());
  if (!drain.blockers.empty()) {
    const Blocker& blocker = drain.blockers.front();
    return refuse({kBlockedByPod, blocker.text(), blocker},
                  blocker.cause == Blocker::Cause::kBudgetExhausted);
  }
  if (drain.awaits_completion) return refuse({kWaitingForCompletion});
  if (!has_room_to_drain(drain)) return refuse({kOther, "it waits for other drains to end"}, true);
  if (const auto moved = rehearsal_.vacate_or_scatter(id, drain.movers); !moved) {
    return refuse({kNoPlaceForPods, moved.error().text()});
  }
  disruptions_.add(drain.movers);
  limits_.add(cluster.placement().node(id), -1);
  return drain;
}

bool Clearance::has_room_to_drain(const Drain& drain) const {
  if (drain.movers.empty()) return true;
  if (!disruptions_.budgets_allow(drain.movers)) return false;
  const std::optional<int> most = context_.options.scale_down.max_drain_parallelism;
  return most ? context_.removals.count(Removal::Kind::kDrain) < *most
              : !disruptions_.shares_workload(drain.movers);
}

}  // namespace bellows
