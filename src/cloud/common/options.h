#pragma once

#include <map>
#include <string>
#include <vector>

namespace bellows {

using Environment = std::map<std::string, std::string>;

// What the providers of Azure, AWS and GCE are all given.
struct CloudOptions {
  std::string cloud_config;            // The path given to --cloud-config, if any.
  Environment environment;             // The process's variables; none is read from elsewhere.
  std::vector<std::string> nodes;      // Each --nodes.
  std::vector<std::string> discovery;  // Each --node-group-auto-discovery.
};

}  // namespace bellows
