#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "cloud/azure/azure.h"

namespace bellows::azure {

// URLs have no slash at the end.
struct Endpoints {
  std::string arm;
  std::string aks;        // ARM, unless calls about the managed cluster are sent elsewhere.
  std::string audience;   // What tokens are asked for.
  std::string authority;  // Entra ID or AD FS.
  std::string instance_metadata;
  std::string retail_prices;  // Empty unless they are to be read.
  bool is_stack = false;      // Azure Stack, with its older API versions.
};

struct Identity {
  enum class Kind { kWorkload, kManaged, kSecret, kCertificate };

  Kind kind = Kind::kSecret;
  std::string tenant;
  std::string client_id;
  std::string secret;
  std::string certificate_path;
  std::string certificate_password;
  std::string federated_token_path;
  std::string user_assigned;  // A managed identity's client ID or resource ID.

  // Where a host such as App Service hands out managed identities' tokens, and its proof.
  std::string endpoint;
  std::string endpoint_header;
};

struct Config {
  Endpoints endpoints;
  Identity identity;
  std::string subscription;  // Empty if the instance metadata is to tell.
  std::string resource_group;
  std::string cluster_name;
  std::string cluster_resource_group;
  std::string user_agent = "bellows";

  // How often the scale sets are listed. Every other periodic read is a multiple of it.
  Duration refresh = 1min;
  // How old a quiet group's instances may get. Unset, they are read as the budget at rest allows.
  std::optional<Duration> instance_ttl;

  bool force_delete = false;
  bool reads_skus = true;
  bool predicts_labels = true;
};

// Later wins: the defaults, the file, the variables. Errors name the key or the variable.
Result<Config> load_config(const std::string& path, const Environment& environment);

}  // namespace bellows::azure
