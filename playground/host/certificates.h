#pragma once

#include <string>

namespace bellows::playground {

struct KeyPair {  // In PEM.
  std::string certificate;
  std::string key;
};

KeyPair make_authority();

// Good for a client, which Kubernetes knows as `user` in `group`, and for a server on loopback.
KeyPair issue_certificate(const KeyPair& authority, const std::string& user,
                          const std::string& group = "");

}  // namespace bellows::playground
