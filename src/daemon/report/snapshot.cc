#include "daemon/report/snapshot.h"

#include "fit/fit.h"
#include "kube/json.h"

namespace bellows {
namespace {

constexpr std::size_t kObjectsPerSlice = 100;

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

std::string Snapshot::next_slice() {
  switch (part_) {
    case Part::kStart:
      return start();
    case Part::kNodes:
      return describe_nodes();
    case Part::kWaitingPods:
      return describe_waiting_pods();
    case Part::kEnd:
      break;
  }
  return "";
}

std::string Snapshot::start() {
  Json templates = Json::object();
  for (const auto& [group, predicted] : autoscaler_.predicted_nodes()) {
    Json pods = Json::array();
    for (const Shape& daemon : predicted.daemons) pods.push_back(describe(*daemon));
    templates[group.str()] = {{"Node", describe(predicted.node)}, {"Pods", std::move(pods)}};
  }
  const Placement& placement = autoscaler_.cluster().placement();
  for (const NodeId id : placement.node_ids()) left_.push_back(placement.node(id).uid);
  std::ranges::reverse(left_);
  part_ = Part::kNodes;
  return fmt::format(R"({{"StartTimestamp":"{}","TemplateNodes":{},"NodeList":[)", time_now(),
                     to_text(templates));
}

std::string Snapshot::describe_nodes() {
  const Cluster& cluster = autoscaler_.cluster();
  std::string text = "\n";
  for (std::size_t objects = 0; objects < kObjectsPerSlice && !left_.empty(); left_.pop_back()) {
    const std::optional<NodeId> id = cluster.find_node(left_.back());
    if (!id) continue;
    Json pods = Json::array();
    for (const Pod* pod : cluster.pods_on(*id)) pods.push_back(describe(*pod));
    objects += 1 + pods.size();
    append(text, {{"Node", describe(cluster.placement().node(*id))}, {"Pods", std::move(pods)}});
  }
  if (!left_.empty()) return text;

  for (const Pod* pod : cluster.unbound_pods()) {
    if (pod->scheduling == Scheduling::kUnschedulable) left_.push_back(pod->ref.uid);
  }
  std::ranges::reverse(left_);
  trial_.emplace(cluster.placement());
  has_items_ = false;
  part_ = Part::kWaitingPods;
  return text + R"(],"UnscheduledPodsCanBeScheduled":[)";
}

std::string Snapshot::describe_waiting_pods() {
  const Cluster& cluster = autoscaler_.cluster();
  Fit fit(cluster, *trial_);
  std::string text = "\n";
  for (std::size_t pods = 0; pods < kObjectsPerSlice && !left_.empty(); ++pods, left_.pop_back()) {
    const Pod* pod = cluster.find_pod(left_.back());
    if (pod == nullptr || !pod->node.empty()) continue;
    const auto home = fit.find(pod->shape, [&](NodeId id) { return !trial_->node(id).cordoned; });
    if (!home) continue;
    trial_->add_pod(*home, pod->shape);
    append(text, describe(*pod));
  }
  if (!left_.empty()) return text;
  part_ = Part::kEnd;
  return text + fmt::format(R"(],"EndTimestamp":"{}"}})", time_now());
}

void Snapshot::append(std::string& list, const Json& item) {
  if (std::exchange(has_items_, true)) list += ',';
  list += to_text(item);
}

}  // namespace bellows
