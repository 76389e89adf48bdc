#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/result.h"
#include "cloud/provider.h"
#include "kube/json.h"
#include "net/http_client.h"

namespace bellows::externalgrpc {

// Group settings by name, each written as a tag would have it.
using SettingTexts = std::map<std::string, std::string>;

// Gets a Node of the scaled cluster by its name.
using NodeReader = std::function<Task<Result<Json>>(std::string name)>;

struct Options {
  std::string cloud_config;  // The path given to --cloud-config.
  SettingTexts defaults;     // From the flags.
  Duration refresh = 10s;
};

// Refuses a malformed configuration by name. Nothing is sent before Provider::start.
Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, NodeReader read_node,
                                                const Options& options);

}  // namespace bellows::externalgrpc
