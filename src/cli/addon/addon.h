#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "cli/install/permissions.h"
#include "kube/json.h"

namespace bellows::cli {

enum class Engine { kDetect, kAcs, kAks };

struct AddonPool {
  std::string name;
  std::string scale_set;  // Empty if its poolName tag is to find it.
  int min = 0;
  int max = 0;
};

struct AddonContainer {
  std::string image;
  std::string cpu_requests;
  std::string cpu_limits;
  std::string memory_requests;
  std::string memory_limits;
};

struct AzureAccount {
  std::string subscription;
  std::string tenant;
  std::string resource_group;
  std::string cloud;
  std::string client_id;
  std::string client_secret;
};

// What is said outside the definition. What is not empty wins over it, but for the principal in
// the variables, which may be there for another program and so only fills a gap.
struct AddonInput {
  Engine engine = Engine::kDetect;
  AzureAccount account;
  AddonContainer container;
  std::string client_id_variable;
  std::string client_secret_variable;
};

struct Addon {
  AzureAccount account;
  bool uses_managed_identity = false;
  std::vector<AddonPool> pools;
  AddonContainer container;
  std::vector<std::string> arguments;
  std::vector<Permission> permissions;
  std::string mode;                // The addon manager's.
  std::string own_manifest;        // If the definition has one, it stands for all the rest.
  std::vector<std::string> notes;  // What the user may not expect.
};

// Reads a cluster definition of acs-engine or aks-engine. The error has a line for each mistake.
Result<Addon> read_addon(const Json& definition, const AddonInput& input);

// A stream of YAML documents.
std::string addon_manifests(const Addon& addon);

}  // namespace bellows::cli
