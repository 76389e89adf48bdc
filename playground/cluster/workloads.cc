#include "playground/cluster/workloads.h"

namespace bellows::playground {

Json spread_over_zones(const std::string& app) {
  const Json constraint = {{"maxSkew", 1},
                           {"minDomains", 3},
                           {"topologyKey", "topology.kubernetes.io/zone"},
                           {"whenUnsatisfiable", "DoNotSchedule"},
                           {"labelSelector", {{"matchLabels", {{"app", app}}}}}};
  return {{"spec", {{"topologySpreadConstraints", Json::array({constraint})}}}};
}

Json one_to_a_node(const std::string& app) {
  Json pod;
  pod["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
      .push_back({{"topologyKey", "kubernetes.io/hostname"},
                  {"labelSelector", {{"matchLabels", {{"app", app}}}}}});
  return pod;
}

Json budget_for(const std::string& app, int max_unavailable) {
  return {{"apiVersion", "policy/v1"},
          {"kind", "PodDisruptionBudget"},
          {"metadata", {{"name", app}}},
          {"spec",
           {{"maxUnavailable", max_unavailable}, {"selector", {{"matchLabels", {{"app", app}}}}}}}};
}

void deploy(Api& api, const App& app) {
  const Json labels = {{"app", app.name}};
  const Json container = {
      {"name", "app"},
      {"image", "registry.k8s.io/pause:3.10"},
      {"resources", {{"requests", {{"cpu", app.cpu}, {"memory", app.memory}}}}}};
  Json pod = {{"metadata", {{"labels", labels}}},
              {"spec", {{"containers", Json::array({container})}}}};
  pod.merge_patch(app.pod);
  api.apply(
      {{"apiVersion", "apps/v1"},
       {"kind", "Deployment"},
       {"metadata", {{"name", app.name}}},
       {"spec",
        {{"replicas", app.replicas}, {"selector", {{"matchLabels", labels}}}, {"template", pod}}}});
}

void scale(Api& api, const std::string& app, int replicas) {
  api.patch("/apis/apps/v1/namespaces/default/deployments/" + app,
            {{"spec", {{"replicas", replicas}}}});
}

std::vector<Json> nodes(Api& api) { return api.list("/api/v1/nodes"); }

std::vector<Json> pods(Api& api, const std::string& app) {
  const std::string query = app.empty() ? "" : "?labelSelector=app%3D" + app;
  return api.list("/api/v1/namespaces/default/pods" + query);
}

std::string_view ready_status(const Json& node_or_pod) {
  for (const Json& condition : items_at(node_or_pod, {"status", "conditions"})) {
    if (text_at(condition, {"type"}) == "Ready") return text_at(condition, {"status"});
  }
  return "";
}

bool is_ready(const Json& node_or_pod) {
  return ready_status(node_or_pod) == "True" && !is_deleting(node_or_pod);
}

bool has_taint(const Json& node, std::string_view key) {
  return std::ranges::any_of(items_at(node, {"spec", "taints"}),
                             [&](const Json& taint) { return text_at(taint, {"key"}) == key; });
}

int ready_nodes(Api& api) { return static_cast<int>(std::ranges::count_if(nodes(api), is_ready)); }

int ready_pods(Api& api, const std::string& app) {
  return static_cast<int>(std::ranges::count_if(pods(api, app), is_ready));
}

int unschedulable_pods(Api& api) {
  int count = 0;
  for (const Json& pod : pods(api)) {
    for (const Json& condition : items_at(pod, {"status", "conditions"})) {
      count += text_at(condition, {"reason"}) == "Unschedulable" ? 1 : 0;
    }
  }
  return count;
}

std::vector<std::string> events(Api& api, const std::string& reason) {
  std::vector<std::string> messages;
  for (const Json& event : api.list("/api/v1/events?fieldSelector=reason%3D" + reason)) {
    messages.emplace_back(text_at(event, {"message"}));
  }
  return messages;
}

}  // namespace bellows::playground
