#include <algorithm>

#include "base/text.h"
#include "tests/control/scenario.h"
#include "tests/support/builders.h"

namespace bellows::test {
namespace {

const std::map<std::string, WorkloadKind> kOwners = {{"bare", WorkloadKind::kNone},
                                                     {"daemon", WorkloadKind::kDaemonSet},
                                                     {"stateful", WorkloadKind::kStatefulSet},
                                                     {"job", WorkloadKind::kJob},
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
  PodTraits traits{.owner_kind = WorkloadKind::kReplicaSet};
  if (command.read("kind", text)) traits.owner_kind = kOwners.at(text);
  if (command.read("safe-to-evict", text)) traits.safe_to_evict = kSafety.at(text);
  if (command.read("priority", priority)) traits.priority = priority;
  if (command.read("scheduler", text)) traits.scheduler = Symbol(text);
  command.read("grace", traits.grace);
  command.read("delay", traits.scale_up_delay);
  command.read("local-storage", traits.has_local_storage);
  return traits;
}

}  // namespace

void Scenario::app(Command& command) {
  const std::string& name = command.subject();
  if (!apps_.contains(name)) {
    apps_[name] = sim_.kubernetes.add({name, read_shape(command), read_traits(command)});
  }
  sim_.kubernetes.edit(apps_.at(name), [&](sim::App& app) {
    if (std::string nodes; command.read("on", nodes)) {
      for (const std::string_view node : split(nodes, ',')) app.pinned.emplace_back(node);
      app.replicas = static_cast<int>(app.pinned.size());
    }
    command.read("replicas", app.replicas);
    command.read("start-time", app.start_time);
    command.read("stop-time", app.stop_time);
    if (Duration lifetime; command.read("lifetime", lifetime)) app.lifetime = lifetime;
  });
  const PodShape& shape = sim_.kubernetes.app(apps_.at(name)).shape;
  if (int most = 0; command.read("max-unavailable", most)) {
    sim_.kubernetes.put({.ref = make_ref(name + "-budget", shape.ns.str()),
                         .selector = Selector::all_of(shape.labels),
                         .amount = most});
  }
}

void Scenario::node(Command& command) {
  const NodeName name(command.subject());
  sim_.kubernetes.edit(name, [&](Node& node) {
    if (command.has("untainted")) node.taints.clear();
    if (command.has("lost-gpu")) node.allocatable.set(Symbol("nvidia.com/gpu"), 0);
    if (command.has("no-id")) node.provider_id = {};
    for (const auto& [key, value] : command.read_all("label:")) node.labels.overlay({{key, value}});
    command.read("ready", node.ready);
    command.read("cordoned", node.cordoned);
    command.read("scale-down-disabled", node.scale_down_disabled);
    command.read("deletion-delayed", node.deletion_delayed);
    command.read("preempted", node.preempted);
    if (std::string key; command.read("taint", key)) node.taints.push_back({.key = Symbol(key)});
  });
  if (command.has("unlistable")) unlistable_.insert(name);
  if (command.has("deleted")) sim_.kubernetes.erase_node(name);
}

void Scenario::show() {
  const auto summarise = [](const std::vector<const Pod*>& pods) {
    std::map<Symbol, int> counts;
    for (const Pod* pod : pods) ++counts[pod->traits->owner];
    std::string text;
    for (const auto& [app, count] : counts) text += fmt::format(" {}x{}", app, count);
    return text;
  };
  const sim::ApiServer& api = sim_.kubernetes.api();
  for (const Node* node : api.nodes()) {
    std::string state = node->cordoned ? " [cordoned]" : "";
    for (const Taint& taint : node->taints) state += fmt::format(" [{}]", taint.key);
    output_.push_back(
        fmt::format("{}{}:{}", node->name, state, summarise(api.pods_on(node->name))));
  }
  if (const std::string waiting = summarise(api.cluster().unbound_pods()); !waiting.empty()) {
    output_.push_back("waiting:" + waiting);
  }
}

}  // namespace bellows::test
