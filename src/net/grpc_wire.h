#pragma once

#include <string>
#include <string_view>

#include "net/http_client.h"

// How gRPC spells addresses, messages and statuses.
namespace bellows {

// The code of an Error when the server lacks the method.
inline constexpr std::string_view kUnimplemented = "Unimplemented";

// One of the two is set.
struct GrpcAddress {
  std::string host_and_port;
  std::string socket;  // As in HttpRoute.

  bool operator==(const GrpcAddress&) const = default;
};

// HOST:PORT, or a name with one of the schemes of gRPC's Go library: dns, passthrough, unix and
// unix-abstract.
Result<GrpcAddress> parse_grpc_address(std::string_view given);

std::string grpc_request_body(std::string_view message);

// The message of a unary call's answer. An error's code is the name of the gRPC status, if there
// was one.
Result<std::string> read_grpc_message(const HttpResponse& response);

}  // namespace bellows
