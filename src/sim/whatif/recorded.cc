#include "sim/whatif/recorded.h"

#include <algorithm>
#include <deque>

#include "base/overloaded.h"
#include "base/text.h"
#include "sim/names.h"

namespace bellows::sim::whatif {
namespace {

using record::Entry;
using record::Recording;

constexpr Duration kBootTime = 2min;
constexpr Duration kLongestRecording = 24h * 3650;

struct Span {
  Instant start;
  Instant end;
};

// Gives each entry the time of the step that follows it, or else of the last.
Result<> each_entry(Recording& recording, absl::FunctionRef<void(Entry&, Instant)> visit) {
  std::vector<Entry> held;
  for (Instant now;;) {
    Result<std::optional<Entry>> entry = recording.next();
    if (!entry) return std::unexpected(entry.error());
    if (!*entry) {
      for (Entry& each : held) visit(each, now);
      return {};
    }
    const auto* stepped = std::get_if<record::Stepped>(&held.emplace_back(**std::move(entry)));
    if (stepped != nullptr) now = std::max(now, stepped->now);
    if (stepped == nullptr && !std::holds_alternative<record::Decided>(held.back())) continue;
    for (Entry& each : held) visit(each, now);
    held.clear();
  }
}

// From the first step that knew the groups and the pods, or else the first, to the last.
Result<Span> span_of(Recording recording) {
  std::optional<Span> span;
  bool has_groups = false;
  bool has_pods = false;
  bool has_nodes = false;
  bool has_begun = false;
  const Result<> read = each_entry(recording, [&](const Entry& entry, Instant now) {
    if (const auto* observed = std::get_if<record::Observed>(&entry)) {
      const auto* listed = std::get_if<GroupsListed>(&observed->input);
      const auto* sight = std::get_if<SightChanged>(&observed->input);
      has_groups |= listed != nullptr && listed->outcome;
      if (sight != nullptr && sight->sight == Sight::kFresh) {
        has_pods |= sight->kind == Kind::kPod;
        has_nodes |= sight->kind == Kind::kNode;
      }
    }
    if (!std::holds_alternative<record::Stepped>(entry)) return;
    const bool begins = has_groups && has_pods && has_nodes && !std::exchange(has_begun, true);
    span = {!span || begins ? now : span->start, now};
  });
  if (!read) return std::unexpected(read.error());
  if (!span) return invalid("it ends before the first decision; a standby makes none");
  if (after(span->start, kLongestRecording) < span->end) return invalid("it spans over ten years");
  return *span;
}

std::vector<std::string> notes_on(const Recording& recording) {
  std::vector<std::string> notes;
  if (recording.end() == Recording::End::kFull) {
    notes.emplace_back("The recording ends where it reached --record-max-size.");
  } else if (recording.end() == Recording::End::kCutShort) {
    notes.emplace_back(
        "The recording was not closed: it is still being written, its process died, or the file is "
        "cut short or damaged. It is read as far as it is whole.");
  }
  if (const auto& unknown = recording.unknown(); !unknown.empty()) {
    notes.push_back(fmt::format("It was written by bellows {}, and this release passes over {}.",
                                recording.started().release,
                                some_of({unknown.begin(), unknown.end()})));
  }
  return notes;
}

// Turns what a core saw into what a simulation can ask of another.
class Chronicle {
 public:
  Chronicle(Span span, const ProviderTraits& traits)
      : world_{.start = span.start, .length = span.end - span.start, .traits = traits} {}

  void see(Entry& entry, Instant now) {
    if (now > world_.start && !has_begun_) begin();
    at_ = std::max<Duration>(now - world_.start, 0s);
    if (auto* observed = std::get_if<record::Observed>(&entry)) {
      std::visit([&](auto& input) { see(std::move(input)); }, observed->input);
    }
  }

  World finish() && {
    if (!has_begun_) begin();
    for (auto& [id, machines] : world_.groups) describe(machines, histories_[id]);
    for (Load& load : world_.loads) {
      if (const auto first = load.replicas.extract(load.from)) load.app.replicas = first.mapped();
    }
    for (auto& [name, budget] : budgets_) world_.budgets.push_back(std::move(budget));
    for (auto& [uid, object] : objects_) world_.objects.push_back(std::move(object));
    return std::move(world_);
  }

 private:
  struct History {
    Group last;
    std::deque<Duration> orders;  // For each node that is awaited.
    std::vector<Duration> boots;
    std::optional<Node> typical;
  };
  struct Counted {
    std::size_t load = 0;
    NodeName node;
  };

  void see(const auto&) {}
  void see(Change change) {
    std::visit(
        Overloaded{[&](const Pod& pod) { see_pod(pod); }, [&](const Node& node) { see_node(node); },
                   [&](const Workload& workload) { see_workload(workload); },
                   [&](const Budget& budget) { see_budget(budget); },
                   [&](const Gone& gone) { see_gone(gone.uid); }, [](const VolumeAttachment&) {},
                   [&](const auto& object) { objects_[object.ref.uid] = object; }},
        change);
  }
  void see(RulesChanged changed) { world_.rules[at_] = std::move(changed.rules); }
  void see(Priorities ranks) { world_.priorities[at_] = std::move(ranks); }
  void see(Group group) {
    const auto [place, is_new] = histories_.try_emplace(group.id);
    History& history = place->second;
    if (is_new) world_.groups[group.id].from = at_;
    for (int node = history.last.target; !is_new && node < group.target; ++node) {
      history.orders.push_back(at_);
    }
    while (history.orders.size() > std::max<std::size_t>(group.target, 0))
      history.orders.pop_back();
    for (const Instance& instance : group.instances) {
      groups_of_[instance.provider_id.empty() ? Symbol(instance.node)
                                              : Symbol(instance.provider_id)] = group.id;
    }
    if (is_new || !has_begun_) world_.groups[group.id].pool.group = group;
    history.last = std::move(group);
  }

  std::optional<GroupId> group_of(const Node& node) const {
    for (const Symbol& key : {Symbol(node.provider_id), Symbol(node.name)}) {
      const auto found = groups_of_.find(key);
      if (found != groups_of_.end() && !key.empty()) return found->second;
    }
    return std::nullopt;
  }

  void see_node(const Node& node) {
    if (!has_begun_) {
      first_nodes_[node.uid] = node;
      return;
    }
    const std::optional<GroupId> group = group_of(node);
    if (!group || !node.ready || !ready_nodes_.insert(node.uid).second) return;
    History& history = histories_[*group];
    history.typical = node;
    if (history.orders.empty()) return;
    history.boots.push_back(at_ - history.orders.front());
    history.orders.pop_front();
  }

  void see_pod(const Pod& pod) {
    count_out(pod.ref.uid);
    if (pod.is_terminating() || pod.traits->owner_kind == WorkloadKind::kDaemonSet) return;
    if (pod.scheduling == Scheduling::kGated) return;
    // A static pod comes and goes with its node.
    if (pod.traits->is_daemon || pod.traits->is_mirror) return;
    const auto [place, is_new] =
        loads_.try_emplace(std::pair(pod.shape, pod.traits), world_.loads.size());
    if (is_new) {
      world_.loads.push_back(
          {.kind = "Pod",
           .name = pod.traits->owner.empty() ? pod.ref.name : pod.traits->owner.str(),
           .app = {.shape = *pod.shape, .traits = *pod.traits, .replicas = 0},
           .from = at_});
    }
    pods_[pod.ref.uid] = {place->second, pod.node};
    count(place->second, 1);
  }

  void count_out(Uid pod) {
    if (const auto counted = pods_.extract(pod)) count(counted.mapped().load, -1);
  }

  void count(std::size_t load, int change) {
    std::map<Duration, int>& replicas = world_.loads[load].replicas;
    const int before = replicas.empty() ? 0 : replicas.rbegin()->second;
    replicas[at_] = before + change;
    if (replicas.size() > 1 && std::next(replicas.rbegin())->second == before + change) {
      replicas.erase(at_);
    }
  }

  void see_workload(const Workload& set) {
    if (set.kind != WorkloadKind::kDaemonSet) return;
    if (const auto known = daemon_sets_.find(set.ref.uid); known != daemon_sets_.end()) {
      if (world_.loads[known->second].app.shape == *set.shape) return;
      world_.loads[known->second].until = at_;
    }
    daemon_sets_[set.ref.uid] = world_.loads.size();
    world_.loads.push_back({.kind = "DaemonSet",
                            .name = set.ref.name,
                            .app = {.shape = *set.shape, .traits = *set.traits},
                            .from = at_});
  }

  // Its spec is not recorded, only what it allowed.
  void see_budget(const Budget& budget) {
    const ScopedName name = budget.ref.scoped_name();
    BudgetSpec& spec = budgets_.try_emplace(name, BudgetSpec{.amount = 0}).first->second;
    spec = {.ref = budget.ref,
            .selector = budget.selector,
            .amount = std::max(spec.amount, budget.disruptions_allowed)};
  }

  void see_gone(Uid uid) {
    count_out(uid);
    first_nodes_.erase(uid);
    if (const auto set = daemon_sets_.extract(uid)) world_.loads[set.mapped()].until = at_;
  }

  void begin() {
    has_begun_ = true;
    for (auto& [uid, node] : std::exchange(first_nodes_, {})) {
      const std::optional<GroupId> group = group_of(node);
      if (node.ready) ready_nodes_.insert(uid);
      if (group && node.ready) histories_[*group].typical = node;
      (group ? world_.groups[*group].nodes : world_.other_nodes).push_back(std::move(node));
    }
    for (const auto& [uid, pod] : pods_) {
      if (!pod.node.empty()) world_.loads[pod.load].app.pinned.push_back(pod.node);
    }
  }

  static void describe(Machines& machines, History& history) {
    Pool& pool = machines.pool;
    Group& group = pool.group;
    group.target = std::max(group.target - static_cast<int>(machines.nodes.size()), 0);
    group.hold = history.last.hold;
    group.node_template = history.last.node_template;
    if (history.typical) pool.real = as_new(*history.typical);
    std::ranges::sort(history.boots);
    pool.boot_time = history.boots.empty() ? kBootTime : history.boots[history.boots.size() / 2];
  }

  World world_;
  Duration at_ = 0s;
  bool has_begun_ = false;
  std::map<GroupId, History> histories_;
  absl::flat_hash_map<Symbol, GroupId> groups_of_;  // By provider ID or node name.
  std::map<Uid, Node> first_nodes_;
  absl::flat_hash_set<Uid> ready_nodes_;
  absl::flat_hash_map<std::pair<Shape, Interned<PodTraits>>, std::size_t> loads_;
  std::map<Uid, Counted> pods_;
  std::map<Uid, std::size_t> daemon_sets_;
  std::map<ScopedName, BudgetSpec> budgets_;
  std::map<Uid, Change> objects_;
};

}  // namespace

Result<Replayed> replay(Recording recording, const Progress& progress) {
  const Result<Span> span = span_of(recording);
  if (!span) return std::unexpected(span.error());
  record::Replay again(recording.started());
  Meter meter(span->start, span->end - span->start);
  const Result<> read = each_entry(recording, [&](Entry& entry, Instant now) {
    meter.advance_to(now, again.core());
    std::visit(
        Overloaded{[&](const record::Observed& observed) { meter.told(observed.input); },
                   [&](const record::Decided& decided) { meter.decided(decided.actions); },
                   [&](const record::Finished& done) { meter.answered(done.id, done.outcome); },
                   [](const auto&) {}},
        entry);
    for (const Notice& notice : again.play(std::move(entry))) meter.noticed(notice);
    if (progress) progress(recording.share_read());
  });
  if (!read) return std::unexpected(read.error());
  return Replayed{.run = std::move(meter).finish(again.core()),
                  .start = span->start,
                  .steps = again.steps(),
                  .actions = again.actions(),
                  .difference = again.difference(),
                  .notes = notes_on(recording)};
}

Result<World> world_of(Recording recording) {
  const Result<Span> span = span_of(recording);
  if (!span) return std::unexpected(span.error());
  Chronicle chronicle(*span, recording.started().traits);
  const Result<> read =
      each_entry(recording, [&](Entry& entry, Instant now) { chronicle.see(entry, now); });
  if (!read) return std::unexpected(read.error());
  World world = std::move(chronicle).finish();
  world.notes = notes_on(recording);
  return world;
}

}  // namespace bellows::sim::whatif
