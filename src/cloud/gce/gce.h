#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "cloud/provider.h"
#include "net/http_client.h"

namespace bellows::gce {

using Environment = std::map<std::string, std::string>;

struct Options {
  std::string cloud_config;            // The path given to --cloud-config, if any.
  Environment environment;             // The process's variables; none is read from elsewhere.
  std::vector<std::string> nodes;      // Each --nodes.
  std::vector<std::string> discovery;  // Each --node-group-auto-discovery.
  bool regional = false;
  std::string user_agent = "bellows";
  Duration refresh = 10s;
};

// Refuses a malformed configuration by name, and specs if none is sound. Nothing is sent before
// Provider::start.
Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, const Options& options);

}  // namespace bellows::gce
