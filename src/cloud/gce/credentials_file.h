#pragma once

#include <optional>
#include <string>

#include "kube/json.h"
#include "net/encoding.h"
#include "net/http_client.h"

namespace bellows::gce {

// How the file named by GOOGLE_APPLICATION_CREDENTIALS turns into an access token.
struct TokenRecipe {
  // For an external account: the token that another identity provider gave us.
  struct Subject {
    std::string file;
    HttpRequest request;  // If there is no file.
    std::string field;    // If the token is in a JSON object.
  };
  std::optional<Subject> subject;

  std::string url;
  Query form;  // All but the subject token.
  std::string authorization;

  // If set, the token is traded there for one of a service account.
  std::string impersonation_url;
  Json impersonation;
};

// Errors name the file and the key, and quote no secret.
Result<TokenRecipe> read_credentials(const std::string& path, Instant now);

}  // namespace bellows::gce
