#include "playground/aks/aks_nodes.h"

#include <absl/time/clock.h>
#include <spdlog/spdlog.h>

namespace bellows::playground {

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
