#include "bench/outside/objects.h"

#include <absl/strings/str_replace.h>

#include "playground/capi/definitions.h"
#include "playground/cluster/workloads.h"

namespace bellows::bench {
namespace {

using namespace playground;

const std::string& an_hour_ago() {
  static const std::string time = format_time(std::chrono::system_clock::now() - 1h);
  return time;
}

Json condition(std::string_view type, std::string_view status, std::string_view reason = "") {
  return {{"type", type},
          {"status", status},
          {"reason", reason},
          {"lastTransitionTime", an_hour_ago()}};
}

Json field_set(const Json& value) {
  Json set = Json::object();
  if (value.is_object()) {
    for (const auto& [key, member] : value.items()) set["f:" + key] = field_set(member);
  }
  for (const Json& item : items_at(value, {})) {
    for (const char* key : {"name", "type"}) {
      if (item.contains(key)) set["k:" + to_text({{key, item[key]}})] = field_set(item);
    }
  }
  return set;
}

Json with_managed_fields(Json object) {
  Json status = {{"status", object["status"]}};
  Json rest = {{"metadata", {{"labels", object["metadata"]["labels"]}}}, {"spec", object["spec"]}};
  for (const auto& [manager, part] :
       {std::pair("kube-controller-manager", &rest), std::pair("kubelet", &status)}) {
    object["metadata"]["managedFields"].push_back({{"manager", manager},
                                                   {"operation", "Update"},
                                                   {"apiVersion", "v1"},
                                                   {"time", an_hour_ago()},
                                                   {"fieldsType", "FieldsV1"},
                                                   {"fieldsV1", field_set(*part)}});
  }
  return object;
}

std::string image_of(std::string_view name) {
  return fmt::format("registry.example.com/{}@sha256:{:064}", name, 0);
}

Json pod_template(const Workload& workload) {
  static const Json common = parse_manifests(R"(
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      serviceAccountName: default
      priority: 0
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
      tolerations:
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute,
         tolerationSeconds: 300}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute,
         tolerationSeconds: 300}
      containers:
      - name: app
        args: [--config=/etc/app/config.yaml, --log-format=json]
        ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
        livenessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 10}
        readinessProbe: {httpGet: {path: /readyz, port: 8080}, periodSeconds: 5}
        volumeMounts:
        - {name: config, mountPath: /etc/app}
        - {name: kube-api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
      volumes:
      - {name: config, configMap: {name: app-config}}
      - name: kube-api-access
        projected:
          sources:
          - serviceAccountToken: {path: token, expirationSeconds: 3607}
          - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
  )")[0];
  Json pod = common;
  pod["metadata"]["labels"] = {{"app", workload.name}, {"pod-template-hash", "5d8f7c9b64"}};
  Json& container = pod["spec"]["containers"][0];
  container["image"] = image_of(workload.name);
  container["resources"]["requests"] = {{"cpu", fmt::format("{}m", workload.milli_cores)},
                                        {"memory", fmt::format("{}Mi", workload.memory_mib)}};
  for (int index = 0; index < 12; ++index) {
    container["env"].push_back(
        {{"name", fmt::format("SERVICE_{}_URL", index)},
         {"value", fmt::format("http://service-{}.{}.svc.cluster.local", index, workload.space)}});
  }
  if (workload.rule == Workload::Rule::kOneToANode) pod.merge_patch(one_to_a_node(workload.name));
  if (workload.rule == Workload::Rule::kZoneSpread) {
    pod.merge_patch(spread_over_zones(workload.name));
  }
  return pod;
}

Json running_status(const Json& pod) {
  Json status = {{"phase", "Running"},
                 {"hostIP", "10.0.0.4"},
                 {"podIP", "10.244.0.17"},
                 {"qosClass", "Burstable"},
                 {"startTime", an_hour_ago()}};
  for (const char* type :
       {"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"}) {
    status["conditions"].push_back(condition(type, "True"));
  }
  const Json& image = pod["spec"]["containers"][0]["image"];
  status["containerStatuses"].push_back({{"name", "app"},
                                         {"ready", true},
                                         {"started", true},
                                         {"image", image},
                                         {"imageID", image},
                                         {"containerID", fmt::format("containerd://{:064}", 0)},
                                         {"state", {{"running", {{"startedAt", an_hour_ago()}}}}}});
  return status;
}

}  // namespace

std::string next_uid() {
  static std::uint64_t count = 0;
  ++count;
  return Uid{count * 0x9e3779b97f4a7c15, count}.text();
}

Json as_stored(Json object, const std::string& space) {
  object["metadata"].update(
      {{"uid", next_uid()}, {"generation", 1}, {"creationTimestamp", an_hour_ago()}});
  if (!space.empty()) object["metadata"]["namespace"] = space;
  return object;
}

Json node_object(const MachineGroup& group, const std::string& name) {
  Json node = new_node_object(node_of(group, name), std::chrono::system_clock::now() - 1h);
  for (const char* type : {"MemoryPressure", "DiskPressure", "PIDPressure"}) {
    node["status"]["conditions"].push_back(condition(type, "False", "KubeletHasEnough"));
  }
  for (int image = 0; image < 25; ++image) {
    node["status"]["images"].push_back(
        {{"names", {image_of(fmt::format("image-{}", image))}}, {"sizeBytes", 80'000'000}});
  }
  return as_stored(with_managed_fields(std::move(node)), "");
}

Json replica_set_object(const Workload& workload, int replicas) {
  const Json pod = pod_template(workload);
  return as_stored({{"apiVersion", "apps/v1"},
                    {"kind", "ReplicaSet"},
                    {"metadata", {{"name", workload.name}}},
                    {"spec",
                     {{"replicas", replicas},
                      {"selector", {{"matchLabels", pod["metadata"]["labels"]}}},
                      {"template", pod}}},
                    {"status", {{"replicas", replicas}}}},
                   workload.space);
}

Json unschedulable_status() {
  return {{"phase", "Pending"},
          {"conditions", Json::array({condition("PodScheduled", "False", "Unschedulable")})}};
}

PodPress::PodPress(const Json& replica_set, State state) {
  Json pod = as_stored(replica_set["spec"]["template"], replica_set["metadata"]["namespace"]);
  pod.update({{"apiVersion", "v1"}, {"kind", "Pod"}, {"status", {{"phase", "Pending"}}}});
  pod["metadata"].update({{"name", "$NAME"},
                          {"uid", "$UID"},
                          {"generateName", name_of(replica_set) + "-"},
                          {"ownerReferences", Json::array({owner_reference(replica_set)})}});
  pod["spec"]["nodeName"] = "$NODE";
  if (state == State::kRunning) pod["status"] = running_status(pod);
  if (state == State::kUnschedulable) pod["status"] = unschedulable_status();
  text_ = to_text(with_managed_fields(std::move(pod)));
}

std::string PodPress::pod(std::string_view name, std::string_view node) const {
  return absl::StrReplaceAll(
      text_, {{"$NAME", std::string(name)}, {"$UID", next_uid()}, {"$NODE", std::string(node)}});
}

}  // namespace bellows::bench
