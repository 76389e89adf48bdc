#include "playground/aks/aks_nodes.h"

#include <absl/time/clock.h>
#include <spdlog/spdlog.h>

namespace bellows::playground {
namespace {

Json parse_taint(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::size_t colon = text.rfind(':');
  return {{"key", text.substr(0, equals)},
          {"value", text.substr(equals + 1, colon - equals - 1)},
          {"effect", text.substr(colon + 1)}};
}

}  // namespace

void AksNodes::booted(const arm::Machine& machine) {
  NodeSpec node{machine.node_name, machine.provider_id, machine.capacity, machine.allocatable,
                machine.labels};
  for (const std::string& taint : machine.taints) node.taints.push_back(parse_taint(taint));
  kubelets_.boot(std::move(node));
}

// One condition stands for every kind of scheduled event, and only its message tells them apart.
void AksNodes::notified(const arm::Machine& machine, const std::string& event) {
  const std::string due = absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT",
                                           absl::Now() + absl::Seconds(30), absl::UTCTimeZone());
  const Json condition = {
      {"type", "VMEventScheduled"},
      {"status", "True"},
      {"reason", "VMEventScheduled"},
      {"message", fmt::format("{} Scheduled: {}. DurationInSeconds: -1.", event, due)}};
  const Result<Json> reply = Api(kubeconfig_)
                                 .request("PATCH", "/api/v1/nodes/" + machine.node_name + "/status",
                                          {{"status", {{"conditions", Json::array({condition})}}}},
                                          "application/strategic-merge-patch+json");
  if (!reply) spdlog::warn("no notice on {}: {}", machine.node_name, reply.error().message);
}

}  // namespace bellows::playground
