#pragma once

#include <memory>

#include "base/result.h"
#include "cloud/common/options.h"
#include "cloud/provider.h"
#include "net/http_client.h"

namespace bellows::azure {

using Options = CloudOptions;

// Refuses a malformed spec or configuration by name. Nothing is sent before Provider::start.
Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, const Options& options);

}  // namespace bellows::azure
