#include "control/down/removals.h"

#include <algorithm>

#include "control/down/quiet.h"

namespace bellows {
namespace {

using About = Notice::About;
using RemovalKind = Removal::Kind;

// A drained node waits this long for its group or the view to come back.
constexpr Duration kPatience = 2min;

// Nodes that are emptied together go to the provider together.
constexpr Duration kSiblingWait = 300ms;

constexpr Duration kFreshLook = 2s;
constexpr Duration kReturnerMemory = 24h;
constexpr Duration kRefusalMemory = 1h;

constexpr int kMostRefusals = 3;
constexpr Duration kRetryAfter = 2s;

}  // namespace

Removals::Removals(Cluster& cluster, Fleet& fleet, Orders& orders, Marks& marks,
                   const WaitingPods& waiting, Turn& turn, const Options& options,
                   const DrainRules& rules)
    : cluster_(cluster),
      fleet_(fleet),
      orders_(orders),
      waiting_(waiting),
      turn_(turn),
      means_{cluster,
             marks,
             turn,
             options.removal,
             rules,
             [this](Duration latency) { return pause(latency); },
             [this](NodeId id, const Drain& drain) { return find_room(id, drain); },
             std::bind_front(&Removals::first_wave, this)} {}

void Removals::begin(const Fleet::Membership& membership, RemovalKind kind) {
  const Node& node =
      *cluster_.shared_node(*membership.member->node);  // No rehearsal has closed it.
  const GroupId& group = membership.group->id();
  const bool is_ready = membership.member->standing == Standing::kReady;
  const bool is_as_made = membership.group->forecast.is_as_made(node, fleet_.readiness());
  entries_.emplace(node.name, Entry{.removal = Removal(means_, node, kind),
                                    .node = node.ref(),
                                    .group = group,
                                    .instance = membership.member->instance.id,
                                    .was_ready = is_ready,
                                    .is_reusable = is_ready && is_as_made});
  membership.group->drained.insert(membership.member->instance.id);
  if (kind != RemovalKind::kPreemption) history_[group].began = turn_.now();
}

void Removals::begin(const Fleet::Membership& membership, const Drain& drain, double utilization) {
  const NodeName& name = cluster_.placement().node(*membership.member->node).name;
  if (drain.movers.empty()) {
    turn_.note(About::kAutoscaler, {}, "ScaleDownEmpty",
               fmt::format("Scale-down: removing empty node \"{}\"", name));
    return begin(membership, RemovalKind::kEmpty);
  }
  std::vector<std::string> pods;
  pods.reserve(drain.movers.size());
  for (const Pod* pod : drain.movers) pods.push_back(pod->ref.text());
  turn_.note(
      About::kAutoscaler, {}, "ScaleDown",
      fmt::format("Scale-down: removing node {}, utilization: {:.2f}, pods to reschedule: {}", name,
                  utilization, fmt::join(pods, ",")));
  begin(membership, RemovalKind::kDrain);
}

void Removals::advance(bool view_is_whole) {
  std::map<GroupId, std::vector<NodeName>> by_group;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const NodeName name = next->first;
    Entry& entry = (next++)->second;
    if (entry.removal.kind() != RemovalKind::kEmpty) last_drain_ = turn_.now();
    if (entry.is_ordered) continue;

    const std::optional<NodeId> id = cluster_.find_node(entry.node.uid);
    if (is_gone(entry)) {
      entry.was_ordered ? conclude(name) : lose(name);
    } else if (entry.called_off) {
      abort(name, *entry.called_off);
    } else if (!id) {
      abort(name, {"its Node was deleted"});
    } else if (const std::optional<Abort> reason = advance(entry, *id, view_is_whole)) {
      abort(name, *reason);
    } else if (entry.removal.kind() != RemovalKind::kPreemption && !entry.blocked_since) {
      by_group[entry.group].push_back(name);
    }
  }
  for (const auto& [group, siblings] : by_group) order_batch(*fleet_.find(group), siblings);
}

std::optional<Abort> Removals::advance(Entry& entry, NodeId id, bool view_is_whole) {
  const Node& node = cluster_.placement().node(id);
  const TrackedGroup* group = fleet_.find(entry.group);
  if (group == nullptr || !group->is_managed()) return Abort{"its group is no longer managed"};
  if (entry.removal.kind() == RemovalKind::kPreemption) {
    if (!node.preempted) return Abort{"the notice of preemption was withdrawn"};
    return entry.removal.advance(id);
  }
  if (node.scale_down_disabled) return Abort{"it was annotated scale-down-disabled"};
  if (entry.was_ready && entry.removal.has_more_to_evict() && quiet_until(*group, turn_.now())) {
    return Abort{"its group's quiet hours have begun"};
  }

  if (view_is_whole && group->hold == Hold::kNone) {
    entry.blocked_since.reset();
    return entry.removal.advance(id);
  }
  if (!entry.blocked_since) entry.blocked_since = turn_.now();
  entry.removal.look_again(turn_.now());
  const bool has_work_to_lose = entry.removal.has_looked() && group->hold != Hold::kStopped;
  if (has_work_to_lose && !turn_.reached(*entry.blocked_since + kPatience)) return std::nullopt;
  return Abort{view_is_whole ? "its group is held: " + group->hold_reason
                             : "the view of the cluster is stale"};
}

void Removals::order_batch(TrackedGroup& group, const std::vector<NodeName>& siblings) {
  std::vector<NodeName> batch;
  Instant send_at = kNever;
  bool more_to_come = false;
  for (const NodeName& name : siblings) {
    Entry& entry = entries_.at(name);
    const std::optional<Instant> since = entry.removal.empty_since();
    if (!since) {
      more_to_come |= !entry.removal.is_evicting();
    } else if (means_.options.batch_interval > 0s &&
               !std::exchange(entry.has_waited_for_batch, true)) {
      Instant& due = batch_due_[group.id()];
      if (due <= turn_.now()) due = after(turn_.now(), means_.options.batch_interval);
      entry.removal.look_again(due);
    } else {
      batch.push_back(name);
      send_at = std::min(send_at, *since + kSiblingWait);
    }
  }
  if (batch.empty() || (more_to_come && !turn_.reached(send_at))) return;

  // The minimum may have been raised, or the target lowered, since these began.
  const GroupSettings& settings = group.settings.values;
  while (!batch.empty() && group.staying() - std::ssize(batch) < group.floor()) {
    abort(batch.back(), {"its group is at its minimum size"});
    batch.pop_back();
  }
  if (batch.empty()) return;

  // A machine that would come back broken, cordoned or tainted is not worth keeping.
  RemoveInstances order{.group = group.id(), .floor = settings.min};
  order.stop_only =
      settings.scale_down_mode == ScaleDownMode::kDeallocate && group.report.can_stop_instances;
  const auto is_reusable = [&](const NodeName& name) { return entries_.at(name).is_reusable; };
  if (order.stop_only && !std::ranges::all_of(batch, is_reusable)) {
    order.stop_only = false;
    std::erase_if(batch, is_reusable);
    turn_.step_again();
  }
  if (group.report.is_all_or_nothing && !make_whole(group, batch, order)) return;
  for (const NodeName& name : batch) {
    entries_.at(name).is_ordered = entries_.at(name).was_ordered = true;
    order.instances.push_back(entries_.at(name).instance);
  }
  orders_.remove(group, order, [this, batch](const Outcome& outcome) {
    for (const NodeName& name : batch) order_ended(name, outcome);
  });
}

// Adds the group's dead instances, and returns whether the batch is all the rest. If it never will
// be, it is called off.
bool Removals::make_whole(const TrackedGroup& group, const std::vector<NodeName>& batch,
                          RemoveInstances& order) {
  bool is_whole = true;
  for (const Member& member : group.census.members()) {
    if (member.standing == Standing::kLeaving) continue;
    const NodeName name = member.node ? cluster_.placement().node(*member.node).name : NodeName();
    if (fleet_.is_disposable(group, member)) {
      order.instances.push_back(member.instance.id);
    } else if (contains(name)) {
      is_whole &= std::ranges::count(batch, name) > 0;
    } else {
      for (const NodeName& other : batch)
        abort(other, {"its group shrinks only as a whole, and a part of it stays"});
      return false;
    }
  }
  const auto has_waited = [&](const NodeName& name) {
    return entries_.at(name).removal.empty_since() < turn_.now() - kFreshLook;
  };
  if (!is_whole || std::ranges::none_of(batch, has_waited)) return is_whole;
  // A pod may have landed on a node while it waited for the others.
  for (const NodeName& name : batch) entries_.at(name).removal.look_again(turn_.now());
  return false;
}

void Removals::order_ended(const NodeName& name, const Outcome& outcome) {
  Entry& entry = entries_.at(name);
  entry.is_ordered = false;
  const TrackedGroup* group = fleet_.find(entry.group);
  if (!outcome && outcome.error().kind == ErrorKind::kUnavailable && group != nullptr) {
    entry.may_land_until = group->unsure_until;
  }
  if (outcome || is_gone(entry)) {
    history_[entry.group].refused.reset();
    conclude(name);
  } else if (is_passing(outcome.error()) && ++entry.refusals < kMostRefusals) {
    entry.removal.look_again(turn_.now() + kRetryAfter);
  } else {
    history_[entry.group].refused = turn_.now();
    turn_.count({.of = Tally::Of::kErrors, .reason = "cloudProviderError"});
    abort(name, {"its machine could not be removed: " + outcome.error().message, true});
  }
}

bool Removals::is_gone(const Entry& entry) const {
  const TrackedGroup* group = fleet_.find(entry.group);
  if (group == nullptr || group->report.hold >= Hold::kFrozen) return false;
  const Member* member = group->census.find(entry.instance);
  return member == nullptr || member->standing >= Standing::kStopped;
}

// Someone else took its machine. A stopped one with our taint would pass for ours to start.
void Removals::lose(const NodeName& name) {
  const Entry entry = std::move(entries_.extract(name).mapped());
  ended_.push_back({name, "someone else took its machine"});
  means_.marks.abandon(name);
  const Fleet::Membership membership = fleet_.membership(name);
  if (membership && membership.member->standing == Standing::kStopped) {
    means_.marks.want(cluster_.placement().node(*membership.member->node), Marks::Mark::kNone,
                      turn_.now());
  }
  if (entry.removal.kind() == RemovalKind::kPreemption) return;
  turn_.note(About::kNode, entry.node, "ScaleDown",
             "someone else stopped or deleted its machine during the drain");
}

void Removals::conclude(const NodeName& name) {
  const Entry entry = std::move(entries_.extract(name).mapped());
  ended_.push_back({name});
  means_.marks.abandon(name);
  const TrackedGroup* group = fleet_.find(entry.group);
  const RemovalKind kind = entry.removal.kind();
  if (group == nullptr || kind == RemovalKind::kPreemption) return;

  const bool was_empty = kind == RemovalKind::kEmpty;
  turn_.note(About::kNode, entry.node, "ScaleDown", "node removed by cluster autoscaler");
  turn_.note(About::kAutoscaler, {}, was_empty ? "ScaleDownEmpty" : "ScaleDown",
             was_empty ? fmt::format("Scale-down: empty node {} removed", name)
                       : fmt::format("Scale-down: node {} removed with drain", name));
  const char* reason = !entry.was_ready ? "unready" : was_empty ? "empty" : "underutilized";
  turn_.count(fleet_.setbacks().tally(Tally::Of::kScaledDownNodes, *group, 1, reason));
  turn_.count({Tally::Of::kNodeDeletionSeconds, to_seconds(turn_.now() - entry.removal.began())});
}

void Removals::abort(const NodeName& name, Abort abort) {
  // Pods that landed now would go down with the machine.
  Entry& doubted = entries_.at(name);
  const TrackedGroup* group = fleet_.find(doubted.group);
  if (doubted.may_land_until && group != nullptr &&
      !turn_.reached(group->known_by(*doubted.may_land_until))) {
    doubted.called_off = std::move(abort);
    return;
  }

  const Entry entry = std::move(entries_.extract(name).mapped());
  ended_.push_back({name, abort.why});
  if (abort.returner) returned_at_[*abort.returner] = turn_.now();
  if (abort.is_failure) history_[entry.group].failed = turn_.now();
  if (const std::optional<NodeId> id = cluster_.find_node(entry.node.uid)) {
    means_.marks.want(cluster_.placement().node(*id), Marks::Mark::kNone, turn_.now());
    turn_.warn(About::kNode, entry.node, "ScaleDownFailed", "the node stays: " + abort.why);
  }
}

void Removals::abort_all(const std::string& why) {
  std::vector<NodeName> names;
  for (const auto& [name, entry] : entries_) {
    if (!entry.is_ordered) names.push_back(name);
  }
  for (const NodeName& name : names) abort(name, {why});
}

std::set<ScopedName> Removals::returners() {
  std::erase_if(returned_at_,
                [&](const auto& entry) { return entry.second + kReturnerMemory < turn_.now(); });
  std::set<ScopedName> owners;
  for (const auto& [owner, at] : returned_at_) owners.insert(owner);
  return owners;
}

bool Removals::is_refused(const GroupId& group) const {
  const auto found = history_.find(group);
  return found != history_.end() && found->second.refused &&
         turn_.now() < *found->second.refused + kRefusalMemory;
}

int Removals::count(std::optional<RemovalKind> kind) const {
  return static_cast<int>(std::ranges::count_if(entries_, [&](const auto& entry) {
    const RemovalKind own = entry.second.removal.kind();
    return kind ? own == *kind : own != RemovalKind::kPreemption;
  }));
}

bool Removals::awaits_landing() const {
  return std::ranges::any_of(entries_,
                             [](const auto& entry) { return entry.second.removal.is_pacing(); });
}

int Removals::pending_in(const TrackedGroup& group) const {
  return static_cast<int>(std::ranges::count_if(entries_, [&](const auto& entry) {
    return entry.second.group == group.id() && !is_gone(entry.second);
  }));
}

void Removals::for_each(absl::FunctionRef<void(NodeId, const Drain&)> visit) const {
  for (const auto& [name, entry] : entries_) {
    if (const std::optional<NodeId> id = cluster_.find_node(entry.node.uid)) {
      visit(*id, assess_drain(cluster_.pods_on(*id), cluster_, means_.rules, turn_.now()));
    }
  }
}

void Removals::rehearse(Rehearsal& rehearsal, std::optional<NodeId> except) const {
  for (const NodeId id : fleet_.totals().departing) rehearsal.close(id);
  // A node may be Ready before it can take the pods that it was bought for.
  for (const auto& [id, group] : fleet_.groups()) {
    if (group.census.count(Standing::kStarting) == 0) continue;
    for (const Member& member : group.census.members()) {
      if (member.standing == Standing::kStarting) rehearsal.close(*member.node);
    }
  }
  for (const auto& [name, entry] : entries_) {
    if (const std::optional<NodeId> id = cluster_.find_node(entry.node.uid)) rehearsal.close(*id);
  }
  for_each([&](NodeId id, const Drain& drain) {
    if (id != except) rehearsal.assume_drained(id, drain.movers);
  });
  for (const Waiting& pods : waiting_.expected()) rehearsal.reserve(pods.shape, pods.count());
}

std::optional<Abort> Removals::find_room(NodeId id, const Drain& drain) {
  const Trial trial(cluster_.placement());
  Rehearsal rehearsal(cluster_, cluster_.placement());
  rehearse(rehearsal, id);
  const auto moved = rehearsal.vacate_or_scatter(id, drain.movers);
  return moved ? std::nullopt : std::optional(Abort{moved.error().text()});
}

std::vector<const Pod*> Removals::first_wave(NodeId id, std::vector<const Pod*> pods) {
  const NodeName name = cluster_.placement().node(id).name;
  const Entry& own = entries_.at(name);
  const TrackedGroup& group = *fleet_.find(own.group);
  // A latecomer is not evicted either, and the drain is called off at the next step.
  if (own.was_ready && quiet_until(group, turn_.now())) return {};
  if (!group.settings.values.consolidate) return pods;

  const Trial trial(cluster_.placement());
  Rehearsal rehearsal(cluster_, cluster_.placement());
  rehearse(rehearsal, id);
  std::vector<const Pod*> wave = rehearsal.first_wave(id, pods);
  // Two drains that are both short of room would take each other's.
  if (wave.size() < pods.size() && !own.removal.is_pacing() && awaits_landing()) wave.clear();
  return wave;
}

Duration Removals::pause(Duration taint_latency) {
  if (!means_.options.dynamic_delay) return means_.options.delay_after_taint;
  std::erase_if(taint_latencies_, [&](const auto& sample) {
    return sample.first + 1h < turn_.now() || sample.second <= taint_latency;
  });
  taint_latencies_.emplace_back(turn_.now(), taint_latency);
  return 2 * taint_latencies_.front().second;
}

}  // namespace bellows
