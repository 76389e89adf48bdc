#include "control/explain/dry_run.h"

#include <algorithm>

#include "base/text.h"
#include "control/explain/keepers.h"

namespace bellows::explain {
namespace {

using enum DryRunReport::Entry::Kind;

constexpr std::size_t kJournalLength = 1000;
constexpr Duration kBillingPeriod = 1s;
constexpr Duration kLongestPoll = 5min;

std::string subject_of(const GroupId& group) { return fmt::format("group {}", group); }
std::string subject_of(const NodeName& node) { return fmt::format("node {}", node); }

bool is_present(const Sources& sources, const NodeName& name) {
  const auto [group, member] = sources.fleet.membership(name);
  if (group == nullptr || !is_serving(member->standing)) return false;
  const Node& node = sources.node(*member->node);
  return !node.terminating && node.taint(kDeletionTaint) == nullptr;
}

std::string earlier(Duration lead) {
  return lead < 1s ? "" : fmt::format(" {} earlier", briefly(lead));
}

}  // namespace

bool DryRun::hold_back(Group& report, const TrackedGroup* known) {
  const bool has_grown = since_ && known != nullptr && known->is_writable() &&
                         report.hold < Hold::kFrozen && report.target > known->report.target;
  if (!has_grown && !held_.contains(report.id)) return false;
  Group& held = held_[report.id];
  held = std::move(report);
  return true;
}

std::vector<Group> DryRun::compare_growth(const Sources& sources) {
  // The new nodes may have been seen before the report, so this plan takes no wish back.
  update(growths_, with_open_growths(take_withheld(sources).first));
  plans_seen_ = sources.scale_up.plans_made();

  std::vector<std::string> instead;
  for (const auto& [subject, wish] : growths_) {
    const auto is_it = [&](const auto& held) { return subject_of(held.first) == subject; };
    if (std::ranges::none_of(held_, is_it)) {
      instead.push_back(fmt::format("{} to {}, for {}", counted(wish.nodes, "node"), subject,
                                    format_monthly(wish.cost)));
    }
  }

  std::vector<Group> reports;
  for (auto& [id, report] : std::exchange(held_, {})) {
    const TrackedGroup* group = sources.fleet.find(id);
    const int nodes = group == nullptr ? 0 : report.target - group->report.target;
    reports.push_back(std::move(report));
    if (nodes <= 0) continue;

    const std::string grew = fmt::format("grew by {}, for {}", counted(nodes, "node"),
                                         format_monthly(group->price() * nodes));
    if (const auto open = growths_.extract(subject_of(id)); !open) {
      tell(kDiffered, subject_of(id),
           instead.empty() ? grew + "; bellows saw no need"
                           : fmt::format("{}; bellows would have added {}", grew,
                                         fmt::join(instead, ", and ")));
    } else if (const Wish& wish = open.mapped(); wish.nodes == nodes) {
      tell(
          kAgreed, open.key(),
          fmt::format("{}, as bellows would have done{}", grew, earlier(sources.now - wish.since)));
    } else {
      tell(kDiffered, open.key(), fmt::format("{}; bellows would have added {}", grew, wish.nodes));
    }
  }
  planned_ = growths_;
  return reports;
}

DryRun::Wishes DryRun::with_open_growths(Wishes wanted) const {
  for (const auto& [subject, wish] : growths_) {
    if (wanted[subject].nodes < wish.nodes) wanted[subject] = wish;
  }
  return wanted;
}

bool DryRun::awaits_report(Instant now) const {
  return std::ranges::any_of(ungrouped_, [&](const auto& node) { return now < node.second; });
}

void DryRun::compare_removals(const Sources& sources) {
  const Placement& placement = sources.cluster.placement();
  const ScaleDown& scale_down = sources.scale_down;
  for (const auto& [name, was_preempted] : present_) {
    if (is_present(sources, name)) continue;
    const auto open = removals_.extract(subject_of(name));
    const auto stay = scale_down.staying().find(name);
    const auto unneeded = scale_down.unneeded_since().find(name);
    const std::optional<NodeId> id = sources.cluster.find_node(name);
    if (was_preempted) continue;
    if (open) {
      tell(kAgreed, open.key(),
           "is being removed, as bellows would have done" +
               earlier(sources.now - open.mapped().since));
    } else if (unneeded != scale_down.unneeded_since().end()) {
      tell(kAgreed, subject_of(name),
           fmt::format("is being removed, and bellows had found it unneeded for {}",
                       briefly(sources.now - unneeded->second)));
    } else if (scale_down.consolidation().is_announced(name)) {
      std::erase_if(moves_, [&](const auto& move) {
        return std::ranges::count(move.second.going, name) > 0;
      });
      tell(kAgreed, subject_of(name),
           "is being removed, and bellows had planned a move to empty it");
    } else if (stay != scale_down.staying().end()) {
      const std::string why =
          id ? reason_of(sources, *id, Standpoint{.stay = &stay->second}).text : stay->second.facts;
      tell(kDiffered, subject_of(name),
           fmt::format("is being removed; bellows would have kept it{}{}", why.empty() ? "" : ": ",
                       why));
    }
  }

  present_.clear();
  const auto before = std::exchange(ungrouped_, {});
  for (const NodeId id : sources.fleet.totals().serving) {
    const Node& node = placement.node(id);
    const TrackedGroup* group = sources.fleet.membership(node.name).group;
    if (group == nullptr) {
      const auto known = before.find(node.name);
      ungrouped_[node.name] = known != before.end() ? known->second
                              : since_              ? sources.now + kLongestPoll
                                                    : Instant();
    } else if (group->is_managed() && is_present(sources, node.name)) {
      present_.emplace_back(node.name, node.preempted);
    }
  }
}

void DryRun::record(const Sources& sources) {
  const Instant now = sources.now;

  // A growth is wanted until the next plan, and a cleanup for as long as each step asks for it.
  auto [growths, cleanups] = take_withheld(sources);
  const std::uint64_t plans = sources.scale_up.plans_made();
  if (std::exchange(plans_seen_, plans) != plans || !sources.fleet.totals().healthy) {
    planned_ = std::move(growths);
  }
  update(growths_, awaits_report(now) ? with_open_growths(planned_) : planned_);
  for (const auto& [subject, wish] : cleanups) {
    if (cleanups_.try_emplace(subject, wish).second) tell(kWould, subject, wish.text);
  }
  std::erase_if(cleanups_, [&](const auto& open) { return !cleanups.contains(open.first); });
  if (sources.scale_down.has_surveyed()) {
    read_removals(sources);
    read_moves(sources);
  }

  if (since_ && now < billed_until_ + kBillingPeriod) return;
  if (!since_) since_ = billed_until_ = now;
  const double hours = to_seconds(now - std::exchange(billed_until_, now)) / 3600;
  spent_ += actual_rate_ * hours;
  would_spend_ += would_rate_ * hours;
  actual_rate_ = cost_of_cluster(sources).hourly;
  would_rate_ = actual_rate_ + difference().hourly;
}

std::pair<DryRun::Wishes, DryRun::Wishes> DryRun::take_withheld(const Sources& sources) {
  Wishes growths;
  Wishes cleanups;
  for (const auto& action : turn_.take_withheld()) {
    if (const auto* order = std::get_if<GrowGroup>(&action)) {
      const int nodes = order->to - order->from;
      const Price cost = sources.fleet.find(order->group)->price() * nodes;
      growths[subject_of(order->group)] = {
          sources.now,
          fmt::format("grow from {} to {}, for {}", order->from, order->to, format_monthly(cost)),
          cost, nodes};
    } else if (const auto* removal = std::get_if<RemoveInstances>(&action)) {
      for (const InstanceId& instance : removal->instances) {
        cleanups[fmt::format("machine {}", instance)] = {
            sources.now, fmt::format("delete it from group {}: it is of no use", removal->group)};
      }
    } else if (const auto* withdrawal = std::get_if<WithdrawOrders>(&action)) {
      cleanups[subject_of(withdrawal->group)] = {
          sources.now, "withdraw " + counted(withdrawal->from - withdrawal->to, "unfilled order")};
    }
  }
  return {std::move(growths), std::move(cleanups)};
}

void DryRun::read_removals(const Sources& sources) {
  Wishes wanted;
  for (const auto& [name, since] : sources.scale_down.unneeded_since()) {
    if (!is_present(sources, name)) continue;
    const NodeId id = *sources.cluster.find_node(name);
    const Verdict verdict = standpoint_of(sources, id).verdict;
    const std::string subject = subject_of(name);

    // A pause that began later would have come too late to keep it.
    if (const auto open = removals_.find(subject); open != removals_.end()) {
      if (verdict != Verdict::kBlocked) wanted.insert(*open);
      continue;
    }
    if (verdict != Verdict::kDue) continue;
    const Price cost = cost_of(sources, sources.node(id));
    const auto movers = std::ssize(
        assess_drain(sources.cluster.pods_on(id), sources.cluster, sources.rules, sources.now)
            .movers);
    wanted[subject] = {
        sources.now,
        fmt::format("{}remove it, to save {}",
                    movers == 0 ? "" : fmt::format("evict {} and ", counted(movers, "pod")),
                    format_monthly(cost)),
        cost * -1, -1};
  }
  update(removals_, std::move(wanted));
}

// A move's unneeded nodes go first, and have wishes of their own.
void DryRun::read_moves(const Sources& sources) {
  const Consolidation& consolidation = sources.scale_down.consolidation();
  Wishes wanted;
  for (const Proposal& proposal : consolidation.proposals()) {
    std::vector<NodeName> moved;
    bool is_next = true;
    Price cost = saving_of(proposal, sources.fleet) * -1;
    for (const NodeName& name : proposal.going) {
      is_next &= is_present(sources, name);
      if (!sources.scale_down.is_unneeded(name)) {
        moved.push_back(name);
      } else if (const auto removal = removals_.find(subject_of(name));
                 removal != removals_.end()) {
        cost += removal->second.cost * -1;
      } else {
        is_next = false;
      }
    }
    if (!is_next || moved.empty()) continue;
    const std::string subject = subject_of(std::ranges::min(moved));
    if (!moves_.contains(subject) && consolidation.due_at(proposal) > sources.now) continue;

    std::string text = describe(proposal, sources.fleet);
    if (const auto first = std::ssize(proposal.going) - std::ssize(moved); first > 0) {
      text += fmt::format(", counting {} listed apart", counted(first, "removal"));
    }
    wanted[subject] = {sources.now, std::move(text), cost, -static_cast<int>(moved.size()), moved};
  }
  update(moves_, std::move(wanted));
}

void DryRun::update(Wishes& open, Wishes wanted) {
  for (const auto& [subject, wish] : open) {
    if (wanted.contains(subject)) continue;
    tell(kLapsed, subject,
         fmt::format("after {}, bellows would no longer {}", briefly(turn_.now() - wish.since),
                     wish.text));
  }
  for (auto& [subject, wish] : wanted) {
    const auto earlier = open.find(subject);
    if (earlier != open.end() && earlier->second.nodes == wish.nodes) {
      wish.since = earlier->second.since;
    } else {
      tell(kWould, subject, wish.text);
    }
  }
  open = std::move(wanted);
}

void DryRun::tell(Entry::Kind kind, std::string subject, std::string text) {
  turn_.note(Notice::About::kAutoscaler, {}, "DryRun",
             fmt::format("{}: {}: {}", name_of(kind), subject, text));
  ++counts_[kind];
  if (journal_.size() == kJournalLength) journal_.pop_front();
  journal_.push_back({turn_.now(), kind, std::move(subject), std::move(text)});
}

Price DryRun::difference() const {
  Price sum = kFree;
  for (const Wishes* wishes : {&growths_, &removals_, &moves_}) {
    for (const auto& [subject, wish] : *wishes) sum += wish.cost;
  }
  return sum;
}

DryRunReport DryRun::report(const Sources& sources, std::size_t limit) const {
  const auto count = [&](Entry::Kind kind) {
    return counts_.contains(kind) ? counts_.at(kind) : 0;
  };
  DryRunReport report{.since = since_.value_or(sources.now),
                      .would_cost = cost_of_cluster(sources),
                      .spent = spent_,
                      .would_spend = would_spend_,
                      .agreed = count(kAgreed),
                      .differed = count(kDiffered),
                      .lapsed = count(kLapsed)};
  report.would_cost += difference();
  for (const Wishes* wishes : {&growths_, &removals_, &moves_, &cleanups_}) {
    for (const auto& [subject, wish] : *wishes) {
      report.open.push_back({wish.since, kWould, subject, wish.text});
    }
  }
  std::ranges::stable_sort(report.open, {}, &Entry::at);
  report.more_open = cut(report.open, limit);
  report.journal.assign(
      journal_.end() - static_cast<std::ptrdiff_t>(std::min(limit, journal_.size())),
      journal_.end());
  return report;
}

}  // namespace bellows::explain
