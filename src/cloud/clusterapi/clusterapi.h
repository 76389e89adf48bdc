#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "cloud/provider.h"
#include "kube/client.h"

namespace bellows::clusterapi {

struct Options {
  std::vector<std::string> discovery;          // Each --node-group-auto-discovery.
  std::string cloud_config;                    // A kubeconfig for the management cluster.
  bool cloud_config_is_authoritative = false;  // Without one, the pod's own cluster manages.
  KubeClientOptions client;                    // For a management cluster of its own.

  // Empty for the default.
  std::string api_group;     // CAPI_GROUP.
  std::string api_version;   // CAPI_VERSION.
  std::string default_arch;  // CAPI_SCALE_ZERO_DEFAULT_ARCH.
};

// Refuses a malformed discovery spec by name. It reads no file and calls no server.
Result<> validate(const Options& options);

// `workload` is the cluster that is scaled. Fails on a bad spec or kubeconfig; nothing is sent
// before Provider::start.
Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, KubeClient& workload,
                                                const Options& options);

}  // namespace bellows::clusterapi
