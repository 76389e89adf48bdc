#include "control/autoscaler.h"

#include "base/overloaded.h"
#include "control/down/scale_down.h"
#include "control/explain/explain.h"
#include "control/explain/reminders.h"
#include "control/groups/status_report.h"
#include "control/up/scale_up.h"
#include "control/view.h"
#include "model/index/indexes.h"

namespace bellows {
namespace {

// Of a request whose sender has died.
constexpr Duration kLongestFlight = 20s;

}  // namespace

struct Autoscaler::Parts {
  Parts(Options given, ProviderTraits traits)
      : options(std::move(given)), fleet(cluster, turn, options, std::move(traits)) {}

  bool observe(Change change);
  bool pod_changed(Uid uid, Change change);
  bool node_changed(std::optional<NodeId> known, Change change);
  bool daemon_set_changed(Change change);
  bool other_changed(Change change, bool affects_fit);
  bool rethink(bool affects_fit);
  bool observe_pod(const Pod* before, const Pod* now);
  void observe(const SightChanged& change);
  void observe(Group group);
  void decide();
  void wake();
  void refresh();
  void tend_nodes();
  void compare_with_other_autoscaler();
  explain::Sources sources(Instant now);
  bool may_be_going(const TrackedGroup& group, const Member& member);

  Options options;
  DrainRules drain_rules = options.scale_down.drain_rules;
  Cluster cluster{options.expendable_cutoff};
  View view;
  Turn turn;
  Fleet fleet;
  Orders orders{fleet, turn, options};
  Marks marks{cluster, turn, options};
  WaitingPods waiting{cluster, turn, options.scale_up};
  Removals removals{cluster, fleet, orders, marks, waiting, turn, options, drain_rules};
  ScaleUp scale_up{cluster, fleet, orders, waiting, turn, options};
  ScaleDown scale_down{cluster, fleet, orders, removals, marks, turn, options, drain_rules};
  StatusReport report{cluster, fleet, turn};
  explain::Reminders reminders{turn};
  explain::DryRun dry_run{turn};

  bool has_run = false;
  Instant first_woke_at;
  bool is_awake = false;
  bool nodes_need_tending = true;
  Instant next_sweep;
  std::optional<Instant> last_seen;  // When the cluster last was, by any process.
};

bool Autoscaler::Parts::observe(Change change) {
  const auto departed = [&](const Gone& gone) {
    if (gone.kind == Kind::kPod) return pod_changed(gone.uid, gone);
    if (gone.kind == Kind::kNode) return node_changed(cluster.find_node(gone.uid), gone);
    return gone.kind == Kind::kDaemonSet ? daemon_set_changed(gone) : other_changed(gone, true);
  };
  return std::visit(
      Overloaded{[&](Gone& gone) { return departed(gone); },
                 [&](Pod& pod) {
                   const Uid uid = pod.ref.uid;
                   return pod_changed(uid, std::move(pod));
                 },
                 [&](Node& node) {
                   const std::optional<NodeId> id = cluster.find_node(node.name);
                   return node_changed(id, std::move(node));
                 },
                 [&](Workload& workload) {
                   return workload.kind == WorkloadKind::kDaemonSet
                              ? daemon_set_changed(std::move(workload))
                              : other_changed(std::move(workload), false);
                 },
                 [&](Budget& budget) { return other_changed(std::move(budget), false); },
                 [&](auto& storage) { return other_changed(std::move(storage), true); }},
      change);
}

bool Autoscaler::Parts::pod_changed(Uid uid, Change change) {
  const bool is_due = observe_pod(cluster.find_pod(uid), std::get_if<Pod>(&change));
  if (!cluster.apply(std::move(change))) return false;
  return scale_down.nudge() || is_due;
}

// The cluster alone decides whether it is a change, so the fleet is told afterwards.
bool Autoscaler::Parts::node_changed(std::optional<NodeId> known, Change change) {
  const auto* arrived = std::get_if<Node>(&change);
  const NodeName name = arrived != nullptr ? arrived->name : NodeName();
  const std::shared_ptr<const Node> before = known ? cluster.shared_node(*known) : nullptr;
  // A Node that comes with the UID of another displaces it.
  const std::optional<NodeId> twin = arrived != nullptr ? cluster.find_node(arrived->uid) : known;
  const std::shared_ptr<const Node> displaced =
      twin && twin != known ? cluster.shared_node(*twin) : nullptr;
  if (!cluster.apply(std::move(change))) return false;
  if (before) fleet.node_left(*known, *before);
  if (displaced) fleet.node_left(*twin, *displaced);
  if (const auto id = arrived != nullptr ? cluster.find_node(name) : std::nullopt) {
    fleet.node_came(*id);
  }
  rethink(true);
  return true;
}

bool Autoscaler::Parts::daemon_set_changed(Change change) {
  if (!cluster.apply(std::move(change))) return false;
  fleet.daemons_changed(!drain_rules.unreadable.contains(Kind::kDaemonSet));
  rethink(false);
  return true;
}

bool Autoscaler::Parts::other_changed(Change change, bool affects_fit) {
  return cluster.apply(std::move(change)) && rethink(affects_fit);
}

// Returns whether a step is due.
bool Autoscaler::Parts::rethink(bool affects_fit) {
  const bool affects_plan =
      options.scale_up.proactive || (affects_fit && scale_up.has_waiting_pods());
  if (affects_plan) scale_up.nudge();
  return scale_down.nudge() || affects_plan;
}

// Most pods come and go without the core waking at all.
bool Autoscaler::Parts::observe_pod(const Pod* before, const Pod* now) {
  if (now != nullptr && waiting.is_candidate(*now) &&
      (before == nullptr || !waiting.is_candidate(*before))) {
    waiting.arrived(*now);
    scale_up.hurry();
    return true;
  }
  if (scale_up.heeds_other_pods() || (before != nullptr && waiting.is_candidate(*before))) {
    scale_up.nudge();
    return true;
  }
  if (scale_up.has_waiting_pods()) scale_up.nudge_by_next_scan();
  return removals.awaits_landing() || (before != nullptr && removals.contains(before->node));
}

void Autoscaler::Parts::observe(const SightChanged& change) {
  view.set(change.kind, change.sight);
  drain_rules.unreadable = view.forbidden();
  is_awake &= view.is_usable();
  if (change.kind == Kind::kDaemonSet) fleet.daemons_changed(change.sight != Sight::kForbidden);
  scale_down.nudge();
}

void Autoscaler::Parts::observe(Group group) {
  const TrackedGroup* known = fleet.find(group.id);
  if (known != nullptr && known->report.node_template != group.node_template) {
    scale_up.groups_redefined();
  }
  if (options.dry_run && dry_run.hold_back(group, known)) return;
  fleet.put(std::move(group));
}

void Autoscaler::Parts::decide() {
  if (!view.is_usable() || !fleet.is_listed()) {
    turn.deliver_outcomes();
    return;
  }
  // A process that was suspended has seen nothing, whatever its watches say.
  if (!is_awake || (turn.now() - *last_seen) / 3 > std::max<Duration>(options.scan_interval, 20s)) {
    wake();
  }
  last_seen = turn.now();
  if (turn.now() >= next_sweep) {
    next_sweep = after(turn.now(), 1min);
    cluster.placement().indexes().sweep();
  }

  // Outcomes are judged against the reports that came with them.
  refresh();
  turn.deliver_outcomes();
  refresh();

  if (options.dry_run) compare_with_other_autoscaler();

  const bool is_healthy = fleet.totals().healthy;
  if (is_healthy) scale_up.run();
  if (view.is_whole()) {
    for (auto& [id, group] : fleet.groups()) orders.clear_away(group);
  }
  removals.advance(view.is_whole());
  drain_rules.returners = removals.returners();
  if (!is_healthy || !options.scale_down.enabled) {
    scale_down.stand_down();
  } else if (view.is_whole()) {
    scale_down.run();
  }
  if (std::exchange(nodes_need_tending, false) && !options.dry_run) tend_nodes();
  marks.write();
  reminders.run(sources(turn.now()));
  if (options.dry_run) dry_run.record(sources(turn.now()));
}

void Autoscaler::Parts::compare_with_other_autoscaler() {
  if (dry_run.is_holding()) {
    if (fleet.totals().healthy) scale_up.plan_now();
    for (Group& group : dry_run.compare_growth(sources(turn.now()))) fleet.put(std::move(group));
    refresh();
    scale_up.hurry();
  }
  if (nodes_need_tending) dry_run.compare_removals(sources(turn.now()));
}

explain::Sources Autoscaler::Parts::sources(Instant now) {
  return {cluster, fleet, waiting, scale_up, scale_down, removals, drain_rules, options, now};
}

void Autoscaler::Parts::wake() {
  const Instant began = last_seen.value_or(turn.now());
  const Gap gap{began, std::max(turn.now() - began, Duration(0)), !has_run};
  if (!has_run) first_woke_at = turn.now();
  fleet.wake(gap);
  scale_down.wake(gap);
  removals.abort_all("the view of the cluster was lost");
  scale_up.hurry();
  has_run = is_awake = true;
}

void Autoscaler::Parts::refresh() {
  if (!fleet.refresh()) return;
  scale_up.nudge();
  scale_down.nudge();
  report.refresh();
  nodes_need_tending = true;
}

// Drains the nodes that the cloud is about to take, and lifts marks that nothing accounts for.
void Autoscaler::Parts::tend_nodes() {
  for (auto& [id, group] : fleet.groups()) {
    if (!group.is_managed() || group.hold == Hold::kStopped) continue;
    for (const Member& member : group.census.marked()) {
      const Node& node = cluster.placement().node(*member.node);
      if (removals.contains(node.name)) continue;
      if (node.preempted) {
        turn.warn(Notice::About::kNode, node.ref(), "Preempted",
                  "the cloud is about to take the node back, so its pods are being evicted");
        removals.begin({&group, &member}, Removal::Kind::kPreemption);
      } else if (!scale_down.is_candidate(node.name) && !may_be_going(group, member)) {
        marks.sweep(node);
      }
    }
  }
}

// An earlier process may have ordered an emptied node's machine away just before it died, and a
// group that cannot be read does not show what this one has removed. And the taint on a machine
// that is stopped or being started shows that it is ours.
bool Autoscaler::Parts::may_be_going(const TrackedGroup& group, const Member& member) {
  const Node& node = cluster.placement().node(*member.node);
  if (node.taint(kDeletionTaint) == nullptr) return false;
  if (member.standing == Standing::kStarting && !node.ready) return true;
  if (group.hold == Hold::kFrozen && group.parked.contains(member.instance.id)) return true;
  const Instant last_order =
      std::max(first_woke_at + kLongestFlight, group.last_write ? group.last_write->at : Instant());
  const auto predates_taint = [&](const Pod* pod) {
    return !pod->traits->is_daemon && !pod->traits->is_mirror &&
           !cluster.is_expendable(*pod->traits) && !is_long_terminating(*pod, turn.now()) &&
           !pod->shape->node_rules->tolerates({.key = kDeletionTaint});
  };
  const bool is_in_doubt = std::ranges::none_of(cluster.pods_on(*member.node), predates_taint) &&
                           !turn.reached(group.known_by(last_order));
  nodes_need_tending |= is_in_doubt;
  return is_in_doubt;
}

Autoscaler::Autoscaler(Options options, ProviderTraits traits)
    : parts_(std::make_unique<Parts>(std::move(options), std::move(traits))) {}

Autoscaler::~Autoscaler() = default;

bool Autoscaler::observe(Input input) {
  Parts& parts = *parts_;
  if (auto* change = std::get_if<Change>(&input)) return parts.observe(std::move(*change));
  std::visit(
      Overloaded{[](const Change&) {}, [&](const SightChanged& change) { parts.observe(change); },
                 [&](Group& group) { parts.observe(std::move(group)); },
                 [&](const GroupGone& gone) {
                   parts.fleet.erase(gone.group);
                   parts.dry_run.group_gone(gone.group);
                 },
                 [&](GroupsListed& listed) { parts.fleet.set_listing(std::move(listed.outcome)); },
                 [&](GrowthFailed& failure) { parts.fleet.growth_failed(std::move(failure)); },
                 [&](RulesChanged& changed) { parts.fleet.set_rules(std::move(changed.rules)); },
                 [&](Priorities& ranks) {
                   parts.scale_down.consolidation().set_priorities(ranks);
                   parts.scale_up.set_priorities(std::move(ranks));
                 },
                 [&](Advice& advice) { parts.scale_up.advise(std::move(advice)); },
                 [&](Memory& memory) {
                   if (parts.has_run) return;
                   parts.last_seen = memory.saved_at;
                   parts.fleet.recall(std::move(memory.groups));
                   parts.scale_down.recall(std::move(memory.unneeded_since));
                   parts.scale_down.consolidation().recall(std::move(memory.moves));
                 }},
      input);
  return true;
}

Decisions Autoscaler::step(Instant now) {
  parts_->turn.begin(now);
  parts_->decide();
  const std::vector<std::string> appraisals = parts_->scale_up.appraise();
  parts_->turn.reached(after(now, parts_->options.scan_interval));
  Decisions decisions = parts_->turn.end();
  std::ranges::copy(appraisals, std::back_inserter(decisions.explanations));
  decisions.saw_cluster = parts_->view.is_usable();
  decisions.saw_groups = parts_->fleet.is_listed();
  return decisions;
}

void Autoscaler::finish(ActionId id, Outcome outcome) {
  parts_->turn.finish(id, std::move(outcome));
}

Status Autoscaler::status() const {
  Status status = parts_->report.status();
  status.running = parts_->has_run;
  if (std::string lack = parts_->view.shortcoming(); !lack.empty())
    status.message = std::move(lack);
  const WaitingPods::Counts& pods = parts_->waiting.counts();
  status.unschedulable_pods = pods.unschedulable;
  status.unprocessed_pods = pods.unprocessed;
  status.injected_pods = pods.foreseen;
  status.skipped_injections = pods.foreseen_over_limit;
  parts_->scale_down.describe(status);
  return status;
}

Result<explain::Reply> Autoscaler::explain(const explain::Question& question, Instant now) {
  Parts& parts = *parts_;
  std::string problem = parts.view.shortcoming();
  if (problem.empty()) problem = parts.report.problem();
  if (!parts.is_awake || !parts.fleet.is_current()) {
    return fail(ErrorKind::kUnavailable, "{}",
                problem.empty() ? "Not scaling: waiting for the groups" : problem);
  }
  return explain::reply_to(question, parts.sources(now), problem,
                           parts.options.dry_run ? &parts.dry_run : nullptr);
}

bool Autoscaler::has_looked_at_everything() const {
  const Parts& parts = *parts_;
  if (!parts.is_awake) return false;
  const bool surveys = parts.options.scale_down.enabled && parts.view.is_whole();
  return !parts.fleet.totals().healthy ||
         (parts.scale_up.plans_made() > 0 && (!surveys || parts.scale_down.has_surveyed()));
}

Memory Autoscaler::memory() const {
  return {parts_->last_seen.value_or(Instant()), parts_->fleet.memory(),
          parts_->scale_down.unneeded_since(), parts_->scale_down.consolidation().memory()};
}

const Cluster& Autoscaler::cluster() const { return parts_->cluster; }

std::vector<GroupId> Autoscaler::managed_groups() const {
  std::vector<GroupId> managed;
  for (const auto& [id, group] : parts_->fleet.groups()) {
    if (group.is_managed()) managed.push_back(id);
  }
  return managed;
}

std::map<GroupId, PredictedNode> Autoscaler::predicted_nodes() const {
  std::map<GroupId, PredictedNode> nodes;
  for (const auto& [id, group] : parts_->fleet.groups()) {
    if (!group.forecast.next().empty()) nodes.emplace(id, group.forecast.next().front());
  }
  return nodes;
}

}  // namespace bellows
