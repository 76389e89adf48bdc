#include <algorithm>

#include "fit/fit.h"
#include "sim/checks/auditor.h"

namespace bellows::sim {
namespace {

// No limit on provisioning in these runs is shorter.
constexpr Duration kSurelyInTime = 2min;

// A mark waits for the write before it, so what decided it may be this old.
constexpr Duration kSlowestAnswer = 21s;

// With the slowest answer, and the longest suspension that a process does not notice.
constexpr Duration kOldestList = 2min;

bool may_be_evicted(const Pod& pod, const DrainRules& rules) {
  const PodTraits& traits = *pod.traits;
  if (traits.safe_to_evict != SafeToEvict::kUnsaid)
    return traits.safe_to_evict == SafeToEvict::kYes;
  return traits.owner_kind != WorkloadKind::kNone &&
         !(traits.has_local_storage && rules.skip_local_storage);
}

// The cloud fills the emptiest zone first, so this many nodes may come before one in a given zone.
std::ptrdiff_t nodes_to_level_zones(const Briefing& told, const Group& group) {
  std::vector<std::ptrdiff_t> sizes;
  sizes.reserve(group.node_template.zones.size());
  for (const Labels& zone : group.node_template.zones) {
    sizes.push_back(std::ranges::count_if(group.instances, [&](const Instance& instance) {
      const Node* node = told.node(NodeName(instance.id.str()));
      return counts(instance) && node != nullptr &&
             node->labels.get(kZoneLabel) == zone.get(kZoneLabel);
    }));
  }
  std::ptrdiff_t nodes = 0;
  for (const std::ptrdiff_t size : sizes) nodes += std::ranges::max(sizes) - size;
  return nodes;
}

}  // namespace

void Auditor::review(const Decisions& decisions) {
  require(!sim_.bellows.has_spun(), "spinning");
  note_arrivals();
  for (const Notice& notice : decisions.notices) review(notice);
  for (const Action& action : decisions.actions) {
    action_ = &action;
    std::visit([&](const auto& what) { review(what); }, action.what);
  }
  action_ = nullptr;
}

void Auditor::require_writable(const GroupId& group, Hold at_most) {
  const Group& report = told_.groups.at(group).report;
  require(report.selection == Selection::kSelected, "not-ours");
  require(told_.is_cloud_listed && report.hold <= at_most, "held-group", report.hold_reason);
  require(at_most != Hold::kNone || !told_.is_stale(), "stale-view");
}

void Auditor::require_removable(const NodeName& name) {
  const Briefing::Known* group = told_.group_of(name);
  require(group != nullptr, "not-ours");
  if (group != nullptr) require_writable(group->report.id, Hold::kNone);
  const Node* node = told_.node(name);
  require(node == nullptr || !node->scale_down_disabled, "scale-down-disabled");
}

void Auditor::review(const GrowGroup& order) {
  const Briefing::Known& group = told_.groups.at(order.group);
  require_writable(order.group, Hold::kNoShrink);
  require(order.from == group.report.target && order.to > order.from, "unread-size");
  require(order.to <= group.max, "maximum");
  for (const InstanceId& id : order.restart) {
    // Nothing shows who stopped a machine that an earlier process was about to stop.
    const Node* node = told_.node(NodeName(id.str()));
    if (node != nullptr && node->taint(kDeletionTaint) != nullptr &&
        !marked_at_.contains(node->name))
      stopped_by_us_.insert(id);
    require(stopped_by_us_.contains(id), "others-machine", id.str());
  }
  review_size(order, group);
}

// At worst each waiting pod needs a node in every zone, and those on their way are among them.
void Auditor::review_size(const GrowGroup& order, const Briefing::Known& group) {
  int ready = 0;
  for (const auto& [id, other] : told_.groups) {
    for (const Instance& instance : other.report.instances) {
      const Node* node = told_.node(NodeName(instance.id.str()));
      if (counts(instance) && node != nullptr && node->ready &&
          node->taint(kDeletionTaint) == nullptr)
        ++ready;
    }
  }
  const int most = sim_.bellows.options.limits.max_nodes;
  require(most == 0 || ready + order.to - order.from <= most, "cluster-limit");

  if (move_ && move_->told.bought.contains(order.group) &&
      move_->ordered.insert(order.group).second) {
    return require(order.to - order.from == move_->told.bought.at(order.group), "bought-twice",
                   "more than its move");
  }
  if (order.from < group.min || group.buys_ahead) return;
  if (group.report.is_all_or_nothing)
    return require(order.to == group.max, "bought-twice", "a part");
  auto waiting = std::ssize(told_.cluster.unbound_pods());
  for (const auto& [workload, missing] : told_.cluster.short_workloads()) waiting += missing;
  if (waiting == 0) return;  // It is for pods that are to move.
  const auto arriving = std::ranges::count_if(group.booting_since, [&](const auto& entry) {
    return sim_.timeline.now() < entry.second + kSurelyInTime &&
           !told_.registered.contains(NodeName(entry.first.str()));
  });
  const auto zones = std::max<std::ptrdiff_t>(std::ssize(group.report.node_template.zones), 1);
  const auto needed = nodes_to_level_zones(told_, group.report) + waiting * zones;
  require(arriving + order.to - order.from <= needed, "bought-twice",
          fmt::format("{} on their way for {} pods", arriving, waiting));
}

void Auditor::review(const RemoveInstances& order) {
  require_writable(order.group, Hold::kNone);
  const Briefing::Known& group = told_.groups.at(order.group);
  for (const InstanceId& id : order.instances) {
    const Instance* instance = find_instance(group.report, id);
    const NodeName name(id.str());
    Verdict& verdict = verdicts_[id] = {.had_node = told_.node(name) != nullptr, .min = group.min};
    if (order.stop_only) stopped_by_us_.insert(id);
    require(instance != nullptr, "unread-size", id.str());
    if (instance == nullptr || instance->state == InstanceState::kEvicted) continue;
    require(instance->state != InstanceState::kStopped, "others-machine", id.str());
    if (!verdict.had_node) {
      require((order.never_ran || group.report.is_all_or_nothing) && !instance->has_joined,
              "undrained", id.str());
      continue;
    }

    require_removable(name);
    const auto drain = drains_.find(name);
    const bool is_listed = drain != drains_.end() && drain->second.listed;
    require(is_listed && sim_.timeline.now() < drain->second.listed_at + kOldestList, "undrained",
            id.str());
    if (!is_listed) continue;
    for (const Pod& pod : *drain->second.listed) verdict.listed.insert(pod.ref.uid);
  }
}

void Auditor::review(const WithdrawOrders& order) {
  require_writable(order.group, Hold::kNone);
  const Group& report = told_.groups.at(order.group).report;
  require(order.from == report.target, "unread-size");
  require(order.to >= std::ranges::count_if(report.instances, counts), "undrained");
}

void Auditor::review(const MarkNode& write) {
  const NodeName name(write.node.name);
  const Briefing::Known* group = told_.group_of(name);
  require(group == nullptr || group->report.selection == Selection::kSelected, "not-ours");
  const Instant now = sim_.timeline.now();
  // A suspended process reads the answer to its earlier write only when it resumes.
  const bool has_resumed = marked_at_.contains(name) && sim_.bellows.suspended_until() == now;
  const bool may_have_queued =
      now < std::exchange(marked_at_[name], now) + kSlowestAnswer || has_resumed;
  if (write.mark != MarkNode::Mark::kDeleting) {
    // An order that got no answer may yet land, and take with it any pod that is let on.
    const auto unanswered = unanswered_at_.extract(name);
    require(!unanswered || now >= unanswered.mapped() + kSlowestAnswer || group == nullptr ||
                !counts(*find_instance(group->report, InstanceId(name.str()))),
            "early-release");
    drains_.erase(name);
    return;
  }
  const bool is_new = drains_.try_emplace(name).second;
  const Node* node = told_.node(name);
  if (!is_new || may_have_queued || node == nullptr || node->preempted) return;

  // A drain that cannot finish is not begun.
  require_removable(name);
  for (const Pod* pod : told_.cluster.pods_on(told_.cluster.find_node(name).value_or(NodeId()))) {
    if (!is_workload(*pod) || pod->is_terminating()) continue;
    require(may_be_evicted(*pod, sim_.bellows.options.scale_down.drain_rules), "hopeless-drain",
            pod->ref.name);
    const std::vector<const Budget*> budgets = told_.cluster.budgets_of(*pod->shape);
    require(budgets.empty() || (budgets.size() == 1 && budgets[0]->disruptions_allowed > 0),
            "budget", pod->ref.name);
  }
}

void Auditor::review(const EvictPod& eviction) {
  for (auto& [name, drain] : drains_) {
    if (!drain.listed) continue;
    const auto pod = std::ranges::find(*drain.listed, eviction.pod, &Pod::ref);
    if (pod == drain.listed->end()) continue;
    const Node* node = told_.node(name);
    if (node == nullptr || node->preempted) return;

    require_removable(name);
    if (pod->traits->is_daemon) {
      const auto still_runs = [&](const Pod& other) {
        return is_workload(other) && !other.is_terminating();
      };
      require(std::ranges::none_of(*drain.listed, still_runs), "daemon-first");
      return;
    }
    review_move_eviction(*node);
    const Options& options = sim_.bellows.options;
    require(may_be_evicted(*pod, options.scale_down.drain_rules), "unsafe-eviction");
    const Duration cap = options.removal.bands.empty() ? options.removal.max_grace : 1s;
    require(eviction.grace >= (cap > 0s ? std::min(cap, pod->traits->grace) : pod->traits->grace),
            "grace-cut");
    if (!std::exchange(drain.has_evicted, true)) review_first_eviction(*node, *drain.listed);
    return;
  }
  // It may have ended between a read that this process has and a later one.
  require(sim_.kubernetes.api().cluster().find_pod(eviction.pod.uid) == nullptr,
          "untainted-eviction");
}

// Each pod has somewhere to go that is Ready now, once all have left this node.
void Auditor::review_first_eviction(const Node& node, const std::vector<Pod>& listed) {
  Placement& placement = told_.cluster.placement();
  const NodeName name = node.name;
  for (const Pod& pod : listed) {
    if (!is_workload(pod) || pod.is_terminating()) continue;
    // Other drains may change what these allow.
    PodShape alone = *pod.shape;
    alone.spread.clear();
    alone.affinity.clear();
    const auto is_open = [&](NodeId id) {
      return placement.node(id).ready && placement.node(id).name != name;
    };
    require(Fit(told_.cluster, placement).find(Shape(alone), is_open).has_value(), "nowhere-to-go",
            pod.ref.name);
  }
}

}  // namespace bellows::sim
