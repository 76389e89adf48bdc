#include "control/groups/fleet.h"

#include <algorithm>

#include "control/groups/hourly_cap.h"

namespace bellows {
namespace {

// How long after a start a stale Node may still turn out to be down.
constexpr Duration kWakingTime = 5min;

// A pool emptied this shortly before an outage was emptied by a stop of the whole cluster.
constexpr Duration kStoppingTime = 10min;

// No cluster stops and starts within the time that a restart of this process takes.
constexpr Duration kLongestRestart = 2min;

const Symbol kControlPlaneLabel("node-role.kubernetes.io/control-plane");

bool is_anonymous_worker(const Node& node) {
  return node.provider_id.empty() && node.labels.find(kControlPlaneLabel) == nullptr &&
         !is_virtual(node);
}

bool is_stoppable(const Group& group) {
  return group.can_stop_instances || group.stops_by_emptying;
}

}  // namespace

Fleet::Fleet(const Cluster& cluster, Turn& turn, const Options& options, ProviderTraits traits)
    : cluster_(cluster),
      turn_(turn),
      options_(options),
      traits_(std::move(traits)),
      readiness_(options.forecast, traits_.gpu_label),
      setbacks_(turn, options.health, traits_.gpu_label) {}

void Fleet::put(Group report) {
  TrackedGroup& group = groups_[report.id];
  group.report = std::move(report);
  resolve(group);
}

void Fleet::erase(const GroupId& id) {
  if (const TrackedGroup* group = find(id)) directory_.withdraw(*group);
  groups_.erase(id);
  totals_dirty_ = true;
}

void Fleet::set_listing(Result<> outcome) {
  if (outcome.has_value() != listing_.has_value()) {
    for (const auto& [id, group] : groups_) touch(id);
  }
  ever_listed_ |= outcome.has_value();
  listing_ = std::move(outcome);
}

void Fleet::set_rules(std::vector<GroupRule> rules) {
  rules_ = std::move(rules);
  for (auto& [id, group] : groups_) resolve(group);
}

void Fleet::resolve(TrackedGroup& group) {
  group.settings = group.unscheduled =
      resolve_settings(group.report, traits_, options_.group_defaults, rules_, &group.unscheduled);
  group.schedule_changes_at = follow_schedule(group.settings, turn_.now());
  if (group.settings.values.scale_down_mode == ScaleDownMode::kDeallocate &&
      !group.report.can_stop_instances && group.report.hold < Hold::kFrozen) {
    group.settings.problems.emplace_back(
        "scaledownmode is deallocate, but its machines cannot be stopped, so they are deleted");
  }
  touch(group.id());
}

void Fleet::count_node(NodeId id, const Node& node, int delta) {
  totals_dirty_ = true;
  for (const TrackedGroup* group : directory_.node_changed(id, node)) touch(group->id());
  for (const Taint& taint : node.taints) {
    const std::string type = readiness_.taint_type(taint);
    const int count = taints_[type] += delta;
    if (count == 0) taints_.erase(type);
  }
}

void Fleet::daemons_changed(bool known) {
  daemon_sets_known_ = known;
  for (const auto& [id, group] : groups_) touch(id);
}

std::map<GroupId, GroupMemory> Fleet::memory() const {
  std::map<GroupId, GroupMemory> memory = recalled_;
  const bool cluster_is_stopping = is_all_empty();
  for (const auto& [id, group] : groups_) {
    if (!group.is_managed() || memory.contains(id)) continue;
    GroupMemory& kept = memory[id] = group.memory();
    if (cluster_is_stopping) kept.emptied_at.reset();
  }
  return memory;
}

void Fleet::wake(const Gap& gap) {
  woke_at_ = turn_.now();
  for (auto& [id, group] : groups_) {
    if (auto memory = recalled_.extract(id)) group.recall(std::move(memory.mapped()));
    if (group.emptied_at && gap.length > 1s && gap.began < *group.emptied_at + kStoppingTime &&
        !has_survivor(*group.emptied_at, gap)) {
      group.emptied_at.reset();
    }
    group.known_target.reset();
    group.census.postpone_deadlines(gap.length > kLongestRestart ? Duration::max() : gap.length,
                                    woke_at_);
    touch(id);
  }
  recalled_.clear();
}

// A stop of the whole cluster leaves no node from before it. After a long gap a Node may only look
// Ready, so its machine must be seen to run.
bool Fleet::has_survivor(Instant since, const Gap& gap) const {
  const Placement& placement = cluster_.placement();
  const auto is_survivor = [&](NodeId id) {
    return placement.node(id).ready && placement.node(id).created < since;
  };
  if (gap.length <= kLongestRestart) return std::ranges::any_of(placement.node_ids(), is_survivor);
  for (const auto& [id, group] : groups_) {
    for (const Instance& instance : group.report.instances) {
      const std::optional<NodeId> node = cluster_.find_node(instance.provider_id);
      if (group.report.stops_by_emptying && instance.state == InstanceState::kRunning && node &&
          is_survivor(*node))
        return true;
    }
  }
  return false;
}

bool Fleet::refresh() {
  for (auto& [id, group] : groups_) {
    while (turn_.reached(group.schedule_changes_at)) resolve(group);
    if (turn_.reached(group.census.next_deadline())) touch(id);
    if (group.is_managed() && turn_.reached(group.forecast.changes_at())) touch(id);
  }
  for (const GrowthFailed& failure : growth_failures_) touch(failure.group);
  if (dirty_.empty() && !totals_dirty_) return false;

  for (const GroupId& id : std::exchange(dirty_, {})) {
    if (TrackedGroup* group = find(id)) update(*group);
  }
  for (const GrowthFailed& failure : std::exchange(growth_failures_, {})) {
    TrackedGroup* group = find(failure.group);
    if (group == nullptr) continue;
    setbacks_.growth_failed(*group, failure.error, 0);
    group->last_write.reset();
    group->census.write_off_unfilled();
    update(*group);
  }
  total_up();

  // Most nodes down just after a gap, where machines can be stopped, is a cluster that is starting.
  if (!totals_.healthy && turn_.now() < woke_at_ + kWakingTime && can_be_stopped()) {
    for (auto& [id, group] : groups_) {
      group.census.expect_boots_until(woke_at_ + kWakingTime);
      update(group);
    }
    total_up();
  }
  return true;
}

void Fleet::update(TrackedGroup& group) {
  const auto is_down = [](Hold hold) { return hold >= Hold::kFrozen; };
  const Hold before = group.hold;
  notice_other_writers(group);
  settle_hold(group);
  if (!is_down(before) && is_down(group.hold)) group.frozen_at = turn_.now();
  if (is_down(before) && !is_down(group.hold)) {
    group.census.postpone_deadlines(turn_.now() - group.frozen_at, turn_.now());
  }
  if (before == Hold::kStopped && group.hold != Hold::kStopped) {
    group.backoff.reset();
    group.census.restart_deadlines(turn_.now());
    group.census.expect_boots_until(turn_.now() + kWakingTime);
  }

  const Forecast::Sources sources{cluster_, readiness_, daemon_sets_known_,
                                  options_.forecast.learned_lifetime, turn_.now()};
  if (group.is_managed() && group.forecast.next().empty()) {
    group.forecast.update(group.report.node_template, {}, sources);
  }
  count_members(group);
  if (group.is_managed()) {
    group.forecast.update(group.report.node_template, group.census.members(), sources);
  }
  const NodeCounts nodes = group.census.node_counts();
  group.is_healthy = !too_many_unready(nodes.unready, nodes.registered() - nodes.being_deleted);
  turn_.reached(group.census.next_deadline());
  directory_.enter(group);
  add_up(group);
}

void Fleet::notice_other_writers(TrackedGroup& group) {
  const Group& report = group.report;
  if (report.target > 0 || report.hold == Hold::kStopped ||
      !group.settings.values.stop_when_emptied) {
    group.emptied_at.reset();
  }
  if (report.hold >= Hold::kFrozen || !listing_ || !group.is_managed()) {
    group.known_target.reset();
    return;
  }
  if (group.is_writing()) return;
  const std::optional<int> known = std::exchange(group.known_target, report.target);
  if (!known || *known == report.target || turn_.now() < group.unsure_until) return;

  // In a dry run, the other writer is the autoscaler in charge, whose writes stand for ours.
  if (options_.dry_run) {
    if (report.target < *known) return;
    group.grown_at = turn_.now();
    charge_hourly_cap(group, report.target - *known, turn_.now());
    return;
  }

  const bool has_stopped_instance = std::ranges::any_of(
      report.instances, [](const Instance& one) { return one.state == InstanceState::kStopped; });
  if (report.target == 0 && report.stops_by_emptying && !has_stopped_instance &&
      group.settings.values.stop_when_emptied && group.census.has_served()) {
    group.emptied_at = turn_.now();
  } else {
    setbacks_.resized_by_other(group);
  }
}

void Fleet::settle_hold(TrackedGroup& group) {
  const Group& report = group.report;
  if (report.hold < Hold::kFrozen && listing_) {
    // Our taint on a stopped instance's Node says that we stopped it, even if memory was lost.
    std::set<InstanceId> parked;
    for (const Instance& instance : report.instances) {
      const bool stopped = instance.state == InstanceState::kStopped;
      const auto node = stopped ? cluster_.find_node(instance.provider_id) : std::nullopt;
      const bool marked = node && !group.drained.contains(instance.id) &&
                          cluster_.placement().node(*node).taint(kDeletionTaint) != nullptr &&
                          group.settings.values.scale_down_mode == ScaleDownMode::kDeallocate;
      // A start may fail, so it stays ours until it runs.
      const bool in_between =
          instance.state == InstanceState::kDeleting || instance.state == InstanceState::kCreating;
      if (marked || (group.parked.contains(instance.id) &&
                     (stopped || in_between || group.removing.contains(instance.id)))) {
        parked.insert(instance.id);
      }
    }
    group.parked = std::move(parked);
    std::erase_if(group.drained,
                  [&](const InstanceId& id) { return group.census.find(id) == nullptr; });
  }

  std::tie(group.hold, group.hold_reason) = std::pair(report.hold, report.hold_reason);
  if (report.hold == Hold::kStopped) return;
  if (!listing_) {
    std::tie(group.hold, group.hold_reason) = std::pair(Hold::kFrozen, listing_.error().message);
  } else if (group.emptied_at) {
    group.hold = Hold::kStopped;
    group.hold_reason =
        "stopped: someone else emptied it. Resize it, or set stopwhenemptied to false to release "
        "it";
  } else if (report.target == 0 && group.has_instance_stopped_by_other()) {
    group.hold = Hold::kStopped;
    group.hold_reason = "stopped: someone else deallocated all of its instances";
  }
}

void Fleet::count_members(TrackedGroup& group) {
  static const Resources kNothing;
  const auto& next = group.forecast.next();
  const bool was_growing = group.census.arriving() > 0 || group.ordered;
  const Census::Setbacks setbacks = group.census.take(
      group.report, {cluster_, readiness_, group.settings.values,
                     next.empty() ? kNothing : next.front().node.allocatable, turn_.now()});
  if (!group.is_writable() || group.may_serve_another_cluster()) return;
  if (was_growing && !setbacks.failures.empty()) {
    setbacks_.growth_failed(group, setbacks.failures.front(),
                            static_cast<int>(setbacks.failures.size()));
  }
  if (setbacks.timed_out > 0) setbacks_.timed_out(group, setbacks.timed_out);
}

void Fleet::add_up(TrackedGroup& group) {
  Subtotal& own = group.subtotal = {};
  for (const Member& member : group.census.members()) {
    if (!member.node) continue;
    if (group.hold != Hold::kStopped && member.standing == Standing::kUnready &&
        member.instance.state == InstanceState::kFailed) {
      ++own.failed;
    }
    if (is_serving(member.standing)) {
      own.add_serving(*member.node, cluster_.placement().node(*member.node), traits_.gpu_label);
    } else {
      own.departing.push_back(*member.node);
    }
  }
}

void Fleet::total_up() {
  totals_dirty_ = false;
  totals_ = {};
  totals_.serving.reserve(cluster_.placement().node_count());
  for (const auto& [id, group] : groups_) {
    NodeCounts own = group.census.node_counts();
    if (group.hold == Hold::kStopped) {
      own.suspended += std::exchange(own.unready, 0);
      own.resource_unready = 0;
    }
    if (!group.is_managed()) own.unregistered = own.long_unregistered = 0;
    totals_.nodes += own;
    totals_.add(group.subtotal);
  }
  count_strays();
  // A machine that the cloud says has failed is its group's trouble, and no sign of a wider one.
  totals_.healthy = !too_many_unready(totals_.nodes.unready - totals_.failed,
                                      totals_.nodes.registered() - totals_.failed);
}

void Fleet::count_strays() {
  NodeCounts& counts = totals_.nodes;
  const bool stoppable = can_be_stopped();
  for (const NodeId id : directory_.strays()) {
    const Node& node = cluster_.placement().node(id);
    if (is_anonymous_worker(node)) totals_.anonymous.push_back(id);
    const bool usable = readiness_.is_usable(node);
    const TrackedGroup* owner = directory_.owner(node);
    const bool lost_its_instance = owner != nullptr && owner->hold != Hold::kFrozen;
    const bool outlived_a_stop = stoppable && !usable && node.created < woke_at_;
    if (lost_its_instance || outlived_a_stop || node.terminating ||
        node.taint(kDeletionTaint) != nullptr) {
      ++counts.being_deleted;
      totals_.departing.push_back(id);
      continue;
    }
    totals_.add_serving(id, node, traits_.gpu_label);
    const bool is_young = turn_.now() < after(node.created, options_.group_defaults.startup_time);
    ++(node.suspended ? counts.suspended
       : usable       ? counts.ready
       : is_young     ? counts.not_started
                      : counts.unready);
  }
}

const Node* Fleet::possible_node(const TrackedGroup& group, const Instance& instance) const {
  if (instance.state == InstanceState::kEvicted) return nullptr;
  for (const NodeId id : totals_.anonymous) {
    const Node& node = cluster_.placement().node(id);
    const auto rules_it_out = [&](const Labels::Entry& sure) {
      const Symbol* value = node.labels.find(sure.first);
      return value != nullptr && *value != sure.second;
    };
    const auto is_work = [](const Pod* pod) {
      return !pod->traits->is_daemon && !pod->traits->is_mirror;
    };
    if (std::ranges::none_of(group.report.sure_labels, rules_it_out) &&
        (readiness_.is_usable(node) || std::ranges::any_of(cluster_.pods_on(id), is_work))) {
      return &node;
    }
  }
  return nullptr;
}

bool Fleet::is_disposable(const TrackedGroup& group, const Member& member) const {
  return is_dead(member.standing) && possible_node(group, member.instance) == nullptr;
}

bool Fleet::too_many_unready(int unready, int of) const {
  return unready > options_.health.ok_unready_count &&
         unready * 100.0 > options_.health.max_unready_percent * of;
}

bool Fleet::can_be_stopped() const {
  return std::ranges::any_of(groups_,
                             [](const auto& entry) { return is_stoppable(entry.second.report); });
}

bool Fleet::is_all_empty() const {
  return std::ranges::all_of(groups_,
                             [](const auto& entry) { return entry.second.report.target == 0; });
}

TrackedGroup* Fleet::find(const GroupId& id) {
  const auto found = groups_.find(id);
  return found == groups_.end() ? nullptr : &found->second;
}

Fleet::Membership Fleet::membership(const NodeName& node) {
  const std::optional<NodeId> id = cluster_.find_node(node);
  return id ? membership(*id) : Membership();
}

}  // namespace bellows
