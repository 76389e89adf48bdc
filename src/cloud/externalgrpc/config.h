#pragma once

#include <string>

#include "net/grpc.h"

namespace bellows::externalgrpc {

// Upstream's YAML file, with the keys address, cert, key, cacert and grpc_timeout.
Result<GrpcTarget> load_config(const std::string& path);

}  // namespace bellows::externalgrpc
