#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "cloud/provider.h"
#include "kube/json.h"
#include "net/http_client.h"

namespace bellows::externalgrpc {

// The settings that a plug-in may change for a group.
struct GroupOptions {
  double utilization_threshold = 0.5;
  double gpu_utilization_threshold = 0.5;
  Duration unneeded_time = 10min;
  Duration unready_time = 20min;
  Duration provision_time = 15min;
  bool ignore_daemon_utilization = false;
};

// Gets a Node of the scaled cluster by its name.
using NodeReader = std::function<Task<Result<Json>>(std::string name)>;

struct Options {
  std::string cloud_config;  // The path given to --cloud-config.
  GroupOptions defaults;     // From the flags.
  Duration refresh = 10s;
};

// Refuses a malformed configuration by name. Nothing is sent before Provider::start.
Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, NodeReader read_node,
                                                const Options& options);

}  // namespace bellows::externalgrpc
