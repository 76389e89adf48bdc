#pragma once

#include <string>

#include "cloud/common/oauth.h"
#include "cloud/gce/config.h"
#include "cloud/gce/credentials_file.h"

namespace bellows::gce {

// Keeps one access token for Compute Engine. Files are read at each renewal, so they may rotate.
class Credentials {
 public:
  Credentials(EventLoop& loop, const Config& config);

  Renewed<std::string>& token() { return token_; }

  // One value of the metadata server's, such as "project/project-id".
  Task<Result<std::string>> metadata(std::string path);

 private:
  HttpRequest metadata_request(std::string_view path) const;

  Task<Result<Token>> fetch();
  Task<Result<Token>> from_metadata();
  Task<Result<Token>> from_token_url();
  Task<Result<Token>> from_file();
  Task<Result<std::string>> read_subject(TokenRecipe::Subject subject);
  Task<Result<Token>> ask(HttpRequest request);
  Task<Result<Token>> trade(Result<Token> own, std::string url, std::string body);
  Task<Result<std::string>> body_of(HttpRequest request);

  EventLoop& loop_;
  const Config& config_;
  HttpClient http_;  // Its own: a replica that may not write must still POST for a token.
  HttpLane lane_;
  TokenBucket token_url_budget_{1.0 / 20, 3};
  Renewed<std::string> token_;
};

}  // namespace bellows::gce
