#pragma once

#include <string>

#include "cloud/common/renewed.h"
#include "net/audience.h"
#include "net/encoding.h"

namespace bellows {

using Token = Expiring<std::string>;

HttpRequest form_post(std::string url, const Query& form);

// What an OAuth 2 token endpoint has answered. A failure is never kForbidden, which callers take
// for a lasting limit of the role.
Result<Token> read_token(const HttpResponse& response, Instant now);

// Sends the request with a bearer token, and once more with a new one after a 401. Only a GET is
// otherwise repeated: the read that a write rests on would no longer be fresh.
Task<Result<HttpResponse>> send_as_bearer(Renewed<std::string>& token, HttpLane& lane,
                                          HttpRequest request);

}  // namespace bellows
