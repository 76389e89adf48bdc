#include "tests/control/fake_cluster.h"

#include <algorithm>

#include "base/text.h"
#include "fit/fit.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

const std::map<std::string, WorkloadKind> kKinds = {{"bare", WorkloadKind::kNone},
                                                    {"daemon", WorkloadKind::kDaemonSet},
                                                    {"stateful", WorkloadKind::kStatefulSet},
                                                    {"custom", WorkloadKind::kCustom}};
const std::map<std::string, SafeToEvict> kSafety = {{"true", SafeToEvict::kYes},
                                                    {"false", SafeToEvict::kNo},
                                                    {"on-completion", SafeToEvict::kOnCompletion}};
const std::map<std::string, Symbol> kTopologies = {{"zone", kZoneLabel}, {"host", kHostnameLabel}};

PodShape read_shape(Command& command) {
  std::string text;
  Quantity amount = Quantity::from_units(1);
  command.read("cpu", amount);
  PodShape shape = make_shape(command.subject(), amount.milli());
  if (command.read("memory", amount)) shape.requests.memory = amount.units();
  if (command.read("gpu", amount)) shape.requests.set(Symbol("nvidia.com/gpu"), amount);
  if (command.read("ns", text)) shape.ns = Symbol(text);
  if (command.read("spread", text)) shape = with_spread(shape, kTopologies.at(text));
  if (command.has("apart")) shape = with_anti_affinity(shape, command.subject(), kHostnameLabel);
  if (command.read("unevaluable", text)) shape.unevaluable = Symbol(text);
  NodeRules rules;
  for (const auto& [key, value] : command.read_all("select:")) {
    rules.node_selector.set(Symbol(key), Symbol(value));
  }
  if (command.has("tolerant")) rules.tolerations.push_back({.op = Toleration::Operator::kExists});
  return with_rules(shape, rules);
}

PodTraits read_traits(Command& command) {
  std::string text;
  int priority = 0;
  PodTraits traits{.owner_kind = WorkloadKind::kReplicaSet, .owner = Symbol(command.subject())};
  if (command.read("kind", text)) traits.owner_kind = kKinds.at(text);
  if (command.read("safe-to-evict", text)) traits.safe_to_evict = kSafety.at(text);
  if (command.read("priority", priority)) traits.priority = priority;
  if (command.read("scheduler", text)) traits.scheduler = Symbol(text);
  command.read("grace", traits.grace);
  command.read("delay", traits.scale_up_delay);
  command.read("local-storage", traits.has_local_storage);
  traits.is_daemon = traits.owner_kind == WorkloadKind::kDaemonSet;
  return traits;
}

}  // namespace

FakeCluster::FakeCluster(Timeline& timeline, std::function<void(Change)> watch)
    : timeline_(timeline), watch_(std::move(watch)) {}

void FakeCluster::app(Command& command) {
  const auto [entry, is_new] = apps_.try_emplace(command.subject());
  App& app = entry->second;
  Workload& workload = app.workload;
  if (is_new) {
    workload.shape = Shape(read_shape(command));
    workload.traits = Interned(read_traits(command));
    workload.ref = make_ref(command.subject(), workload.shape->ns.str());
    workload.kind = workload.traits->owner_kind;
    workload.replicas = workload.traits->is_daemon ? 0 : 1;
  }
  std::string nodes;
  if (command.read("on", nodes)) {
    for (const std::string_view node : split(nodes, ',')) app.pinned.emplace_back(node);
    workload.replicas = static_cast<int>(app.pinned.size());
  }
  command.read("replicas", workload.replicas);
  command.read("start-time", app.start_time);
  command.read("stop-time", app.stop_time);
  if (int most = 0; command.read("max-unavailable", most)) app.max_unavailable = most;
  if (workload.kind != WorkloadKind::kNone && workload.kind != WorkloadKind::kCustom)
    publish(workload);
  is_settled_ = false;
}

void FakeCluster::node(Command& command) {
  edit(command.subject(), [&](Node& node) {
    if (command.has("untainted")) node.taints.clear();
    if (command.has("lost-gpu")) node.allocatable.set(Symbol("nvidia.com/gpu"), 0);
    command.read("ready", node.ready);
    command.read("cordoned", node.cordoned);
    command.read("scale-down-disabled", node.scale_down_disabled);
    command.read("deletion-delayed", node.deletion_delayed);
    command.read("preempted", node.preempted);
    if (std::string key; command.read("taint", key)) node.taints.push_back({.key = Symbol(key)});
  });
  if (command.has("unlistable")) unlistable_.insert(command.subject());
  if (command.has("deleted")) erase_node(command.subject());
}

void FakeCluster::publish(const Change& change, Duration lag) {
  if (!truth_.apply(change)) return;
  is_settled_ = false;
  timeline_.after(lag, [this, change] { watch_(change); });
}

void FakeCluster::put(const Node& node) { publish(nodes_[node.name.str()] = node); }

void FakeCluster::put(const Pod& pod) { publish(pods_[pod.ref.name] = pod, pod_lag_); }

void FakeCluster::erase(const Pod& pod) {
  pods_.erase(pod.ref.name);
  publish(Gone{Kind::kPod, pod.ref.uid}, pod_lag_);
}

void FakeCluster::edit(const std::string& node, const std::function<void(Node&)>& change) {
  if (!has_node(node)) return;
  static const Taint kNotReady{.key = Symbol("node.kubernetes.io/not-ready")};
  Node edited = nodes_.at(node);
  change(edited);
  std::erase(edited.taints, kNotReady);
  if (!edited.ready) edited.taints.push_back(kNotReady);
  put(edited);
}

void FakeCluster::erase_node(const std::string& name) {
  kill_pods_on(name);
  our_cordons_.erase(name);
  if (const auto node = nodes_.extract(name)) publish(Gone{Kind::kNode, node.mapped().uid});
}

void FakeCluster::kill_pods_on(const std::string& node) {
  for (const Pod& pod : pods_where([&](const Pod& one) { return one.node == node; })) erase(pod);
}

void FakeCluster::settle() {
  while (!std::exchange(is_settled_, true)) {
    for (auto& [name, app] : apps_) reconcile(app);
    for (const Pod& pod : pods_where([](const Pod& one) { return one.node.empty(); }))
      schedule(pod);
    for (const auto& [name, app] : apps_) {
      if (app.max_unavailable) publish(budget_of(app));
    }
  }
}

void FakeCluster::reconcile(App& app) {
  const Workload& workload = app.workload;
  const auto create = [&](const std::string& node) {
    const std::string name = fmt::format("{}-{}", workload.ref.name, ++app.created);
    put(Pod{make_ref(name, workload.ref.ns.str()), workload.shape, workload.traits, NodeName(node),
            NodeName(), timeline_.now()});
  };
  std::vector<Pod> live = pods_where([&](const Pod& pod) {
    return pod.traits == workload.traits &&
           (!pod.is_terminating() || workload.kind != WorkloadKind::kReplicaSet);
  });
  if (workload.kind == WorkloadKind::kDaemonSet) {
    for (const auto& [name, node] : nodes_) {
      const bool has_one = std::ranges::find(live, node.name, &Pod::node) != live.end();
      if (!has_one && daemon_runs_on(*workload.shape, node)) create(name);
    }
    return;
  }
  for (auto count = std::ssize(live); count < workload.replicas; ++count) {
    create(app.pinned.empty() ? "" : app.pinned.front());
    if (!app.pinned.empty()) app.pinned.erase(app.pinned.begin());
  }
  for (; std::ssize(live) > workload.replicas; live.pop_back()) terminate(live.back(), 30s);
}

// Like the real one, it prefers a node without a soft taint, and then the emptiest.
void FakeCluster::schedule(Pod pod) {
  if (!pod.traits->scheduler.empty()) return;
  Placement& placement = truth_.placement();
  const std::vector<NodeId> fitting = Fit(truth_, placement).find_all(pod.shape);
  pod.scheduling = fitting.empty() ? Scheduling::kUnschedulable : Scheduling::kOther;
  if (!fitting.empty()) {
    const NodeId best = std::ranges::min(fitting, {}, [&](NodeId id) {
      const Node& node = placement.node(id);
      return std::tuple(node.taint(kCandidateTaint) != nullptr, placement.requested(id).cpu,
                        node.name);
    });
    pod.node = placement.node(best).name;
    const Duration start_time = apps_.at(pod.traits->owner.str()).start_time;
    available_at_[pod.ref.name] = timeline_.now() + start_time;
    timeline_.after(start_time, [this] { is_settled_ = false; });
  }
  put(pod);
}

void FakeCluster::terminate(Pod pod, Duration grace) {
  if (pod.is_terminating()) return;
  if (pod.node.empty()) {
    erase(pod);
    return;
  }
  pod.deletion = timeline_.now() + grace;
  put(pod);
  if (!nodes_.at(pod.node.str()).ready) return;
  const Duration takes = std::min(grace, apps_.at(pod.traits->owner.str()).stop_time);
  timeline_.after(takes, [this, pod] { erase(pod); });
}

Budget FakeCluster::budget_of(const App& app) const {
  const std::vector<Pod> available = pods_where([&](const Pod& pod) {
    const auto at = available_at_.find(pod.ref.name);
    return pod.traits == app.workload.traits && !pod.node.empty() && !pod.is_terminating() &&
           (at == available_at_.end() || at->second <= timeline_.now());
  });
  const int missing = app.workload.replicas - static_cast<int>(available.size());
  return {make_ref(app.workload.ref.name + "-budget", app.workload.ref.ns.str()),
          Selector::all_of(app.workload.shape->labels),
          std::max(0, *app.max_unavailable - missing)};
}

Outcome FakeCluster::carry_out(const MarkNode& write) {
  if (!has_node(write.node.name)) return fail(ErrorKind::kNotFound, "no such node");
  edit(write.node.name, [&](Node& node) {
    std::erase_if(node.taints, [](const Taint& taint) {
      return taint.key == kDeletionTaint || taint.key == kCandidateTaint;
    });
    if (our_cordons_.erase(write.node.name) > 0) node.cordoned = false;
    const Symbol since(std::to_string(to_unix_seconds(write.since)));
    if (write.mark == MarkNode::Mark::kCandidate) {
      node.taints.push_back({kCandidateTaint, since, Effect::kPreferNoSchedule});
    } else if (write.mark == MarkNode::Mark::kDeleting) {
      node.taints.push_back({kDeletionTaint, since});
      if (write.cordon && !std::exchange(node.cordoned, true)) our_cordons_.insert(write.node.name);
    }
  });
  return {};
}

Outcome FakeCluster::carry_out(const ListPods& read) const {
  if (unlistable_.contains(read.node.str())) return fail(ErrorKind::kUnavailable, "no answer");
  return pods_where([&](const Pod& pod) { return pod.node == read.node; });
}

Outcome FakeCluster::carry_out(const EvictPod& eviction) {
  const auto found = pods_.find(eviction.pod.name);
  if (found == pods_.end() || found->second.is_terminating()) return {};
  const App& app = apps_.at(found->second.traits->owner.str());
  if (app.max_unavailable && budget_of(app).disruptions_allowed < 1) {
    return fail(ErrorKind::kThrottled, "the budget allows no eviction");
  }
  terminate(found->second, eviction.grace);
  return {};
}

std::vector<Change> FakeCluster::list() const {
  std::vector<Change> all;
  all.reserve(nodes_.size() + pods_.size());
  for (const auto& [name, node] : nodes_) all.emplace_back(node);
  for (const auto& [name, pod] : pods_) all.emplace_back(pod);
  for (const auto& [name, app] : apps_) {
    const WorkloadKind kind = app.workload.kind;
    if (kind != WorkloadKind::kNone && kind != WorkloadKind::kCustom)
      all.emplace_back(app.workload);
    if (app.max_unavailable) all.emplace_back(budget_of(app));
  }
  return all;
}

std::vector<std::string> FakeCluster::workloads_on(const std::string& node) const {
  std::vector<std::string> names;
  for (const auto& [name, pod] : pods_) {
    if (pod.node == node && !pod.traits->is_daemon && !pod.is_terminating() &&
        pod.traits->priority.value_or(0) >= -10) {
      names.push_back(name);
    }
  }
  return names;
}

std::vector<std::string> FakeCluster::describe() const {
  std::vector<std::string> lines;
  const auto summarise = [&](const NodeName& node) {
    std::map<Symbol, int> counts;
    for (const auto& [name, pod] : pods_) {
      if (pod.node == node) ++counts[pod.traits->owner];
    }
    std::string text;
    for (const auto& [app, count] : counts) text += fmt::format(" {}x{}", app, count);
    return text;
  };
  for (const auto& [name, node] : nodes_) {
    std::string state = node.cordoned ? " [cordoned]" : "";
    for (const Taint& taint : node.taints) state += fmt::format(" [{}]", taint.key);
    lines.push_back(fmt::format("{}{}:{}", name, state, summarise(node.name)));
  }
  if (const std::string waiting = summarise({}); !waiting.empty())
    lines.push_back("waiting:" + waiting);
  return lines;
}

std::vector<Pod> FakeCluster::pods_where(const std::function<bool(const Pod&)>& test) const {
  std::vector<Pod> found;
  for (const auto& [name, pod] : pods_) {
    if (test(pod)) found.push_back(pod);
  }
  return found;
}

}  // namespace bellows::test
