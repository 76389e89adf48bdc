#include "tests/fit/generator.h"

#include "tests/support/builders.h"

namespace bellows::test {
namespace {

const std::string kZone = kZoneLabel.str();
const std::string kHostname = kHostnameLabel.str();
constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";

}  // namespace

std::vector<Generated> generate_cluster(std::uint64_t seed, Size size) {
  return Generator(seed, size).cluster();
}

Json sandbox_class() {
  return Json::parse(R"({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass",
      "metadata": {"name": "sandbox"}, "handler": "sandbox",
      "overhead": {"podFixed": {"cpu": "500m", "memory": "1Gi"}}})");
}

std::vector<Generated> Generator::cluster() && {
  for (const char* ns : kNamespaces) {
    add(Kind::kNamespace, ns, "", {})["metadata"]["labels"]["team"] = dice_.word({"a", "b"});
  }
  for (int i = 0; i < size_.nodes; ++i) add_node(fmt::format("node-{}", i));
  add_storage();
  for (int i = 0; i < size_.running; ++i) add_pod(fmt::format("running-{}", i), true);
  for (int i = 0; i < size_.waiting; ++i) add_pod(fmt::format("waiting-{}", i), false);
  return std::move(objects_);
}

Json& Generator::add(Kind kind, const std::string& name, const std::string& ns, Json fields) {
  fields["apiVersion"] = kind_info(kind).api_version();
  fields["kind"] = kind_info(kind).name;
  fields["metadata"]["name"] = name;
  fields["metadata"]["uid"] =
      uid_of(fmt::format("{}/{}/{}", kind_info(kind).name, ns, name)).text();
  if (!ns.empty()) fields["metadata"]["namespace"] = ns;
  objects_.push_back({kind, std::move(fields)});
  return objects_.back().json;
}

void Generator::add_node(const std::string& name) {
  Json& node = add(Kind::kNode, name, "", {});
  Json& labels = node["metadata"]["labels"];
  const std::string where = zone();
  if (dice_.percent(96)) labels[kHostname] = name;
  if (dice_.percent(90)) labels[kZone] = where;
  if (dice_.percent(15)) labels[kBetaZoneLabel.str()] = dice_.percent(80) ? where : zone();
  if (dice_.percent(70)) labels[kRegionLabel.str()] = dice_.numbered("region-", 2);
  if (dice_.percent(70)) labels["topology.ebs.csi.aws.com/zone"] = where;
  if (dice_.percent(80)) labels["rack"] = dice_.word({"", "r1", "r2", "r3", "r4"});
  if (dice_.percent(70)) labels["tier"] = dice_.word({"1", "2", "03", "10", "top"});

  node["spec"]["unschedulable"] = dice_.percent(6);
  for (const char* key : {"dedicated", "spot"}) {
    if (!dice_.percent(12)) continue;
    node["spec"]["taints"].push_back(
        {{"key", key},
         {"value", dice_.word({"", "a", "b"})},
         {"effect", dice_.word({"NoSchedule", "NoExecute", "PreferNoSchedule"})}});
  }

  Json& room = node["status"]["allocatable"];
  room["cpu"] = dice_.word({"2", "3500m", "4", "8", "16"});
  room["memory"] = dice_.word({"4Gi", "8G", "16Gi", "32Gi"});
  room["pods"] = dice_.word({"3", "5", "110", "110", "110", "110"});
  if (dice_.percent(80)) room["ephemeral-storage"] = "20Gi";
  if (dice_.percent(40)) room["example.com/gpu"] = dice_.word({"1", "2", "4"});
  if (dice_.percent(40)) room["hugepages-2Mi"] = "8Mi";
  node["status"]["capacity"] = room;
  if (dice_.percent(85)) add_csi_node(name);
}

Json Generator::resources(bool running) {
  Json asked = Json::object();
  if (dice_.percent(85)) {
    asked["requests"]["cpu"] = dice_.word({"0", "250m", "500m", "500m", "1", running ? "1" : "2"});
  }
  asked["requests"]["memory"] = dice_.word({"0", "512Mi", "1Gi", "1G", running ? "1Gi" : "3Gi"});
  if (dice_.percent(5)) asked["requests"]["ephemeral-storage"] = "8Gi";
  if (dice_.percent(5)) asked["limits"]["example.com/gpu"] = dice_.word({"1", "2"});
  if (dice_.percent(3)) asked["limits"]["hugepages-2Mi"] = dice_.word({"4Mi", "6Mi"});
  if (asked.contains("limits")) asked["requests"].update(asked["limits"]);
  return asked;
}

Json Generator::container(const std::string& name, bool running) {
  Json made = {{"name", name}, {"image", "none"}, {"resources", resources(running)}};
  if (dice_.percent(running ? 25 : 15)) {
    // Containers of one pod may not clash, so each name keeps to ports of its own.
    const int port = name == "second" ? 81 : 80;
    made["ports"] =
        list_of({{"containerPort", port},
                 {"hostPort", dice_.percent(90) ? port : 0},
                 {"protocol", dice_.word({"TCP", "TCP", "TCP", "UDP"})},
                 {"hostIP", dice_.word({"", "0.0.0.0", "10.0.0.1", "10.0.0.2", "::"})}});
  }
  return made;
}

Json Generator::resize_status(const Json& spec) {
  Json status;
  for (const auto& [list, statuses] : {std::pair("containers", "containerStatuses"),
                                       std::pair("initContainers", "initContainerStatuses")}) {
    for (const Json& each : items_at(spec, {list})) {
      Json granted = {{"name", each["name"]}, {"image", "none"}, {"imageID", ""}};
      if (dice_.percent(85)) granted["resources"]["requests"]["cpu"] = dice_.word({"100m", "2"});
      if (dice_.percent(50)) granted["allocatedResources"]["memory"] = dice_.word({"1Mi", "3Gi"});
      status[statuses].push_back(granted);
    }
  }
  if (dice_.percent(60)) {
    status["conditions"] = list_of({{"type", "PodResizePending"},
                                    {"status", "True"},
                                    {"reason", dice_.word({"Infeasible", "Deferred"})}});
  }
  return status;
}

Json Generator::node_term() {
  Json term = Json::object();
  for (int left = dice_.percent(4) ? 0 : 1 + dice_.below(2); left > 0; --left) {
    const std::string in = dice_.word({"In", "NotIn"});
    const int kind = dice_.below(9);
    if (kind == 0) {
      term["matchFields"].push_back(requirement("metadata.name", in, {node_name()}));
    } else if (kind < 3) {
      term["matchExpressions"].push_back(
          requirement("tier", dice_.word({"Gt", "Lt"}), {dice_.word({"1", "3", "9", "top"})}));
    } else if (kind < 5) {
      term["matchExpressions"].push_back(
          requirement("rack", dice_.word({"Exists", "Exists", "DoesNotExist"})));
    } else {
      term["matchExpressions"].push_back(requirement(kZone, in, {zone(), zone()}));
    }
  }
  return term;
}

Json Generator::toleration() {
  Json made = {{"key", dice_.word({"", "dedicated", "spot", "node.kubernetes.io/unschedulable"})},
               {"effect", dice_.word({"", "", "NoSchedule", "NoExecute"})}};
  if (text_at(made, {"key"}).empty() || dice_.percent(50)) {
    made["operator"] = "Exists";
  } else {
    made["operator"] = dice_.word({"", "Equal"});
    made["value"] = dice_.word({"", "a", "b"});
  }
  return made;
}

Json Generator::pod_selector() {
  const auto app = [&] { return dice_.numbered("app-", 6); };
  const int kind = dice_.below(20);
  if (kind == 0) return nullptr;
  if (kind == 1) return Json::object();
  Json selector;
  if (kind < 15) selector["matchLabels"]["app"] = app();
  if (kind == 14) selector["matchExpressions"] = list_of(requirement("canary", "DoesNotExist"));
  if (kind == 15) selector["matchExpressions"] = list_of(requirement("canary", "Exists"));
  if (kind > 15) {
    selector["matchExpressions"] =
        list_of(requirement("app", kind == 16 ? "NotIn" : "In", {app(), app()}));
  }
  return selector;
}

Json Generator::affinity_term(bool running) {
  // A running pod that shuns a whole zone would leave the other filters little to decide.
  const bool wide = dice_.percent(running ? 15 : 60);
  Json term = {{"topologyKey", wide ? dice_.word({kZone.c_str(), "rack"}) : kHostname},
               {"labelSelector", pod_selector()}};
  if (dice_.percent(25))
    term["namespaces"] = {dice_.one_of(kNamespaces), dice_.one_of(kNamespaces)};
  if (dice_.percent(25)) {
    Json& selector = term["namespaceSelector"] = Json::object();
    if (dice_.percent(70)) {
      selector["matchExpressions"] =
          list_of(requirement("team", dice_.word({"In", "NotIn"}), {dice_.word({"a", "b"})}));
    }
  }
  if (!term["labelSelector"].is_null() && dice_.percent(20)) {
    term[dice_.word({"matchLabelKeys", "mismatchLabelKeys"})] = list_of("version");
  }
  return term;
}

Json Generator::spread(const std::string& key) {
  Json made = {{"topologyKey", key},
               {"maxSkew", dice_.percent(75) ? 1 : 2},
               {"whenUnsatisfiable", dice_.percent(90) ? "DoNotSchedule" : "ScheduleAnyway"},
               {"labelSelector", pod_selector()}};
  if (made["whenUnsatisfiable"] == "DoNotSchedule" && dice_.percent(25)) {
    made["minDomains"] = 2 + dice_.below(4);
  }
  if (dice_.percent(40)) made["nodeAffinityPolicy"] = dice_.word({"Honor", "Ignore"});
  if (dice_.percent(40)) made["nodeTaintsPolicy"] = dice_.word({"Honor", "Ignore"});
  if (!made["labelSelector"].is_null() && dice_.percent(20)) {
    made["matchLabelKeys"] = list_of("version");
  }
  return made;
}

void Generator::add_pod(const std::string& name, bool running) {
  Json pod;
  Json& labels = pod["metadata"]["labels"];
  labels["app"] = dice_.numbered("app-", running ? 5 : 6);  // One app has no pod yet.
  if (dice_.percent(80)) labels["version"] = dice_.word({"v1", "v2"});
  if (dice_.percent(20)) labels["canary"] = "";

  Json& spec = pod["spec"];
  spec["containers"].push_back(container("first", running));
  if (dice_.percent(15)) spec["containers"].push_back(container("second", running));
  for (int i = 0; i < 3 && dice_.percent(i == 0 ? 20 : 60); ++i) {
    spec["initContainers"].push_back(container(fmt::format("init-{}", i), running));
    if (dice_.percent(50)) spec["initContainers"].back()["restartPolicy"] = "Always";
  }
  if (dice_.percent(8)) {
    spec["runtimeClassName"] = "sandbox";
    spec["overhead"] = sandbox_class()["overhead"]["podFixed"];
  }
  // No less than the containers' sum, as the API server demands.
  if (!spec.contains("initContainers") && spec["containers"].size() == 1 && dice_.percent(8)) {
    const bool of_cpu = dice_.percent(50);
    spec["resources"]["requests"][of_cpu ? "cpu" : "memory"] = of_cpu ? "2500m" : "5Gi";
  }

  for (int i = 0; i < 2 && dice_.percent(35); ++i) spec["tolerations"].push_back(toleration());
  if (dice_.percent(8)) spec["nodeSelector"][kZone] = zone();
  if (dice_.percent(4)) spec["nodeSelector"]["rack"] = dice_.word({"", "r1"});
  for (int i = 0; i < 2 && dice_.percent(i == 0 ? 20 : 50); ++i) {
    spec["affinity"]["nodeAffinity"][kRequired]["nodeSelectorTerms"].push_back(node_term());
  }
  for (int i = 0; i < 2 && dice_.percent(i == 0 ? 15 : 30); ++i) {
    Json term = affinity_term(false);
    if (dice_.percent(40)) term["labelSelector"] = {{"matchLabels", {{"app", labels["app"]}}}};
    spec["affinity"]["podAffinity"][kRequired].push_back(term);
  }
  for (int i = 0; i < 2 && dice_.percent(18); ++i) {
    spec["affinity"]["podAntiAffinity"][kRequired].push_back(affinity_term(running));
  }
  for (const std::string& key : {kZone, kHostname, std::string("rack")}) {
    if (!dice_.percent(14)) continue;
    Json constraint = spread(key);
    if (dice_.percent(60))
      constraint["labelSelector"] = {{"matchLabels", {{"app", labels["app"]}}}};
    spec["topologySpreadConstraints"].push_back(constraint);
  }
  for (int i = 0; i < 3 && dice_.percent(i == 0 ? 45 : 35); ++i) {
    spec["volumes"].push_back(pod_volume(fmt::format("volume-{}", i), running));
  }

  if (running) {
    spec["nodeName"] = node_name();
    if (dice_.percent(20)) pod["status"] = resize_status(spec);
    if (dice_.percent(10)) pod["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z";
  }
  const std::string ns = dice_.percent(60) ? kNamespaces[0] : dice_.one_of(kNamespaces);
  add_own_claims(Json(add(Kind::kPod, name, ns, std::move(pod))));
}

}  // namespace bellows::test
