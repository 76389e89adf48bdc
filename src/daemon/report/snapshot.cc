#include "daemon/report/snapshot.h"

#include <nlohmann/json.hpp>

#include "fit/fit.h"

namespace bellows {
namespace {

using Json = nlohmann::json;

std::string time_now() { return format_time(std::chrono::system_clock::now()); }

Json describe(const Labels& labels) {
  Json json = Json::object();
  for (const auto& [key, value] : labels) json[key.str()] = value.str();
  return json;
}

Json describe(const Resources& resources) {
  Json json = Json::object();
  for (const auto& [name, amount] : resources.non_zero()) {
    json[name.str()] = fmt::format("{}{}", amount, name == "cpu" ? "m" : "");
  }
  return json;
}

Json describe(const Node& node) {
  Json taints = Json::array();
  for (const Taint& taint : node.taints) {
    taints.push_back({{"key", taint.key.str()},
                      {"value", taint.value.str()},
                      {"effect", effect_name(taint.effect)}});
  }
  const Json ready{{"type", "Ready"}, {"status", node.ready ? "True" : "False"}};
  return {{"metadata", {{"name", node.name.str()}, {"labels", describe(node.labels)}}},
          {"spec",
           {{"providerID", node.provider_id.str()},
            {"unschedulable", node.cordoned},
            {"taints", std::move(taints)}}},
          {"status",
           {{"capacity", describe(node.capacity)},
            {"allocatable", describe(node.allocatable)},
            {"conditions", Json::array({ready})}}}};
}

// One container stands for all of a pod's requests.
Json describe(const PodShape& shape) {
  Json requests = describe(shape.requests);
  requests.erase("pods");
  const Json container{{"name", "all"}, {"resources", {{"requests", std::move(requests)}}}};
  return {{"metadata", {{"namespace", shape.ns.str()}, {"labels", describe(shape.labels)}}},
          {"spec",
           {{"containers", Json::array({container})},
            {"nodeSelector", describe(shape.node_rules->node_selector)}}}};
}

Json describe(const Pod& pod) {
  Json json = describe(*pod.shape);
  json["metadata"].update({{"name", pod.ref.name}, {"uid", pod.ref.uid.text()}});
  if (!pod.node.empty()) json["spec"]["nodeName"] = pod.node.str();
  return json;
}

}  // namespace

Json take_snapshot(const Autoscaler& autoscaler) {
  Json snapshot{{"StartTimestamp", time_now()},
                {"NodeList", Json::array()},
                {"TemplateNodes", Json::object()},
                {"UnscheduledPodsCanBeScheduled", Json::array()}};
  const Cluster& cluster = autoscaler.cluster();
  const Placement& placement = cluster.placement();
  for (const NodeId id : placement.node_ids()) {
    Json pods = Json::array();
    for (const Pod* pod : cluster.pods_on(id)) pods.push_back(describe(*pod));
    snapshot["NodeList"].push_back(
        {{"Node", describe(placement.node(id))}, {"Pods", std::move(pods)}});
  }
  for (const auto& [group, predicted] : autoscaler.predicted_nodes()) {
    Json pods = Json::array();
    for (const Shape& daemon : predicted.daemons) pods.push_back(describe(*daemon));
    snapshot["TemplateNodes"][group.str()] = {{"Node", describe(predicted.node)},
                                              {"Pods", std::move(pods)}};
  }
  Placement trial = placement;
  Fit fit(cluster, trial);
  for (const Pod* pod : cluster.unbound_pods()) {
    if (pod->scheduling != Scheduling::kUnschedulable) continue;
    const auto home = fit.find(pod->shape, [&](NodeId id) { return !trial.node(id).cordoned; });
    if (!home) continue;
    trial.add_pod(*home, pod->shape);
    snapshot["UnscheduledPodsCanBeScheduled"].push_back(describe(*pod));
  }
  snapshot["EndTimestamp"] = time_now();
  return snapshot;
}

}  // namespace bellows
