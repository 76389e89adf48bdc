#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "cloud/aws/profiles.h"

namespace bellows::aws {

struct Keys {
  std::string id;
  std::string secret;
  std::string session_token;
  Instant expires = kNever;

  bool operator==(const Keys&) const = default;
};

struct Role {
  std::string arn;
  std::string session_name;
  std::string external_id;
  std::string duration_seconds;
};

struct WebIdentity {
  std::string token_file;
  Role role;
};

struct CredentialProcess {
  std::string command_line;
};

struct ContainerEndpoint {
  std::string url;
  std::string token;
  std::string token_file;
};

struct InstanceMetadata {
  std::string url;
  bool allows_v1 = true;
};

// Where keys come from, and the roles that are then assumed, in order.
struct Identity {
  using Source =
      std::variant<Keys, WebIdentity, CredentialProcess, ContainerEndpoint, InstanceMetadata>;

  Source source;
  std::vector<Role> roles;
};

// The first that the settings offer, in the order of AWS's own tools. It sends nothing.
Result<Identity> choose_identity(const Profiles& profiles);

}  // namespace bellows::aws
