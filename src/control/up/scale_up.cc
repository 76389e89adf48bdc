#include "control/up/scale_up.h"

#include <algorithm>

#include "base/overloaded.h"
#include "fit/fit.h"
#include "plan/anticipation.h"
#include "plan/rehearsal.h"

namespace bellows {
namespace {

using About = Notice::About;

// Only a newly waiting pod brings two plans closer together than this.
constexpr Duration kLeisure = 100ms;
constexpr Duration kRetell = 5min;

Tally variety(const Node& node, const absl::flat_hash_set<Shape>& shapes) {
  absl::flat_hash_set<Symbol> namespaces;
  for (const Shape& shape : shapes) namespaces.insert(shape->ns);
  const std::size_t count = namespaces.size();
  return {.of = Tally::Of::kShapesBoughtFor,
          .amount = static_cast<double>(shapes.size()),
          .labels = {{"instance_type", node.labels.get(kInstanceTypeLabel).str()},
                     {"cpu_count", std::to_string(Quantity::from_milli(node.capacity.cpu).units())},
                     {"namespace_count", count <= 5    ? std::to_string(count)
                                         : count <= 10 ? "6-10"
                                                       : "11+"}}};
}

std::vector<Uid> uids_of(const Waiting& waiting) {
  std::vector<Uid> uids;
  uids.reserve(waiting.pods.size());
  for (const Pod* pod : waiting.pods) uids.push_back(pod->ref.uid);
  return uids;
}

// Its last growth failed, and it has delivered no node since.
bool is_doubtful(const TrackedGroup& group, const HealthOptions& health, Instant now) {
  return group.backoff && now < after(group.backoff->failed_at, health.backoff_reset) &&
         std::ranges::none_of(
             group.census.members(),
             [&](const Member& member) {
               return member.standing == Standing::kReady &&
                      member.usable_since > group.backoff->failed_at;
             });
}

void add_awaited(Placement& placement, const TrackedGroup& group, int more) {
  const std::vector<PredictedNode>& next = group.forecast.next();
  for (int k = 0; k < group.awaited() + more && !next.empty(); ++k)
    add_predicted(placement, next[next_zone(next, k)]);
}

std::vector<Demand> demands_of(const std::vector<Waiting>& waiting) {
  std::vector<Demand> demands;
  demands.reserve(waiting.size());
  for (const Waiting& pods : waiting) demands.push_back({pods.shape, pods.count()});
  return demands;
}

}  // namespace

ScaleUp::ScaleUp(Cluster& cluster, Fleet& fleet, Orders& orders, WaitingPods& waiting, Turn& turn,
                 const Options& options)
    : cluster_(cluster),
      fleet_(fleet),
      orders_(orders),
      waiting_(waiting),
      turn_(turn),
      options_(options),
      policy_(options.scale_up.purchase),
      ahead_(cluster, fleet, turn, options.scale_up),
      mispredictions_(cluster, fleet, turn) {
  Similarity& similarity = policy_.similarity;
  const ProviderTraits& traits = fleet.traits();
  similarity.same_pool_labels = traits.same_pool_labels;
  std::ranges::copy(traits.balancing_ignored_labels, std::back_inserter(similarity.ignored_labels));
}

void ScaleUp::set_priorities(Priorities priorities) {
  policy_.priorities = std::move(priorities);
  hurry();
}

void ScaleUp::nudge_by_next_scan() {
  plan_again_at_ = std::min(plan_again_at_, after(planned_at_, options_.scan_interval));
}

void ScaleUp::run() {
  if (is_due()) plan_now();
}

void ScaleUp::plan_now() {
  ++plans_made_;
  for (Planned& planned : std::exchange(last_plan_, {})) {
    if (planned.is_held) continue;
    misfits_.keep(planned.shape, {std::move(planned.outcome), std::move(planned.why_unhelped)});
  }
  is_urgent_ = is_stale_ = false;
  planned_at_ = turn_.now();
  plan_again_at_ = kNever;
  if (options_.scale_up.from_zero || fleet_.totals().nodes.ready > 0) plan();
  misfits_.clear();
  consultation_.plan_ended();
  turn_.reached(plan_again_at_);
}

bool ScaleUp::is_due() {
  if (!waiting_.gathered()) return false;
  if (options_.scale_up.only_on_scan)
    return turn_.reached(after(planned_at_, options_.scan_interval));
  return is_urgent_ || turn_.reached(plan_again_at_) ||
         (is_stale_ && turn_.reached(planned_at_ + kLeisure));
}

void ScaleUp::plan() {
  const Instant now = turn_.now();
  std::vector<Waiting> waiting = waiting_.candidates();
  has_waiting_pods_ = !waiting.empty() || waiting_.next_ripe() != kNever;
  plan_again_at_ = waiting_.next_ripe();
  mispredictions_.keep_only(waiting);
  absl::erase_if(told_, [&](const auto& entry) { return entry.second.at + kRetell <= now; });

  const Ahead::Needs needs = ahead_.assess();
  plan_again_at_ = std::min(plan_again_at_, needs.change_at);
  heeds_other_pods_ = needs.follow_pods;
  if (waiting.empty()) limits_hit_.clear();
  if (waiting.empty() && needs.shortfalls.empty()) return;
  turn_.tried_scale_up();

  Market market(fleet_, Limits(options_.limits, fleet_, cluster_.placement()), now);
  std::map<GroupId, Growth> growths;
  for (const Ahead::Shortfall& lack : needs.shortfalls) {
    growths[lack.group->id()].nodes = market.take(*lack.group, lack.for_minimum);
  }
  if (!waiting.empty()) buy(std::move(waiting), market, growths);
  // Last, so that waiting pods come first under a limit, and do not use it up before it arrives.
  for (const Ahead::Shortfall& lack : needs.shortfalls) {
    growths[lack.group->id()].nodes += market.take(*lack.group, lack.for_headroom);
  }
  for (auto& [id, growth] : growths) send(*fleet_.find(id), std::move(growth));
}

void ScaleUp::buy(std::vector<Waiting> waiting, Market& market,
                  std::map<GroupId, Growth>& growths) {
  std::vector<Offer> offers = market.offers();
  const Trial trial(cluster_.placement());
  misfits_.check(offers, market.absentees());
  hold_mispredicted(waiting);
  expect_arrivals(growths);

  // A spread may have a use for one group's node only once another has delivered. If that one keeps
  // failing, the first would be bought and removed again at each try.
  std::set<GroupId> doubtful;
  for (const auto& [id, group] : fleet_.groups()) {
    if (is_doubtful(group, options_.health, turn_.now())) doubtful.insert(id);
  }
  const auto is_spread = [](const Waiting& pods) { return !pods.shape->spread.empty(); };
  bool hangs_on_doubtful = false;
  if (!doubtful.empty() && std::ranges::any_of(waiting, is_spread)) {
    std::vector<Offer> sure = offers;
    std::erase_if(sure, [&](const Offer& offer) { return doubtful.contains(offer.group); });
    const Trial without(cluster_.placement());
    hangs_on_doubtful = plan_purchase(cluster_, demands_of(waiting), sure, policy_).orders.empty();
  }
  for (const GroupId& id : doubtful) {
    add_awaited(cluster_.placement(), *fleet_.find(id),
                growths.contains(id) ? growths[id].nodes : 0);
  }
  set_misfits_aside(waiting);
  plan_again_at_ =
      std::min({plan_again_at_, mispredictions_.next_release(), turn_.now() + kRetell});

  std::vector<Demand> demands = demands_of(waiting);
  Purchase purchase = plan_purchase(cluster_, demands, offers, policy_, waiting_.likely_next());
  if (purchase.question) consultation_.ask(*purchase.question, waiting, offers);
  if (purchase.is_vetoed) nudge_by_next_scan();
  bool is_whole = std::erase_if(purchase.orders, [&](const Purchase::Order& order) {
                    return hangs_on_doubtful && !doubtful.contains(order.group);
                  }) == 0;

  const std::optional<Instant> held = top_ups_.hold(offers, purchase, turn_.now());
  plan_again_at_ = std::min(plan_again_at_, held.value_or(kNever));
  const bool buys = !held && !purchase.orders.empty();
  Price price = kFree;
  if (buys) {
    for (const auto& [id, nodes] : purchase.orders) {
      const TrackedGroup& group = *fleet_.find(id);
      growths[id].nodes += nodes;
      price += group.price() * nodes;
      is_whole &= orders_.can_grow(group);
    }
    if (!options_.dry_run) ++policy_.seed;  // The same question keeps its answer.
    check_priorities(offers);
  }
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    const Purchase::Outcome& outcome = purchase.outcomes[i];
    const PodShape& shape = *waiting[i].shape;
    heeds_other_pods_ |= outcome.on_existing > 0 || !outcome.bought.empty() ||
                         !shape.affinity.empty() || !shape.spread.empty();
    std::span<const Pod* const> pods = waiting[i].pods;
    pods = pods.subspan(std::min<std::size_t>(outcome.on_existing, pods.size()));
    for (const GroupId& group : outcome.bought) {
      if (buys) {
        mispredictions_.bought(waiting[i].shape, group);
        growths[group].shapes.insert(waiting[i].shape);
        if (!pods.empty()) growths[group].pods.push_back(pods.front()->ref);
      }
      if (!pods.empty()) pods = pods.subspan(1);
    }
    // Pods left over by the size limit of one purchase are bought for by the next.
    const bool is_refused = outcome.unmet.size() == offers.size();
    Planned& planned = last_plan_.emplace_back(
        Planned{.pods = uids_of(waiting[i]), .outcome = outcome, .shape = waiting[i].shape});
    if (!pods.empty() && (is_refused || (purchase.orders.empty() && !purchase.question))) {
      planned.why_unhelped = purchase.is_vetoed && !is_refused ? "the grpc expander chose no group"
                                                               : explain(outcome, market);
      tell_unhelped(pods, planned.why_unhelped);
    }
  }
  if (!buys) return;
  for (const auto& [id, nodes] : purchase.orders) {
    growths[id].nodes += market.take(*fleet_.find(id), nodes) - nodes;  // It may round them up.
  }
  if (!is_whole) {
    top_ups_.forget();
  } else if (!options_.dry_run) {
    appraisal_.add({std::move(demands), std::move(offers), std::move(purchase), price});
  }
}

void ScaleUp::hold_mispredicted(std::vector<Waiting>& waiting) {
  for (Waiting& pods : waiting) {
    const std::optional<Mispredictions::Hold> hold = mispredictions_.hold(pods);
    if (!hold) continue;
    const int kept = std::min(hold->except, static_cast<int>(pods.pods.size()));
    const Waiting held{.pods = {pods.pods.begin() + kept, pods.pods.end()}};
    tell_unhelped(held.pods, hold->why);
    last_plan_.push_back({.pods = uids_of(held), .why_unhelped = hold->why, .is_held = true});
    pods.pods.resize(kept);
    pods.foreseen = hold->except - kept;
  }
  std::erase_if(waiting, [](const Waiting& pods) { return pods.count() == 0; });
}

void ScaleUp::set_misfits_aside(std::vector<Waiting>& waiting) {
  Fit fit(cluster_, cluster_.placement());
  std::erase_if(waiting, [&](const Waiting& pods) {
    std::optional<Misfits::Verdict> verdict = misfits_.take(pods.shape);
    if (!verdict || fit.find(pods.shape, [](NodeId) { return true; })) return false;
    tell_unhelped(pods.pods, verdict->why);
    last_plan_.push_back({.pods = uids_of(pods),
                          .outcome = std::move(verdict->outcome),
                          .why_unhelped = std::move(verdict->why),
                          .shape = pods.shape});
    return true;
  });
}

// Capacity on its way counts, and capacity on its way out does not. What doubtful groups owe is
// left to the caller.
void ScaleUp::expect_arrivals(const std::map<GroupId, Growth>& growths) {
  Placement& placement = cluster_.placement();
  for (const NodeId id : fleet_.totals().departing) {
    placement.replace_node(id, closed(placement.node(id)));
  }
  for (const auto& [id, group] : fleet_.groups()) {
    if (group.census.count(Standing::kStarting) > 0 && group.hold != Hold::kStopped) {
      for (const Member& member : group.census.members()) {
        if (member.standing != Standing::kStarting) continue;
        PredictedNode ready = group.forecast.once_ready(*member.node, cluster_, fleet_.readiness());
        placement.replace_node(*member.node, std::make_shared<const Node>(std::move(ready.node)));
        for (const Shape& daemon : ready.daemons) placement.add_pod(*member.node, daemon);
      }
    }
    if (is_doubtful(group, options_.health, turn_.now())) continue;
    add_awaited(placement, group, growths.contains(id) ? growths.at(id).nodes : 0);
  }
}

void ScaleUp::send(TrackedGroup& group, Growth growth) {
  if (growth.nodes <= 0) return;
  if (!orders_.can_grow(group)) {
    if (!group.ordered) plan_again_at_ = std::min(plan_again_at_, group.next_growth);
    return;
  }
  if (!growth.shapes.empty())
    turn_.count(variety(group.forecast.next().front().node, growth.shapes));
  const std::string message =
      fmt::format("pod triggered scale-up: [{{{} {}->{} (max: {})}}]", group.id(), group.target(),
                  group.target() + growth.nodes, group.settings.values.max);
  orders_.grow(group, growth.nodes, [this, message, pods = std::move(growth.pods)] {
    for (const ObjectRef& pod : pods) turn_.note(About::kPod, pod, "TriggeredScaleUp", message);
  });
}

std::string ScaleUp::explain(const Purchase::Outcome& outcome, const Market& market) {
  // Other facts differ from group to group, and would keep like reasons from being counted
  // together.
  const auto refused = [](const Refusal& refusal) {
    return refusal.filter == Filter::kUnevaluable
               ? fmt::format("{} ({})", refusal.reason, refusal.facts)
               : refusal.reason;
  };
  const auto over_quota = [&](const QuotaExceeded& quota) {
    if (limits_hit_.insert(quota.name).second) {
      if (const auto reason = Limits::metric_reason(quota.name)) {
        turn_.count({.of = Tally::Of::kSkippedScaleUps, .reason = *reason});
      } else if (quota.name == Limits::kNodes) {
        turn_.warn(
            About::kAutoscaler, {}, "MaxNodesTotalReached",
            fmt::format("Max total nodes in cluster reached: {}", options_.limits.max_nodes));
      }
    }
    return Limits::refusal_text(quota.name);
  };
  std::map<std::string, int> reasons = market.absentees();
  for (const Objection& objection : outcome.unmet) {
    ++reasons[std::visit(
        Overloaded{refused, [](GroupFull) { return std::string("max node group size reached"); },
                   over_quota},
        objection.why)];
  }
  std::vector<std::string> parts;
  parts.reserve(reasons.size());
  for (const auto& [reason, groups] : reasons)
    parts.push_back(fmt::format("{} {}", groups, reason));
  return parts.empty() ? "there is no node group" : fmt::format("{}", fmt::join(parts, ", "));
}

void ScaleUp::tell_unhelped(std::span<const Pod* const> pods, const std::string& why) {
  for (const Pod* pod : pods) {
    Told& told = told_[pod->ref.uid];
    if (told.message == why) continue;
    told = {why, turn_.now()};
    turn_.note(About::kPod, pod->ref, "NotTriggerScaleUp", "pod didn't trigger scale-up: " + why);
  }
}

void ScaleUp::check_priorities(const std::vector<Offer>& offers) {
  if (policy_.priorities.empty()) return;
  std::vector<GroupId> unranked;
  for (const Offer& offer : offers) {
    if (!policy_.priorities.of(offer.group)) unranked.push_back(offer.group);
  }
  if (unranked.size() == offers.size()) {
    turn_.warn(About::kPriorities, {}, "PriorityConfigMapNoGroupMatched",
               "Priority expander: no group matches any priority, so none is preferred");
  } else if (!unranked.empty()) {
    turn_.warn(About::kPriorities, {}, "PriorityConfigMapNotMatchedGroup",
               fmt::format("Priority expander: no priority matches {}, which will be used last",
                           fmt::join(unranked, ", ")));
  }
}

}  // namespace bellows
