#pragma once

#include <functional>
#include <map>

#include "playground/gce/resources.h"

namespace bellows::gcp {

inline constexpr const char* kSubjectToken = "a-token-of-another-provider";

// The metadata server, and Google's services for tokens.
class Identity {
 public:
  // Sets the call's method, and returns what would answer it. Null if nothing would.
  std::function<Reply()> route(Call& call);

  bool accepts(const Request& request, std::string_view scope) const;
  void revoke_tokens();

 private:
  Reply metadata(const Request& request);
  Reply oauth(const Request& request);
  Reply impersonate(const Request& request);
  std::string issue(std::string scope);
  Reply granted(std::string scope);

  std::map<std::string, std::string> scopes_;  // By token.
};

// Files for GOOGLE_APPLICATION_CREDENTIALS that the emulator at this URL accepts.
Json service_account_file(const std::string& url);
Json user_file(const std::string& url);
Json external_account_file(const std::string& url, const Json& credential_source);
std::string impersonation_url(const std::string& url);

}  // namespace bellows::gcp
