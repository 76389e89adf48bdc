#include "playground/capi/definitions.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace bellows::playground {
namespace {

Json small_definition(const std::string& group, const std::string& kind,
                      const std::string& version) {
  const std::string plural = lower(kind) + "s";
  Json served = {{"name", version},
                 {"served", true},
                 {"storage", true},
                 {"subresources", {{"status", Json::object()}}},
                 {"schema",
                  {{"openAPIV3Schema",
                    {{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}}}}}};
  if (kind.starts_with("Machine") && kind != "Machine") {
    served["subresources"]["scale"] = {{"specReplicasPath", ".spec.replicas"},
                                       {"statusReplicasPath", ".status.replicas"}};
  }
  return {{"apiVersion", "apiextensions.k8s.io/v1"},
          {"kind", "CustomResourceDefinition"},
          {"metadata", {{"name", plural + "." + group}}},
          {"spec",
           {{"group", group},
            {"scope", "Namespaced"},
            {"names", {{"kind", kind}, {"plural", plural}}},
            {"versions", Json::array({served})}}}};
}

// No conversion webhook runs, so only one version can be served truthfully.
void keep_only(Json& definition, const std::string& version) {
  auto& versions = definition["spec"]["versions"].get_ref<Json::array_t&>();
  std::erase_if(versions, [&](const Json& served) { return served["name"] != version; });
  versions.at(0)["storage"] = true;
  versions.at(0).erase("deprecated");
}

std::string infrastructure_kind(const MachineGroup& group) {
  return group.kind == "MachinePool" ? "PlaygroundMachinePool" : "PlaygroundMachineTemplate";
}

Strings annotations_of(const MachineGroup& group) {
  Strings annotations = group.annotations;
  if (group.max > 0) {
    const std::string size = kCapi + "/cluster-api-autoscaler-node-group-";
    annotations.emplace(size + "min-size", std::to_string(group.min));
    annotations.emplace(size + "max-size", std::to_string(group.max));
  }
  const std::string capacity = "capacity.cluster-autoscaler.kubernetes.io/";
  if (group.capacity_annotations) {
    annotations.emplace(capacity + "cpu", group.cpu);
    annotations.emplace(capacity + "memory", group.memory);
  }
  std::vector<std::string> labels = {fmt::format("{}={}", kGroupLabel, group.name)};
  if (!group.zone.empty()) labels.push_back("topology.kubernetes.io/zone=" + group.zone);
  for (const auto& [key, value] : group.node.labels) labels.push_back(key + "=" + value);
  annotations.emplace(capacity + "labels", fmt::format("{}", fmt::join(labels, ",")));
  std::vector<std::string> taints;
  taints.reserve(group.node.taints.size());
  for (const Json& taint : group.node.taints) {
    taints.push_back(fmt::format("{}={}:{}", text_at(taint, {"key"}), text_at(taint, {"value"}),
                                 text_at(taint, {"effect"})));
  }
  if (!taints.empty()) {
    annotations.emplace(capacity + "taints", fmt::format("{}", fmt::join(taints, ",")));
  }
  return annotations;
}

Json child_of(const Json& owner, std::string_view kind, const std::string& name) {
  return {{"apiVersion", owner["apiVersion"]},
          {"kind", kind},
          {"metadata",
           {{"name", name},
            {"labels", owner["spec"]["template"]["metadata"]["labels"]},
            {"ownerReferences", Json::array({owner_reference(owner)})}}}};
}

}  // namespace

void install_definitions(Api& api, const ClusterApiOptions& options) {
  if (const std::optional<Json> installed = api.find("/apis/" + kCapi)) {
    const std::string_view served = text_at(*installed, {"preferredVersion", "version"});
    if (served != options.version) give_up("this control plane already serves {}", served);
    return;
  }
  for (const char* kind : {"PlaygroundMachineTemplate", "PlaygroundMachinePool"}) {
    api.apply(small_definition(kInfrastructure, kind, options.version));
  }
  const Path real = Path(BELLOWS_SOURCE_DIR) / "../shared/data/cluster-api";
  for (const char* kind :
       {"Cluster", "MachineDeployment", "MachineSet", "MachinePool", "Machine"}) {
    const Path file = real / fmt::format("{}_{}s.yaml", kCapi, lower(kind));
    if (options.prefer_real_crds && exists(file)) {
      Json definition = parse_manifests(read_text(file)).at(0);
      keep_only(definition, options.version);
      api.apply(definition);
    } else {
      api.apply(small_definition(kCapi, kind, options.version));
    }
  }
}

Json cluster_object(const std::string& version) {
  return {{"apiVersion", kCapi + "/" + version},
          {"kind", "Cluster"},
          {"metadata", {{"name", kClusterName}}},
          {"spec", {{"paused", false}}}};
}

Json infrastructure_object(const MachineGroup& group, const std::string& version) {
  Json status = {{"capacity", {{"cpu", group.cpu}, {"memory", group.memory}}},
                 {"nodeInfo", {{"architecture", "amd64"}, {"operatingSystem", "linux"}}}};
  if (group.kind == "MachinePool" && group.pool_machines) {
    status["infrastructureMachineKind"] = "PlaygroundMachine";
  }
  return {{"apiVersion", kInfrastructure + "/" + version},
          {"kind", infrastructure_kind(group)},
          {"metadata", {{"name", group.name}}},
          {"status", status}};
}

Json group_object(const MachineGroup& group, const std::string& version) {
  Json infrastructure = {{"kind", infrastructure_kind(group)}, {"name", group.name}};
  if (version == "v1beta1") {
    infrastructure["apiVersion"] = kInfrastructure + "/" + version;
  } else {
    infrastructure["apiGroup"] = kInfrastructure;
  }
  Json machine = {{"clusterName", kClusterName},
                  {"bootstrap", {{"dataSecretName", group.name}}},
                  {"infrastructureRef", infrastructure}};
  if (!group.zone.empty()) machine["failureDomain"] = group.zone;

  Strings selected = {{kCapi + "/cluster-name", kClusterName}, {kGroupLabel, group.name}};
  if (group.kind == "MachineDeployment") selected[kCapi + "/deployment-name"] = group.name;
  Json spec = {{"clusterName", kClusterName},
               {"replicas", group.replicas},
               {"template", {{"metadata", {{"labels", selected}}}, {"spec", machine}}}};
  if (group.kind != "MachinePool") spec["selector"]["matchLabels"] = selected;

  Strings labels = group.labels;
  labels.insert({{kCapi + "/cluster-name", kClusterName}, {kGroupLabel, group.name}});
  return {{"apiVersion", kCapi + "/" + version},
          {"kind", group.kind},
          {"metadata",
           {{"name", group.name}, {"labels", labels}, {"annotations", annotations_of(group)}}},
          {"spec", spec}};
}

std::string machine_set_name(const Json& deployment, int revision) {
  return fmt::format("{}-r{}", name_of(deployment), revision);
}

Json machine_set_object(const Json& deployment, int revision, int replicas) {
  const std::string name = machine_set_name(deployment, revision);
  Json set = child_of(deployment, "MachineSet", name);
  // As in Cluster API, a set inherits its deployment's annotations, the size bounds among them.
  Json& annotations = set["metadata"]["annotations"] = deployment["metadata"]["annotations"];
  annotations["machinedeployment.clusters.x-k8s.io/revision"] = std::to_string(revision);
  set["spec"] = {{"clusterName", kClusterName},
                 {"replicas", replicas},
                 {"selector", deployment["spec"]["selector"]},
                 {"template", deployment["spec"]["template"]}};
  set["spec"]["selector"]["matchLabels"]["machine-template-hash"] = name;
  set["spec"]["template"]["metadata"]["labels"]["machine-template-hash"] = name;
  return set;
}

Json machine_object(const Json& set_or_pool, const std::string& name) {
  Json machine = child_of(set_or_pool, "Machine", name);
  const char* label = set_or_pool["kind"] == "MachinePool" ? "/pool-name" : "/set-name";
  machine["metadata"]["labels"][kCapi + label] = name_of(set_or_pool);
  machine["metadata"]["finalizers"].push_back("machine." + kCapi);
  machine["spec"] = set_or_pool["spec"]["template"]["spec"];
  machine["spec"]["infrastructureRef"].update({{"kind", "PlaygroundMachine"}, {"name", name}});
  return machine;
}

NodeSpec node_of(const MachineGroup& group, const std::string& name) {
  NodeSpec node = group.node;
  node.name = name;
  node.provider_id = std::string(kProviderPrefix) + name;
  node.capacity["cpu"] = group.cpu;
  node.capacity["memory"] = group.memory;
  node.labels[kGroupLabel] = group.name;
  if (!group.zone.empty()) node.labels["topology.kubernetes.io/zone"] = group.zone;
  node.annotations[kCapi + "/cluster-name"] = kClusterName;
  node.annotations[kCapi + "/cluster-namespace"] = "default";
  if (group.kind != "MachinePool" || group.pool_machines) {
    node.annotations[kCapi + "/machine"] = name;
  }
  return node;
}

}  // namespace bellows::playground
