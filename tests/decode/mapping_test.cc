#include <gtest/gtest.h>

#include "kube/decode/decode.h"
#include "playground/cluster/api.h"

namespace bellows {
namespace {

Decoded decode_yaml(Kind kind, std::string_view yaml) {
  Json object = playground::parse_manifests(yaml).at(0);
  object["metadata"].update(
      {{"name", "it"}, {"namespace", "ns"}, {"uid", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"}});
  return decode(kind, Wire::kJson, to_text(object));
}

template <typename T>
T good(Kind kind, std::string_view yaml) {
  const Decoded decoded = decode_yaml(kind, yaml);
  EXPECT_FALSE(decoded.fault) << decoded.fault->message;
  return std::get<T>(decoded.change.value());
}

Pod pod(std::string_view yaml) { return good<Pod>(Kind::kPod, yaml); }

TEST(PodRequests, CountSidecarsAndTheLargestInitStepAndRoundOnce) {
  EXPECT_EQ(pod(R"(
spec:
  overhead: {cpu: 10m}
  initContainers:
  - resources: {requests: {cpu: 900m}}
  - {restartPolicy: Always, resources: {requests: {cpu: 200m, memory: 500m}}}
  - resources: {requests: {cpu: 800m}}
  containers:
  - resources: {requests: {cpu: 100m, memory: 1500m}, limits: {cpu: 9, a.io/b: 1}}
)")
                .shape->requests,
            (Resources{.cpu = 1010, .memory = 2, .pods = 1}));
}

TEST(PodRequests, AtPodLevelReplaceOnlyWhatTheyName) {
  EXPECT_EQ(pod(R"(
spec:
  resources: {requests: {cpu: 2}}
  overhead: {cpu: 1}
  containers: [{resources: {requests: {cpu: 1, memory: 5}}}]
)")
                .shape->requests,
            (Resources{.cpu = 3000, .memory = 5, .pods = 1}));
}

TEST(PodRequests, TakeTheLargerSideOfAResizeUnlessItIsInfeasible) {
  const auto requests = [](std::string_view node, std::string_view reason) {
    return pod(fmt::format(R"(
spec:
  nodeName: "{}"
  containers: [{{name: a, resources: {{requests: {{cpu: 4, memory: 1}}}}}}]
status:
  conditions: [{{type: PodResizePending, reason: {}}}]
  containerStatuses:
  - {{name: a, allocatedResources: {{cpu: 2}}, resources: {{requests: {{cpu: 1, memory: 7}}}}}}
)",
                           node, reason))
        .shape->requests;
  };
  EXPECT_EQ(requests("n", "Deferred"), (Resources{4000, 7, 0, 1}));
  EXPECT_EQ(requests("n", "Infeasible"), (Resources{2000, 7, 0, 1}));
  EXPECT_EQ(requests("", "Infeasible"), (Resources{4000, 1, 0, 1}));
}

TEST(PodTraits, FollowTheAnnotationsAndTheOwner) {
  EXPECT_EQ(*pod(R"(
metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: on-completion
    cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: a, b
    cluster-autoscaler.kubernetes.io/enable-ds-eviction: "no"
    cluster-autoscaler.kubernetes.io/pod-scale-up-delay: 1m
    kubernetes.io/config.mirror: ""
  ownerReferences:
  - {apiVersion: batch/v1, kind: Job, name: bystander}
  - {apiVersion: apps.kruise.io/v1alpha1, kind: DaemonSet, name: agent, controller: true}
spec:
  priority: -5
  terminationGracePeriodSeconds: 0
  volumes: [{name: a, emptyDir: {}}, {name: b, hostPath: {}}, {name: c, emptyDir: {medium: Memory}}]
)")
                 .traits,
            (PodTraits{.owner_kind = WorkloadKind::kCustom,
                       .owner = Symbol("agent"),
                       .scheduler = Symbol("default-scheduler"),
                       .priority = -5,
                       .grace = 0s,
                       .scale_up_delay = 1min,
                       .safe_to_evict = SafeToEvict::kOnCompletion,
                       .evict_daemon = false,
                       .is_daemon = true,
                       .is_mirror = true}));
  EXPECT_TRUE(pod("spec: {volumes: [{name: a, emptyDir: {}}]}").traits->has_local_storage);
}

TEST(Pods, ShowTheSchedulersVerdictAndGoWhenFinished) {
  const auto verdict = [](std::string_view reason) {
    return pod(fmt::format(
                   R"(status: {{conditions: [{{type: PodScheduled, status: "False", reason: "{}"}}]}})",
                   reason))
        .scheduling;
  };
  EXPECT_EQ(verdict("Unschedulable"), Scheduling::kUnschedulable);
  EXPECT_EQ(verdict("SchedulingGated"), Scheduling::kGated);
  EXPECT_EQ(verdict("SchedulerError"), Scheduling::kOther);
  EXPECT_EQ(verdict(""), Scheduling::kUnprocessed);
  EXPECT_EQ(good<Gone>(Kind::kPod, "status: {phase: Failed}").kind, Kind::kPod);
  EXPECT_FALSE(pod("spec: {resourceClaims: [{name: gpu}]}").shape->unevaluable.empty());
}

TEST(Pods, OfADaemonSetShareAShapeOnceBound) {
  const auto shape_on = [](std::string_view node) {
    return pod(fmt::format(R"(
metadata: {{ownerReferences: [{{apiVersion: apps/v1, kind: DaemonSet, name: d, controller: true}}]}}
spec:
  nodeName: {0}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{{matchFields: [{{key: metadata.name, operator: In, values: [{0}]}}]}}]
)",
                           node))
        .shape;
  };
  EXPECT_EQ(shape_on("a"), shape_on("b"));
}

TEST(Jobs, WantOnlyThePodsThatTheyWouldRun) {
  const std::map<std::string, int> cases = {
      {"spec: {}", 1},
      {"spec: {parallelism: 5, completions: 3}", 3},
      {"spec: {parallelism: 5, suspend: true}", 0},
      {"{spec: {parallelism: 5}, status: {succeeded: 1, active: 2}}", 2},
      {"{spec: {parallelism: 5, completions: 9}, status: {succeeded: 6, "
       "uncountedTerminatedPods: {succeeded: [x]}}}",
       2},
      {R"({spec: {parallelism: 5}, status: {conditions: [{type: Failed, status: "True"}]}})", 0}};
  for (const auto& [yaml, wanted] : cases) {
    const auto job = good<Workload>(Kind::kJob, yaml);
    EXPECT_EQ(job.replicas, wanted) << yaml;
    EXPECT_EQ(job.shape.empty(), wanted == 0) << yaml;
  }
}

TEST(DaemonSets, TolerateWhatTheirControllerAdds) {
  const auto tolerates = [](std::string_view spec, std::string_view key) {
    const auto set =
        good<Workload>(Kind::kDaemonSet, fmt::format("spec: {{template: {{spec: {}}}}}", spec));
    return std::ranges::any_of(set.shape->node_rules->tolerations, [&](const Toleration& each) {
      return each.tolerates({Symbol(key)});
    });
  };
  EXPECT_TRUE(tolerates("{}", "node.kubernetes.io/unschedulable"));
  EXPECT_FALSE(tolerates("{}", "node.kubernetes.io/network-unavailable"));
  EXPECT_TRUE(tolerates("{hostNetwork: true}", "node.kubernetes.io/network-unavailable"));
}

TEST(Nodes, IgnoreHeartbeatsAndAreReadyOnlyWhenUnimpaired) {
  const auto node = [](std::string_view beat, std::string_view other) {
    return good<Node>(Kind::kNode, fmt::format(R"(
status:
  conditions:
  - {{type: Ready, status: "True", lastHeartbeatTime: "2026-01-01T00:00:{}Z"}}
  - {{type: {}, status: "True"}}
)",
                                               beat, other));
  };
  EXPECT_EQ(node("00", "VMEventScheduled"), node("10", "VMEventScheduled"));
  EXPECT_EQ(node("00", "VMEventScheduled").conditions.size(), 1);
  EXPECT_TRUE(node("00", "MemoryPressure").ready);
  EXPECT_FALSE(node("00", "DiskPressure").ready);
}

TEST(Budgets, AllowNothingWhileTheirStatusLags) {
  const auto allowed = [](int observed) {
    return good<Budget>(Kind::kBudget,
                        fmt::format("{{metadata: {{generation: 2}}, status: {{observedGeneration: "
                                    "{}, disruptionsAllowed: 3}}}}",
                                    observed))
        .disruptions_allowed;
  };
  EXPECT_EQ(allowed(2), 3);
  EXPECT_EQ(allowed(1), 0);
}

TEST(BadFields, AreNamedAndErrOnTheSafeSide) {
  const Decoded decoded = decode_yaml(
      Kind::kPod, "spec: {nodeName: here, containers: [{resources: {requests: {cpu: much}}}]}");
  EXPECT_TRUE(decoded.fault.value().message.starts_with("Pod ns/it: requests: \"much\""));
  EXPECT_EQ(std::get<Pod>(*decoded.change).node, "here");
  EXPECT_TRUE(std::get<Pod>(*decoded.change).traits->is_unreadable);

  EXPECT_TRUE(std::get<Node>(*decode_yaml(Kind::kNode, "spec: {taints: 3}").change).is_unreadable);

  const auto budget = std::get<Budget>(
      *decode_yaml(Kind::kBudget, "{spec: {selector: []}, status: {disruptionsAllowed: 3}}")
           .change);
  EXPECT_TRUE(budget.selector.matches({{"any", "pod"}}));
  EXPECT_EQ(budget.disruptions_allowed, 0);

  for (const char* text : {"", "[]", "{", R"({"metadata": {"uid": 3}})"}) {
    const Decoded nothing = decode(Kind::kPod, Wire::kJson, text);
    EXPECT_TRUE(nothing.fault && !nothing.change) << text;
  }
}

TEST(Pods, NameTheFeaturesThatTheirNodeMustDeclare) {
  const std::string_view restart = "RestartAllContainersOnContainerExits";
  for (const auto& [spec, feature] : std::map<std::string_view, std::string_view>{
           {"containers: [{restartPolicyRules: [{action: RestartAllContainers}]}]", restart},
           {"initContainers: [{restartPolicyRules: [{action: RestartAllContainers}]}]", restart},
           {"containers: [{restartPolicyRules: [{action: Restart}]}]", ""},
           {"hostNetwork: true, hostUsers: false", "UserNamespacesHostNetworkSupport"},
           {"hostNetwork: true", ""},
           {"hostUsers: false", ""}}) {
    const Shape shape = pod(fmt::format("spec: {{{}}}", spec)).shape;
    EXPECT_EQ(fmt::format("{}", fmt::join(shape->features, ",")), feature) << spec;
  }
  EXPECT_EQ(good<Node>(Kind::kNode, "status: {declaredFeatures: [A]}").features,
            std::vector{Symbol("A")});
}

TEST(Pods, NameWhatCannotBeEvaluated) {
  for (const auto& [spec, cause] : std::map<std::string_view, std::string_view>{
           {"resourceClaims: [{name: gpu}]", "device claims"},
           {"containers: [{resources: {requests: {deviceclass.resource.kubernetes.io/gpu: 1}}}]",
            "device claims"},
           {"hostNetwork: true", ""}}) {
    EXPECT_EQ(pod(fmt::format("spec: {{{}}}", spec)).shape->unevaluable.str(), cause) << spec;
  }
  EXPECT_EQ(
      good<CsiDriver>(Kind::kCsiDriver, "spec: {preventPodSchedulingIfMissing: true}").unevaluable,
      "preventPodSchedulingIfMissing");
  EXPECT_EQ(
      good<CsiDriver>(Kind::kCsiDriver, "spec: {preventPodSchedulingIfMissing: false}").unevaluable,
      "");
}

TEST(BadStorage, NeverGivesAPodAPlace) {
  const auto bad = [](Kind kind, std::string_view yaml) {
    const Decoded decoded = decode_yaml(kind, yaml);
    EXPECT_TRUE(decoded.fault && decoded.fault->message.contains("ns/it")) << yaml;
    return decoded.change.value();
  };
  for (const auto& [kind, yaml] : std::vector<std::pair<Kind, std::string_view>>{
           {Kind::kVolumeClaim, "spec: {resources: {requests: {storage: lots}}}"},
           {Kind::kVolumeClaim, "spec: {accessModes: ReadWriteOncePod}"},
           {Kind::kVolumeClaim, "metadata: {annotations: [a]}"},
           {Kind::kVolume, "spec: {nodeAffinity: {required: {nodeSelectorTerms: 3}}}"},
           {Kind::kVolume, "spec: {awsElasticBlockStore: {volumeID: []}}"},
           {Kind::kVolume, "spec: {claimRef: mine}"},
           {Kind::kStorageClass, "allowedTopologies: [{matchLabelExpressions: [7]}]"},
           {Kind::kStorageCapacity, "{maximumVolumeSize: big, capacity: 1Ti}"}}) {
    EXPECT_TRUE(std::holds_alternative<Gone>(bad(kind, yaml))) << yaml;
  }
  EXPECT_EQ(std::get<CsiNode>(
                bad(Kind::kCsiNode, "spec: {drivers: [{name: d, allocatable: {count: few}}]}"))
                .attach_limits,
            (std::map<Symbol, int>{{Symbol("d"), 0}}));
  EXPECT_FALSE(std::get<CsiDriver>(bad(Kind::kCsiDriver, "spec: {storageCapacity: []}"))
                   .unevaluable.empty());
  EXPECT_EQ(
      std::get<VolumeAttachment>(bad(Kind::kVolumeAttachment, "spec: {nodeName: here, source: 3}"))
          .node,
      "here");
  EXPECT_TRUE(std::get<Pod>(bad(Kind::kPod, "spec: {volumes: [{persistentVolumeClaim: data}]}"))
                  .traits->is_unreadable);
}

}  // namespace
}  // namespace bellows
