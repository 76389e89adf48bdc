#pragma once

#include <string>

#include "base/result.h"
#include "kube/json.h"
#include "net/http_client.h"

namespace bellows::azure {

// kQuota or kOutOfStock where Azure's code and message mean that, else `otherwise`.
Error classify(std::string code, std::string message, ErrorKind otherwise);

// From a document with an error in it, such as a failed operation.
Error error_in(const Json& document, ErrorKind otherwise);

Error error_of(const HttpResponse& refusal);

}  // namespace bellows::azure
