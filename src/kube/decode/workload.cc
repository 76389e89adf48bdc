#include <algorithm>
#include <array>

#include "kube/decode/common.h"
#include "kube/decode/objects.h"
#include "kube/decode/pod_spec.h"

namespace bellows {
namespace {

Field template_field(WorkloadKind kind) {
  if (kind == WorkloadKind::kDaemonSet) return {2, "template"};
  return {kind == WorkloadKind::kJob ? 6U : 3U, "template"};
}

int wanted_by_job(const Reader& spec, const Reader& status) {
  static constexpr auto kEndings = std::to_array<std::string_view>(
      {"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"});
  bool is_idle = spec.flag({10, "suspend"});
  status.each({1, "conditions"}, [&](const Reader& condition) {
    is_idle |= condition.text({2, "status"}) == "True" &&
               std::ranges::count(kEndings, condition.text({1, "type"})) > 0;
  });
  if (is_idle) return 0;

  std::int64_t succeeded = status.int32({5, "succeeded"}).value_or(0);
  status.child({8, "uncountedTerminatedPods"}).each_text({1, "succeeded"}, [&](std::string_view) {
    ++succeeded;
  });
  const int parallelism = spec.int32({1, "parallelism"}).value_or(1);
  if (const std::optional<int> completions = spec.int32({2, "completions"})) {
    return static_cast<int>(std::min<std::int64_t>(parallelism, *completions - succeeded));
  }
  // A work queue starts no more pods once one has succeeded.
  return succeeded > 0 ? std::min(parallelism, status.int32({4, "active"}).value_or(0))
                       : parallelism;
}

int wanted_pods(const ApiObject& object, const Reader& spec, WorkloadKind kind) {
  if (kind == WorkloadKind::kDaemonSet || object.metadata.has(kDeletionTimestamp)) return 0;
  return std::max(0, kind == WorkloadKind::kJob ? wanted_by_job(spec, object.body.child(kStatus))
                                                : spec.int32({1, "replicas"}).value_or(1));
}

// What admission gives every pod, and the DaemonSet controller gives its own.
void add_implied_tolerations(NodeRules& rules, const Reader& spec, WorkloadKind kind) {
  const auto tolerate = [&](std::string_view name, Effect effect) {
    const Taint taint{.key = Symbol(fmt::format("node.kubernetes.io/{}", name)), .effect = effect};
    if (std::ranges::none_of(rules.tolerations,
                             [&](const Toleration& each) { return each.tolerates(taint); })) {
      rules.tolerations.push_back(
          {.key = taint.key, .op = Toleration::Operator::kExists, .effect = effect});
    }
  };
  tolerate("not-ready", Effect::kNoExecute);
  tolerate("unreachable", Effect::kNoExecute);
  if (kind != WorkloadKind::kDaemonSet) return;
  for (const char* name : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}) {
    tolerate(name, Effect::kNoSchedule);
  }
  if (spec.flag(kHostNetwork)) tolerate("network-unavailable", Effect::kNoSchedule);
}

// A template that names a node has its pods run nowhere else.
void confine_to_named_node(NodeRules& rules, const Reader& spec) {
  const Symbol node = spec.symbol(kNodeName);
  if (node.empty()) return;
  if (!rules.affinity) rules.affinity = NodeSelector{.terms = {NodeTerm{}}};
  for (NodeTerm& term : rules.affinity->terms) {
    term.on_name.push_back({.key = Symbol("metadata.name"), .values = {node}});
  }
}

// Admission resolves a priority class. Only the two built-in ones are known without it.
std::optional<std::int32_t> built_in_priority(const Reader& spec) {
  const std::string_view name = spec.text({24, "priorityClassName"});
  if (name == "system-node-critical") return 2'000'001'000;
  if (name == "system-cluster-critical") return 2'000'000'000;
  return std::nullopt;
}

}  // namespace

Workload read_workload(ApiObject object, WorkloadKind kind) {
  const Reader own_spec = object.body.child(kSpec);
  const int replicas = wanted_pods(object, own_spec, kind);
  Workload workload{.ref = std::move(object.ref), .kind = kind, .replicas = replicas};
  if (replicas == 0 && kind != WorkloadKind::kDaemonSet) return workload;

  const Reader pod = own_spec.child(template_field(kind));
  const Reader metadata = pod.child(kMetadata);
  const Reader spec = pod.child(kSpec);
  const PodSource source{.metadata = metadata, .spec = spec, .is_template = true};

  NodeRules rules = read_node_rules(spec);
  add_implied_tolerations(rules, spec, kind);
  confine_to_named_node(rules, spec);
  PodShape shape = read_shape(source, workload.ref.ns, std::move(rules));
  PodTraits traits = read_traits(source, kind, Symbol(workload.ref.name));
  if (!traits.priority) traits.priority = built_in_priority(spec);

  if (object.body.has_fault()) {
    traits.is_unreadable = true;
    shape.unevaluable = Symbol(kUnreadableField);
  }
  workload.shape = Shape(std::move(shape));
  workload.traits = Interned(std::move(traits));
  return workload;
}

}  // namespace bellows
