#include "playground/demo/picture.h"

#include "base/quantity.h"
#include "base/text.h"
#include "playground/cluster/workloads.h"

namespace bellows::playground {
namespace {

std::int64_t milli_cores(const Json& resources) {
  return Quantity::parse(text_at(resources, {"cpu"})).value_or(Quantity()).milli();
}

std::string state_of(const Json& node) {
  if (has_taint(node, "ToBeDeletedByClusterAutoscaler")) return "draining";
  if (ready_status(node) == "Unknown") return "down";
  if (!is_ready(node)) return "starting";
  return has_taint(node, "DeletionCandidateOfClusterAutoscaler") ? "unneeded" : "ready";
}

std::string bar(std::int64_t part, std::int64_t whole) {
  constexpr int kWidth = 16;
  std::string cells;
  for (int cell = 0; cell < kWidth; ++cell) cells += cell * whole < part * kWidth ? "█" : "░";
  return cells;
}

}  // namespace

Result<Picture> Picture::take(Api& api) {
  const Result<Json> node_list = api.request("GET", "/api/v1/nodes");
  if (!node_list) return std::unexpected(node_list.error());
  const Result<Json> pod_list = api.request("GET", "/api/v1/pods");
  if (!pod_list) return std::unexpected(pod_list.error());

  Picture picture;
  for (const Json& node : items_at(*node_list, {"items"})) {
    picture.nodes[name_of(node)] = {
        .state = state_of(node),
        .zone = std::string(text_at(node, {"metadata", "labels", "topology.kubernetes.io/zone"})),
        .allocatable_milli = milli_cores(value_at(node, {"status", "allocatable"}))};
  }
  for (const Json& pod : items_at(*pod_list, {"items"})) {
    const std::string host(text_at(pod, {"spec", "nodeName"}));
    picture.waiting += host.empty() ? 1 : 0;
    const auto node = picture.nodes.find(host);
    if (node == picture.nodes.end()) continue;
    picture.running += is_ready(pod) ? 1 : 0;
    ++node->second.pods;
    for (const Json& container : items_at(pod, {"spec", "containers"})) {
      node->second.requested_milli += milli_cores(value_at(container, {"resources", "requests"}));
    }
  }
  return picture;
}

std::string Picture::summary() const {
  return fmt::format("{}, {} running, {} waiting", counted(std::ssize(nodes), "node"),
                     counted(running, "pod"), waiting);
}

std::vector<std::string> Picture::lines() const {
  std::size_t name_width = 0;
  for (const auto& [name, node] : nodes) name_width = std::max(name_width, name.size());
  std::string queue;
  for (int pod = 0; pod < std::min(waiting, 40); ++pod) queue += "•";

  std::vector<std::string> rows = {std::string(trim(summary() + " " + queue))};
  for (const auto& [name, node] : nodes) {
    rows.push_back(fmt::format(
        "{:{}}  {:8}  {} {:>4.1f} of {:.3g} cores  {:7}  {}", name, name_width, node.zone,
        bar(node.requested_milli, node.allocatable_milli),
        static_cast<double>(node.requested_milli) / 1000,
        static_cast<double>(node.allocatable_milli) / 1000, counted(node.pods, "pod"), node.state));
  }
  return rows;
}

}  // namespace bellows::playground
