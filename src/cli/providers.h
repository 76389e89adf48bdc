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
};

// The value of --cloud-provider. Upstream's other providers are refused by name.
Value provider_name(std::string& field);

// Reads the provider's environment variables.
Result<ProviderFactory> provider_factory(const ProviderOptions& options,
                                         const KubeClientOptions& client);

// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace bellows::cli
