#include "control/down/scale_down.h"

#include <algorithm>

#include "base/text.h"
#include "control/down/quiet.h"

namespace bellows {
namespace {

using enum Unremovable;

// A small cluster is cheap to survey, so it need not wait for the scan interval.
constexpr Duration kLeastRest = 1s;
constexpr Duration kRestPerNode = 10ms;

}  // namespace

ScaleDown::ScaleDown(Cluster& cluster, Fleet& fleet, Orders& orders, Removals& removals,
                     Marks& marks, Turn& turn, const Options& options, const DrainRules& rules)
    : cluster_(cluster),
      fleet_(fleet),
      removals_(removals),
      marks_(marks),
      turn_(turn),
      options_(options),
      eligibility_(cluster, fleet, removals, turn, options.scale_down),
      context_{cluster, fleet, orders, removals, marks, turn, options, rules, eligibility_} {}

bool ScaleDown::nudge() {
  const bool is_news = consolidation_.nudge();
  return !std::exchange(is_stale_, true) || is_news;
}

void ScaleDown::recall(std::map<NodeName, Instant> unneeded_since) {
  unneeded_since_ = std::move(unneeded_since);
}

void ScaleDown::wake(const Gap& gap) {
  survey_.reset();
  surveyed_at_.reset();
  choose_at_ = kNever;
  consolidation_.wake(gap);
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
  has_stood_down_ = false;
  for (const Removals::Ended& ended : removals_.take_ended()) {
    staying_.erase(ended.node);
    consolidation_.removal_ended(ended);
    choose_at_ = turn_.now();
    nudge();
  }
  if (consolidation_.plan()) {
    survey_.reset();
    is_survey_urgent_ = true;
  }
  if (consolidation_.is_searching()) return;
  survey();
  if (surveyed_at_ && !is_survey_urgent_ && turn_.reached(choose_at_)) {
    choose_at_ = kNever;
    if (std::vector<Candidate> ripe = ripe_candidates(); !ripe.empty()) {
      begin_removals(std::move(ripe));
    }
    turn_.reached(choose_at_);
  }
  consolidation_.act();
  if (std::exchange(noted_version_, consolidation_.version()) != consolidation_.version()) {
    consolidation_.explain(staying_);
  }
}

void ScaleDown::stand_down() {
  removals_.take_ended();
  if (std::exchange(has_stood_down_, true)) return;
  survey_.reset();
  consolidation_.stand_down();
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
    if (surveyed_at_ && !is_survey_urgent_ && !turn_.reached(after(*surveyed_at_, rest))) return;
    is_stale_ = false;
    survey_.emplace(context_, consolidation_.intentions(), unneeded_since_);
    turn_.tried_scale_down();
  }
  std::optional<Survey::Findings> findings = survey_->advance();
  if (!findings) {
    turn_.step_again();
    return;
  }
  survey_.reset();
  is_survey_urgent_ = false;
  adopt(std::move(*findings));
  consolidation_.announce();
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
  std::map<NodeName, std::string> news;
  for (const auto& [name, stay] : findings.staying) {
    if (stay.facts.empty()) continue;
    const auto known = staying_.find(name);
    if (known == staying_.end() || known->second.reason != stay.reason) news[name] = stay.facts;
  }
  for (const auto& [name, facts] : news) turn_.explain(name, "stays: " + facts);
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
  const Instant global_cooldown = cooldown_end(context_);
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
    const std::optional<Instant> quiet_end =
        candidate->is_ready && !candidate->is_empty ? quiet_until(group, now) : std::nullopt;
    const Instant due = std::max({timer_end, quiet_end.value_or(Instant()),
                                  per_group ? cooldown_end(context_, group) : global_cooldown});
    if (due <= now) {
      staying_.erase(name);
      ripe.push_back(std::move(*candidate));
      continue;
    }
    choose_at_ = std::min(choose_at_, due);
    if (timer_end > now) {
      staying_[name] = {candidate->is_ready ? kNotUnneededLongEnough : kNotUnreadyLongEnough};
    } else {
      staying_[name] = {kOther, quiet_end ? "it is within its group's quiet hours" : ""};
    }
  }
  for (auto& [name, stay] : needed) {
    staying_[name] = std::move(stay);
    release(name, unneeded_since_.extract(name).mapped());
  }
  return ripe;
}

void ScaleDown::begin_removals(std::vector<Candidate> ripe) {
  const int most = options_.scale_down.max_parallelism;
  if (removals_.count() >= most) return;
  eligibility_.sort(ripe, options_.scale_up.purchase.balance, [&](const Candidate& one) {
    return consolidation_.intentions().turn_of(one.name);
  });
  // A group whose removals keep failing must not take every turn.
  std::ranges::stable_sort(ripe, {}, [&](const Candidate& candidate) {
    const auto found = removals_.history().find(candidate.group);
    const std::optional<Instant> failed =
        found == removals_.history().end() ? std::nullopt : found->second.failed;
    return failed && turn_.now() < after(*failed + 1h, options_.scale_down.delay_after_failure);
  });

  Clearance clearance(context_);
  prepare(clearance.rehearsal(), context_, consolidation_.intentions(), ripe);
  std::set<GroupId> tried_whole;
  for (const Candidate& candidate : ripe) {
    if (removals_.count() >= most) return;
    if (const TrackedGroup& group = *fleet_.find(candidate.group); group.report.is_all_or_nothing) {
      if (tried_whole.insert(group.id()).second) begin_whole(group, ripe, clearance);
    } else if (const std::expected<Drain, Holdup> drain = clearance.clear(candidate)) {
      begin_removal(candidate, *drain);
    } else {
      staying_[candidate.name] = drain.error().stay;
    }
  }
}

// All are cleared before any begins, so the group takes one turn under the limit of parallelism.
void ScaleDown::begin_whole(const TrackedGroup& group, std::vector<Candidate> ripe,
                            Clearance& clearance) {
  std::erase_if(ripe, [&](const Candidate& one) { return one.group != group.id(); });
  std::vector<Drain> drains;
  const auto clears_all = [&](Clearance& by) {
    drains.clear();
    for (const Candidate& candidate : ripe) {
      if (auto drain = by.clear(candidate)) drains.push_back(*std::move(drain));
    }
    return std::ssize(drains) ==
           std::ranges::count_if(group.census.members(), is_serving, &Member::standing);
  };
  // A part that cleared in vain must not count against other groups' nodes.
  bool is_whole = false;
  {
    Clearance scratch(context_);
    is_whole = clears_all(scratch);
  }
  is_whole = is_whole && clears_all(clearance);
  for (std::size_t i = 0; i < ripe.size(); ++i) {
    if (is_whole) {
      begin_removal(ripe[i], drains[i]);
    } else {
      staying_[ripe[i].name] = {kGroupGoesAsOne,
                                "its group shrinks only as a whole, and not all of it can go"};
    }
  }
}

void ScaleDown::begin_removal(const Candidate& candidate, const Drain& drain) {
  if (options_.dry_run) return;  // It stays unneeded, with no reason to stay.
  const Instant since = unneeded_since_.extract(candidate.name).mapped();
  turn_.count({Tally::Of::kRemovalLatencySeconds, to_seconds(turn_.now() - since), "true"});
  staying_[candidate.name] = {kBeingDeleted};
  removals_.begin(fleet_.membership(candidate.name), drain, candidate.utilization);
}

void ScaleDown::describe(Status& status) const {
  status.in_cooldown =
      !options_.scale_down.delays_per_group && turn_.now() < cooldown_end(context_);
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
