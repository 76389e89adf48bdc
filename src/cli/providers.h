#pragma once

#include <string>
#include <vector>

#include "cli/flags/flag.h"
#include "daemon/daemon.h"

namespace bellows::cli {

struct ProviderOptions {
  std::string name;
  std::string cloud_config;
  bool cloud_config_is_authoritative = false;
  std::vector<std::string> nodes;
  std::vector<std::string> discovery;
  bool regional = false;
  std::string user_agent = "bellows";
  Duration scan_interval{};
  GroupSettings group_defaults;
};

// Upstream's default provider is gce. Here it takes a spec that only gce reads to choose it, so
// that a forgotten flag never sends a request to a metadata server.
std::string default_provider(const ProviderOptions& options);

// The value of --cloud-provider. Upstream's other providers are refused by name.
Value provider_name(std::string& field);

// Reads the provider's environment variables.
Result<ProviderFactory> provider_factory(const ProviderOptions& options,
                                         const KubeClientOptions& client);

// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace bellows::cli
