#pragma once

#include <string>
#include <vector>

#include "playground/cluster/api.h"

namespace bellows::playground {

// A Deployment in the default namespace, whose pods are labelled app=<name>.
struct App {
  std::string name;
  int replicas = 1;
  std::string cpu = "1";
  std::string memory = "1Gi";
  Json pod = Json::object();  // Merged into the pod template: {"spec": {"nodeSelector": ...}}.
};

// For App::pod.
Json spread_over_zones(const std::string& app);  // Evenly, over at least three.
Json one_to_a_node(const std::string& app);

Json budget_for(const std::string& app, int max_unavailable);  // A PodDisruptionBudget.

void deploy(Api& api, const App& app);
void scale(Api& api, const std::string& app, int replicas);

std::vector<Json> nodes(Api& api);
std::vector<Json> pods(Api& api, const std::string& app = "");  // Of the default namespace.
std::string_view ready_status(const Json& node_or_pod);  // "True", "False", "Unknown" or empty.
bool is_ready(const Json& node_or_pod);                  // And not being deleted.
bool has_taint(const Json& node, std::string_view key);
int ready_nodes(Api& api);
int ready_pods(Api& api, const std::string& app = "");
int unschedulable_pods(Api& api);  // As the scheduler has marked them.

// The messages of the events with this reason, in any namespace.
std::vector<std::string> events(Api& api, const std::string& reason);

}  // namespace bellows::playground
