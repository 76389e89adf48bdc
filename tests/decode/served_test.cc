#include <random>

#include <gtest/gtest.h>

#include "kube/client.h"
#include "kube/decode/decode.h"
#include "kube/decode/kinds.h"
#include "playground/cluster/control_plane.h"

// Objects as a real API server stores and serves them.
namespace bellows {
namespace {

using namespace playground;

// Sets every field that is read of a pod's spec to something other than its default.
constexpr std::string_view kTemplate = R"(
metadata:
  labels: {app: rich, revision: "7", tenant: t}
  annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
spec:
  hostNetwork: true
  schedulerName: another
  priorityClassName: system-node-critical
  terminationGracePeriodSeconds: 7
  nodeSelector: {disk: ssd}
  resources: {limits: {cpu: 8, memory: 4Gi}}
  tolerations: [{key: a, value: b, effect: NoSchedule}, {key: c, operator: Exists}]
  volumes: [{name: m, emptyDir: {medium: Memory}}, {name: h, hostPath: {path: /tmp}}]
  initContainers:
  - {name: init, image: x, resources: {limits: {cpu: 3}}, ports: [{containerPort: 1}]}
  - {name: side, image: x, restartPolicy: Always, ports: [{containerPort: 2, protocol: UDP}]}
  containers:
  - name: main
    image: x
    ports: [{containerPort: 80, hostIP: 10.0.0.1}]
    resources: {requests: {cpu: 250m}, limits: {cpu: 1, nvidia.com/gpu: 2}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]
          matchFields: [{key: metadata.name, operator: NotIn, values: [that]}]
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, labelSelector: {}, namespaceSelector: {}, matchLabelKeys: [revision]}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: rack
        namespaces: [one, two]
        labelSelector: {matchExpressions: [{key: app, operator: Exists}]}
        mismatchLabelKeys: [tenant]
  topologySpreadConstraints:
  - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - topologyKey: zone
    maxSkew: 2
    minDomains: 3
    whenUnsatisfiable: DoNotSchedule
    nodeAffinityPolicy: Ignore
    nodeTaintsPolicy: Honor
    labelSelector: {matchLabels: {app: rich}}
    matchLabelKeys: [revision, absent]
)";

constexpr std::string_view kOthers = R"(
apiVersion: v1
kind: Node
metadata:
  name: node
  labels: {a: b}
  annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}
spec: {providerID: "x://y", unschedulable: true, taints: [{key: k, value: v, effect: NoExecute}]}
status:
  capacity: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}
  allocatable: {cpu: 3900m, pods: 110}
  conditions: [{type: Ready, status: "True"}, {type: Notice, status: "True", reason: r, message: m}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: budget}
spec: {maxUnavailable: 2, selector: {matchLabels: {app: rich}}}
status: {observedGeneration: 1, disruptionsAllowed: 2, currentHealthy: 2, desiredHealthy: 0, expectedPods: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: resized
  finalizers: [example.com/stay]
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: rs, controller: true, uid: 6ba7b810-9dad-11d1-80b4-00c04fd430c8}
spec:
  nodeName: node
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
  containers: [{name: a, image: x, resources: {requests: {cpu: 4, memory: 1}}}]
status:
  conditions: [{type: PodResizePending, status: "True", reason: Infeasible}]
  containerStatuses:
  - {name: a, image: x, imageID: x, ready: true, restartCount: 0, allocatedResources: {cpu: 2},
     resources: {requests: {cpu: 1, memory: 7}}}
---
apiVersion: v1
kind: Pod
metadata: {name: waiting}
spec: {containers: [{name: a, image: x}]}
status:
  nominatedNodeName: node
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]
)";

class Served : public testing::Test {
 protected:
  static ControlPlane& plane() {
    static ControlPlane instance({.scheduler = false, .controllers = {}});
    return instance;
  }

  Served() { plane().clear(); }

  std::map<Uid, std::string> fetch(Kind kind, Wire wire) {
    const KindInfo& info = kind_info(kind);
    std::map<Uid, std::string> objects;
    const ApiResource resource{std::string(info.group), "v1", std::string(info.resource)};
    must(loop.run(client->list({.resource = resource, .wire = wire}, [&](const RawObject& raw) {
      EXPECT_EQ(raw.wire, wire);
      objects[raw.uid] = raw.bytes;
    })));
    return objects;
  }

  // Every object that the server has, once its two encodings are seen to agree.
  std::map<Uid, Change> decode_all() {
    std::map<Uid, Change> changes;
    for (const KindInfo& info : all_kinds()) {
      const std::map<Uid, std::string> json = fetch(info.kind, Wire::kJson);
      for (const auto& [uid, bytes] : fetch(info.kind, Wire::kProtobuf)) {
        const Decoded binary = decode(info.kind, Wire::kProtobuf, bytes);
        const Decoded text = decode(info.kind, Wire::kJson, json.at(uid));
        EXPECT_FALSE(binary.fault || text.fault) << json.at(uid);
        EXPECT_TRUE(binary.change == text.change) << json.at(uid);
        EXPECT_EQ(binary.resource_version, text.resource_version);
        EXPECT_EQ(decode_gone(info.kind, Wire::kProtobuf, bytes).uid, uid);
        if (binary.change) changes[uid] = *binary.change;
      }
    }
    return changes;
  }

  // Stores a workload and, as its controller would, a pod of its template.
  void add_with_pod(Json workload) {
    const std::string name = fmt::format("w{}", pairs.size());
    workload["metadata"] = {{"name", name}};
    Json pod = workload["spec"]["template"];
    pod.update({{"apiVersion", "v1"}, {"kind", "Pod"}});
    pod["metadata"].update({{"name", name}, {"namespace", "default"}});
    pod["spec"].erase("serviceAccountName");
    pairs.emplace_back(uid_of(api.apply(workload)), uid_of(api.apply(pod)));
  }

  void add_rich(const std::string& api_version, const std::string& kind, Json spec) {
    spec["template"] = parse_manifests(kTemplate).at(0);
    if (kind == "Job") spec["template"]["spec"]["restartPolicy"] = "Never";
    add_with_pod({{"apiVersion", api_version}, {"kind", kind}, {"spec", spec}});
  }

  void expect_templates_to_foretell_their_pods() {
    const std::map<Uid, Change> changes = decode_all();
    for (const auto& [workload_uid, pod_uid] : pairs) {
      const auto& workload = std::get<Workload>(changes.at(workload_uid));
      const auto& pod = std::get<Pod>(changes.at(pod_uid));
      PodShape foretold = *workload.shape;
      // The pod here lacks what the DaemonSet controller would add.
      if (workload.kind == WorkloadKind::kDaemonSet) foretold.node_rules = pod.shape->node_rules;
      EXPECT_EQ(foretold.requests, pod.shape->requests) << pod.ref.name;
      EXPECT_TRUE(foretold == *pod.shape) << pod.ref.name;
      EXPECT_EQ(workload.traits->priority.value_or(0), pod.traits->priority) << pod.ref.name;
    }
  }

  static Uid uid_of(const Json& object) {
    return must(Uid::parse(text_at(object, {"metadata", "uid"})));
  }

  Api& api = plane().api();
  EventLoop loop;
  HttpClient http{loop};
  std::unique_ptr<KubeClient> client =
      must(KubeClient::connect(http, {.kubeconfig = plane().kubeconfig()}));
  std::vector<std::pair<Uid, Uid>> pairs;
};

TEST_F(Served, TemplatesOfEveryKindForetellTheirPodsInBothEncodings) {
  const Json labels = {{"app", "rich"}};
  const Json selector = {{"matchLabels", labels}};
  add_rich("apps/v1", "ReplicaSet", {{"replicas", 2}, {"selector", selector}});
  add_rich("apps/v1", "StatefulSet", {{"replicas", 3}, {"selector", selector}});
  add_rich("apps/v1", "DaemonSet", {{"selector", selector}});
  add_rich("v1", "ReplicationController", {{"replicas", 4}, {"selector", labels}});
  add_rich(
      "batch/v1", "Job",
      {{"parallelism", 9}, {"completions", 5}, {"manualSelector", true}, {"selector", selector}});
  expect_templates_to_foretell_their_pods();

  const Shape shape = std::get<Pod>(decode_all().at(pairs[0].second)).shape;
  EXPECT_EQ(shape->requests, (Resources{3000, 4 * kGiB, 0, 1, {{Symbol("nvidia.com/gpu"), 2}}}));
  EXPECT_EQ(shape->host_ports, (std::vector<HostPort>{{{}, Symbol("UDP"), 2},
                                                      {Symbol("10.0.0.1"), Symbol("TCP"), 80}}));
  ASSERT_EQ(shape->spread.size(), 1);
  EXPECT_EQ(shape->spread[0].pods->selector,
            Selector::all_of({{"app", "rich"}, {"revision", "7"}}));
  EXPECT_TRUE(shape->anti_affinity.at(0).pods->selector.matches({{"app", ""}, {"tenant", "u"}}));
  EXPECT_FALSE(shape->anti_affinity.at(0).pods->selector.matches({{"app", ""}, {"tenant", "t"}}));
}

TEST_F(Served, NodesBudgetsAndPodStatusAgreeInBothEncodings) {
  std::vector<Uid> uids;
  for (const Json& object : parse_manifests(kOthers)) uids.push_back(uid_of(api.apply(object)));
  const std::string resized = "/api/v1/namespaces/default/pods/resized";
  api.remove(resized);
  const std::map<Uid, Change> changes = decode_all();
  api.patch(resized, {{"metadata", {{"finalizers", nullptr}}}});

  const auto& node = std::get<Node>(changes.at(uids[0]));
  EXPECT_TRUE(node.cordoned && node.scale_down_disabled);
  EXPECT_EQ(node.allocatable.cpu, 3900);
  EXPECT_EQ(std::get<Budget>(changes.at(uids[1])).disruptions_allowed, 2);
  const auto& pod = std::get<Pod>(changes.at(uids[2]));
  EXPECT_TRUE(pod.is_terminating() && pod.shape->terminating);
  EXPECT_EQ(pod.shape->requests, (Resources{2000, 7, 0, 1}));
  EXPECT_EQ(std::get<Pod>(changes.at(uids[3])).nominated_node, "node");
}

TEST_F(Served, RealApplicationsDecodeAlikeAndForetellTheirPods) {
  const Path folder = Path(BELLOWS_SOURCE_DIR) / "../shared/data/manifests";
  if (!exists(folder)) GTEST_SKIP() << "needs the manifests in ../shared/data/manifests";
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.path().extension() != ".yaml") continue;
    for (Json object : parse_manifests(read_text(file.path()))) {
      const std::string_view kind = text_at(object, {"kind"});
      if (kind == "Deployment") {
        object["kind"] = "ReplicaSet";
        for (const char* field : {"strategy", "revisionHistoryLimit", "progressDeadlineSeconds"})
          object["spec"].erase(field);
      } else if (kind != "DaemonSet") {
        continue;
      }
      add_with_pod(object);
    }
  }
  EXPECT_GT(pairs.size(), 15);
  expect_templates_to_foretell_their_pods();
}

TEST_F(Served, DamagedBytesNeverThrowAndNeverPassForAGoodPod) {
  add_rich("v1", "ReplicationController", {{"replicas", 1}});
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (const Wire wire : {Wire::kProtobuf, Wire::kJson}) {
    const std::string whole = fetch(Kind::kPod, wire).at(pairs[0].second);
    int faults = 0;
    for (int round = 0; round < 2000; ++round) {
      std::string bytes = whole;
      for (int i = 0; i < 4; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      if (round % 8 == 0) bytes.resize(random() % bytes.size());
      const Decoded decoded = decode(Kind::kPod, wire, bytes);
      if (!decoded.fault) continue;
      ++faults;
      if (decoded.change) EXPECT_TRUE(std::get<Pod>(*decoded.change).traits->is_unreadable);
    }
    EXPECT_GT(faults, 100);
  }
}

}  // namespace
}  // namespace bellows
