#pragma once

#include "cloud/externalgrpc/externalgrpc.h"
#include "playground/host/scratch.h"

namespace bellows::contract {

// An externalgrpc provider for a cluster that has only this Node, if any.
inline Result<std::unique_ptr<Provider>> connect_plugin(HttpClient& http,
                                                        const playground::Path& config,
                                                        const Json& node = {}) {
  const auto read = [](Json only, std::string name) -> Task<Result<Json>> {
    if (text_at(only, {"metadata", "name"}) == name && !name.empty()) co_return only;
    co_return fail(ErrorKind::kNotFound, "no such Node");
  };
  const externalgrpc::SettingTexts defaults{{"scaledownutilizationthreshold", "0.5"},
                                            {"scaledowngpuutilizationthreshold", "0.5"},
                                            {"scaledownunneededtime", format_duration(10min)},
                                            {"scaledownunreadytime", format_duration(20min)},
                                            {"maxnodeprovisiontime", format_duration(15min)},
                                            {"ignoredaemonsetsutilization", "false"}};
  return externalgrpc::make_provider(http, std::bind_front(read, node),
                                     {.cloud_config = config, .defaults = defaults, .refresh = 1s});
}

}  // namespace bellows::contract
