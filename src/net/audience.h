#pragma once

#include <initializer_list>
#include <string>

#include "base/result.h"
#include "net/encoding.h"

// Where a credential may go. HttpClient follows no redirect and sends no Authorization header in
// clear, so what is left to a client is to check each URL that a reply gave it.
namespace bellows {

// As origin_of, but a user name, which can make a URL seem to name another host, is an error.
Result<Origin> credential_origin(const std::string& url);

// Whether what is sent there travels over TLS, or never leaves this machine.
bool is_confidential(const std::string& url);

// The same, or without a proxy to the credential agent of ECS or of EKS Pod Identity. Each runs on
// this machine, at a fixed address that is not routed, and has no TLS.
bool may_carry_credential(const std::string& url, bool is_direct);

// Fails unless the URL has the scheme, host and port of one of the configured endpoints.
Result<> check_audience(const std::string& url, std::initializer_list<std::string> endpoints);

}  // namespace bellows
