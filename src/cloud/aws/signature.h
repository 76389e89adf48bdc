#pragma once

#include "cloud/aws/config.h"

namespace bellows::aws {

// Signature Version 4, over the body and every header. The URL has a path and no query.
//
// libcurl has a signer too, but Debian 12's signs a header that it has been told not to send, and
// does not escape the path a second time.
void sign(HttpRequest& request, const Endpoint& endpoint, const Keys& keys, Instant now);

}  // namespace bellows::aws
