#include "kube/decode/common.h"
#include "kube/decode/objects.h"
#include "kube/decode/pod_spec.h"

namespace bellows {
namespace {

WorkloadKind kind_of(const Controller& owner) {
  using enum WorkloadKind;
  const auto is = [&](std::string_view group, std::string_view kind) {
    return owner.kind == kind && owner.api_version.starts_with(group);
  };
  if (is("apps/", "ReplicaSet")) return kReplicaSet;
  if (is("apps/", "DaemonSet")) return kDaemonSet;
  if (is("apps/", "StatefulSet")) return kStatefulSet;
  if (is("batch/", "Job")) return kJob;
  if (owner.api_version == "v1" && owner.kind == "ReplicationController") {
    return kReplicationController;
  }
  return kCustom;
}

Scheduling read_scheduling(const Reader& status) {
  using enum Scheduling;
  Scheduling verdict = kUnprocessed;
  status.each({2, "conditions"}, [&](const Reader& condition) {
    if (condition.text({1, "type"}) != "PodScheduled") return;
    const std::string_view reason = condition.text({5, "reason"});
    verdict = kOther;
    if (condition.text({2, "status"}) != "False") return;
    if (reason.empty()) verdict = kUnprocessed;
    if (reason == "Unschedulable") verdict = kUnschedulable;
    if (reason == "SchedulingGated") verdict = kGated;
  });
  return verdict;
}

}  // namespace

Change read_pod(ApiObject object) {
  const Reader status = object.body.child(kStatus);
  const std::string_view phase = status.text({1, "phase"});
  if (phase == "Succeeded" || phase == "Failed") return Gone{Kind::kPod, object.ref.uid};

  const Reader spec = object.body.child(kSpec);
  Pod pod{.ref = std::move(object.ref),
          .node = NodeName(spec.text(kNodeName)),
          .created = object.metadata.time(kCreationTimestamp).value_or(Instant()),
          .deletion = object.metadata.time(kDeletionTimestamp).value_or(kNever)};
  const bool is_bound = !pod.node.empty();
  if (!is_bound) {
    pod.nominated_node = NodeName(status.text({11, "nominatedNodeName"}));
    pod.scheduling = read_scheduling(status);
  }

  const PodSource source{object.metadata, spec, is_bound ? &status : nullptr};
  const std::optional<Controller> owner = read_controller(object.metadata);
  PodTraits traits = owner ? read_traits(source, kind_of(*owner), Symbol(owner->name))
                           : read_traits(source, WorkloadKind::kNone, {});
  // Another API group's DaemonSet, such as OpenKruise's, also puts a pod on each node.
  if (owner && owner->kind == "DaemonSet") traits.is_daemon = true;

  // A daemon pod's affinity names its node. It never moves, so its replicas can share a shape.
  NodeRules rules = read_node_rules(spec);
  if (is_bound && traits.is_daemon) rules.affinity.reset();
  PodShape shape = read_shape(source, pod.ref.ns, std::move(rules));
  shape.terminating = pod.is_terminating();

  if (object.body.has_fault()) {
    traits.is_unreadable = true;
    shape.unevaluable = Symbol(kUnreadableField);
  }
  pod.shape = Shape(std::move(shape));
  pod.traits = Interned(std::move(traits));
  return pod;
}

}  // namespace bellows
