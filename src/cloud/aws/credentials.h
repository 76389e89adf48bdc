#pragma once

#include "cloud/aws/wire.h"
#include "cloud/common/renewed.h"

namespace bellows::aws {

// What an agent or a credential_process has answered. They name the session token differently.
Result<Keys> parse_keys(const Result<std::string>& text, std::string_view token_name);

// Gets keys for the configured identity, and renews them before they expire.
class Credentials {
 public:
  Credentials(HttpClient& http, Wire& wire, const Config& config);

  Task<Result<Keys>> keys() { return keys_.get(); }
  void refused(const Keys& keys) { keys_.reject(keys); }

 private:
  Task<Result<Expiring<Keys>>> renew();

  Task<Result<Keys>> fetch(Keys keys);
  Task<Result<Keys>> fetch(WebIdentity source);
  Task<Result<Keys>> fetch(CredentialProcess source);
  Task<Result<Keys>> fetch(ContainerEndpoint source);
  Task<Result<Keys>> fetch(InstanceMetadata source);

  Task<Result<Keys>> assume(Role role, Call call, std::optional<Keys> keys);
  Task<Result<std::string>> ask_agent(HttpRequest request);

  HttpClient& http_;
  Wire& wire_;
  const Config& config_;
  Renewed<Keys> keys_;
};

}  // namespace bellows::aws
