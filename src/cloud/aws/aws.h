#pragma once

#include <memory>

#include "base/result.h"
#include "cloud/common/options.h"
#include "cloud/provider.h"
#include "net/http_client.h"

namespace bellows::aws {

struct Options : CloudOptions {
  Duration refresh = 1min;  // How often a quiet group is read.
};

// Refuses a malformed configuration by name, and specs if none is usable. Nothing is sent before
// Provider::start.
Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, const Options& options);

}  // namespace bellows::aws
