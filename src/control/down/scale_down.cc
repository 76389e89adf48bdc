#include "control/down/scale_down.h"

#include <algorithm>

#include "base/text.h"

namespace bellows {
namespace {

using About = Notice::About;
using enum Unremovable;

// A small cluster is cheap to survey, so it need not wait for the scan interval.
constexpr Duration kLeastRest = 1s;
constexpr Duration kRestPerNode = 10ms;

}  // namespace

ScaleDown::ScaleDown(Cluster& cluster, Fleet& fleet, Removals& removals, Marks& marks, Turn& turn,
                     const Options& options, const DrainRules& rules)
    : cluster_(cluster),
      fleet_(fleet),
      removals_(removals),
      marks_(marks),
      turn_(turn),
      options_(options),
      rules_(rules),
      eligibility_(cluster, fleet, removals, turn, options.scale_down),
      sources_{cluster, fleet, eligibility_,    removals,
               rules,   turn,  unneeded_since_, options.scale_up.purchase.balance} {}

void ScaleDown::recall(std::map<NodeName, Instant> unneeded_since) {
  unneeded_since_ = std::move(unneeded_since);
}

void ScaleDown::wake(const Gap& gap) {
  survey_.reset();
  surveyed_at_.reset();
  choose_at_ = kNever;
  std::erase_if(unneeded_since_, [&](const auto& entry) {
    const std::optional<NodeId> id = cluster_.find_node(entry.first);
    if (!id) return true;
    const Node& node = cluster_.placement().node(*id);
    if (node.taint(kDeletionTaint) != nullptr)
      return true;  // Its removal began after the last save.
    const auto is_new = [&](const Pod* pod) {
      return !pod->traits->is_daemon && pod->created > gap.began;
    };
    if (node.created <= entry.second && std::ranges::none_of(cluster_.pods_on(*id), is_new))
      return false;
    if (!gap.is_restart) marks_.want(node, Marks::Mark::kNone, turn_.now());
    return true;
  });
  for (auto& [name, since] : unneeded_since_)
    since = std::min(after(since, gap.length), turn_.now());

  const Duration ttl = options_.scale_down.candidate_ttl;
  if (!gap.is_restart || ttl <= 0s) return;
  for (const NodeId id : cluster_.placement().node_ids()) {
    const Node& node = cluster_.placement().node(id);
    const Taint* taint = node.taint(kCandidateTaint);
    const auto seconds = parse_integer(taint != nullptr ? taint->value.str() : "");
    if (seconds && turn_.now() <= after(from_unix_seconds(*seconds), ttl)) {
      unneeded_since_.try_emplace(node.name, std::min(from_unix_seconds(*seconds), turn_.now()));
    }
  }
}

void ScaleDown::run() {
  for (const NodeName& name : removals_.take_ended()) {
    staying_.erase(name);
    choose_at_ = turn_.now();
    nudge();
  }
  survey();
  if (!surveyed_at_ || !turn_.reached(choose_at_)) return;
  choose_at_ = kNever;
  if (std::vector<Candidate> ripe = ripe_candidates(); !ripe.empty()) {
    begin_removals(std::move(ripe));
  }
  turn_.reached(choose_at_);
}

void ScaleDown::stand_down() {
  survey_.reset();
  removals_.take_ended();
  adopt({});
  nudge();
}

void ScaleDown::survey() {
  if (!survey_) {
    // Some rules turn on a pod's age, so even a still cluster is looked at now and then.
    const auto nodes = static_cast<int>(cluster_.placement().node_count());
    const Duration rest =
        is_stale_ ? std::min(options_.scan_interval, kLeastRest + kRestPerNode * nodes)
                  : std::max(options_.scan_interval, options_.scale_down.recheck_timeout);
    if (surveyed_at_ && !turn_.reached(after(*surveyed_at_, rest))) return;
    is_stale_ = false;
    survey_.emplace(sources_);
    turn_.tried_scale_down();
  }
  std::optional<Survey::Findings> findings = survey_->advance();
  if (!findings) {
    turn_.step_again();
    return;
  }
  survey_.reset();
  adopt(std::move(*findings));
  surveyed_at_ = choose_at_ = turn_.now();
}

void ScaleDown::adopt(Survey::Findings findings) {
  std::map<NodeName, Instant> before = std::exchange(unneeded_since_, {});
  for (const NodeName& name : findings.unneeded) {
    const std::optional<NodeId> id = cluster_.find_node(name);
    if (!id || removals_.contains(name)) continue;
    const auto earlier = before.extract(name);
    const Instant since = unneeded_since_[name] = earlier ? earlier.mapped() : turn_.now();
    marks_.want(cluster_.placement().node(*id), Marks::Mark::kCandidate, since);
    if (!earlier) turn_.explain(name, "is unneeded");
  }
  for (const auto& [name, stay] : findings.staying) {
    const auto known = staying_.find(name);
    if (!stay.facts.empty() && (known == staying_.end() || known->second.reason != stay.reason)) {
      turn_.explain(name, "stays: " + stay.facts);
    }
  }
  staying_ = std::move(findings.staying);
  for (const auto& [name, since] : before) release(name, since);
}

void ScaleDown::release(const NodeName& name, Instant unneeded_since) {
  const std::optional<NodeId> id = cluster_.find_node(name);
  if (!id || removals_.contains(name)) return;
  marks_.want(cluster_.placement().node(*id), Marks::Mark::kNone, turn_.now());
  turn_.count(
      {Tally::Of::kRemovalLatencySeconds, to_seconds(turn_.now() - unneeded_since), "false"});
}

std::vector<Candidate> ScaleDown::ripe_candidates() {
  const Instant now = turn_.now();
  const bool per_group = options_.scale_down.delays_per_group;
  const Instant global_cooldown = cooldown_end();
  std::vector<Candidate> ripe;
  std::vector<std::pair<NodeName, Stay>> needed;
  for (const auto& [name, since] : unneeded_since_) {
    const std::optional<NodeId> id = cluster_.find_node(name);
    if (!id) continue;
    auto candidate = eligibility_.test(*id);
    if (!candidate) {
      needed.emplace_back(name, std::move(candidate.error()));
      continue;
    }
    const TrackedGroup& group = *fleet_.find(candidate->group);
    const GroupSettings& settings = group.settings.values;
    const Instant timer_end =
        after(since, candidate->is_ready ? settings.unneeded_time : settings.unready_time);
    const Instant due = std::max(timer_end, per_group ? cooldown_end(group) : global_cooldown);
    if (due <= now) {
      staying_.erase(name);
      ripe.push_back(std::move(*candidate));
    } else {
      staying_[name] = {timer_end <= now      ? kOther
                        : candidate->is_ready ? kNotUnneededLongEnough
                                              : kNotUnreadyLongEnough};
      choose_at_ = std::min(choose_at_, due);
    }
  }
  for (auto& [name, stay] : needed) {
    staying_[name] = std::move(stay);
    release(name, unneeded_since_.extract(name).mapped());
  }
  return ripe;
}

void ScaleDown::begin_removals(std::vector<Candidate> ripe) {
  const ScaleDownOptions& options = options_.scale_down;
  if (removals_.count() >= options.max_parallelism) return;
  eligibility_.sort(ripe, sources_.balance, [](const Candidate&) { return true; });
  // A group whose removals keep failing must not take every turn.
  std::ranges::stable_sort(ripe, {}, [&](const Candidate& candidate) {
    const auto found = removals_.history().find(candidate.group);
    const std::optional<Instant> failed =
        found == removals_.history().end() ? std::nullopt : found->second.failed;
    return failed && turn_.now() < after(*failed + 1h, options.delay_after_failure);
  });

  Limits limits(options_.limits, fleet_, cluster_.placement());
  Disruptions disruptions(cluster_);
  removals_.for_each([&](NodeId id, const Drain& drain) {
    disruptions.add(drain.movers);
    const Node& node = cluster_.placement().node(id);
    const Fleet::Membership membership = fleet_.membership(node.name);
    if (membership && is_serving(membership.member->standing)) limits.add(node, -1);
  });
  const Trial trial(cluster_.placement());
  Rehearsal rehearsal(cluster_, cluster_.placement());
  prepare(rehearsal, cluster_, removals_, ripe);

  for (const Candidate& candidate : ripe) {
    if (removals_.count() >= options.max_parallelism) return;
    const NodeId id = *cluster_.find_node(candidate.uid);
    const Fleet::Membership membership = fleet_.membership(candidate.name);
    if (eligibility_.spare_in(*membership.group) <= 0) continue;
    if (const auto limit = limits.needs(cluster_.placement().node(id))) {
      staying_[candidate.name] = {kMinimumResourceLimit, *limit};
      if (const auto reason = Limits::metric_reason(*limit)) {
        turn_.count({.of = Tally::Of::kSkippedScaleDowns, .reason = *reason});
      }
      continue;
    }
    const Drain drain = assess_drain(cluster_.pods_on(id), cluster_, rules_, turn_.now());
    if (!drain.blockers.empty()) {
      const Blocker& blocker = drain.blockers.front();
      staying_[candidate.name] = {kBlockedByPod, blocker.text(), blocker};
    } else if (drain.awaits_completion) {
      staying_[candidate.name] = {kWaitingForCompletion};
    } else if (!has_room_to_drain(drain, disruptions)) {
      continue;
    } else if (const auto moved = rehearsal.vacate(id, drain.movers); !moved) {
      staying_[candidate.name] = {kNoPlaceForPods, moved.error().text()};
    } else {
      disruptions.add(drain.movers);
      limits.add(cluster_.placement().node(id), -1);
      if (options_.dry_run) continue;  // It stays unneeded, with no reason to stay.
      announce(candidate, drain);
      removals_.begin(membership,
                      drain.movers.empty() ? Removal::Kind::kEmpty : Removal::Kind::kDrain);
    }
  }
}

bool ScaleDown::has_room_to_drain(const Drain& drain, const Disruptions& disruptions) const {
  if (drain.movers.empty()) return true;
  if (!disruptions.budgets_allow(drain.movers)) return false;
  const std::optional<int> most = options_.scale_down.max_drain_parallelism;
  return most ? removals_.count(Removal::Kind::kDrain) < *most
              : !disruptions.shares_workload(drain.movers);
}

void ScaleDown::announce(const Candidate& candidate, const Drain& drain) {
  const Instant since = unneeded_since_.extract(candidate.name).mapped();
  turn_.count({Tally::Of::kRemovalLatencySeconds, to_seconds(turn_.now() - since), "true"});
  staying_[candidate.name] = {kBeingDeleted};
  if (drain.movers.empty()) {
    turn_.note(About::kAutoscaler, {}, "ScaleDownEmpty",
               fmt::format("Scale-down: removing empty node \"{}\"", candidate.name));
    return;
  }
  std::vector<std::string> pods;
  pods.reserve(drain.movers.size());
  for (const Pod* pod : drain.movers) pods.push_back(pod->ref.text());
  turn_.note(
      About::kAutoscaler, {}, "ScaleDown",
      fmt::format("Scale-down: removing node {}, utilization: {:.2f}, pods to reschedule: {}",
                  candidate.name, candidate.utilization, fmt::join(pods, ",")));
}

Instant ScaleDown::cooldown_end(const TrackedGroup& group) const {
  const ScaleDownOptions& options = options_.scale_down;
  Instant end;
  const auto extend = [&](std::optional<Instant> event, Duration delay) {
    if (event && delay > 0s) end = std::max(end, after(*event, delay));
  };
  extend(group.target() > group.report.target ? turn_.now() : group.grown_at,
         options.delay_after_add);
  if (const auto found = removals_.history().find(group.id()); found != removals_.history().end()) {
    extend(found->second.began, options.delay_after_delete);
    extend(found->second.failed, options.delay_after_failure);
  }
  return end;
}

Instant ScaleDown::cooldown_end() const {
  Instant end;
  for (const auto& [id, group] : fleet_.groups()) end = std::max(end, cooldown_end(group));
  return end;
}

void ScaleDown::describe(Status& status) const {
  status.in_cooldown = !options_.scale_down.delays_per_group && turn_.now() < cooldown_end();
  status.unneeded = static_cast<int>(unneeded_since_.size());
  status.removals = removals_.count();
  for (const auto& [name, stay] : staying_) ++status.unremovable[stay.reason];
  for (const auto& [name, since] : unneeded_since_) {
    const Fleet::Membership membership = fleet_.membership(name);
    if (!membership) continue;
    const auto group = std::ranges::find(status.groups, membership.group->id(), &GroupStatus::id);
    if (group != status.groups.end()) ++group->unneeded;
  }
}

}  // namespace bellows
