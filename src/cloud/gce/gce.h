#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "cloud/common/options.h"
#include "cloud/provider.h"
#include "net/http_client.h"

namespace bellows::gce {

struct Options : CloudOptions {
  Duration refresh = 10s;
  bool regional = false;
  std::string user_agent = "bellows";
};

// Refuses a malformed configuration by name, and specs if none is sound. Nothing is sent before
// Provider::start.
Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, const Options& options);

}  // namespace bellows::gce
