#pragma once

#include <string>
#include <string_view>

#include "net/http_client.h"

namespace bellows {

struct GrpcTarget {
  std::string address;  // HOST:PORT.

  // Paths of PEM files. With an authority it is TLS, and with a certificate too it is mutual.
  std::string authority_file;
  std::string cert_file;
  std::string key_file;

  Duration timeout = 5s;
};

// The code of an Error when the server lacks the method.
inline constexpr std::string_view kUnimplemented = "Unimplemented";

// The message of a unary call's answer, or its status as an error.
Result<std::string> read_grpc_message(const HttpResponse& response);

// Unary gRPC calls to one server. It must outlive its calls.
class GrpcChannel {
 public:
  enum class Access { kRead, kWrite };  // Only a write is held by the HttpClient's fence.

  // Fails on a bad address or file. Nothing is sent.
  static Result<GrpcChannel> open(HttpClient& http, GrpcTarget target);

  // One attempt at "package.Service/Method", with bare protobuf messages. An error's code is the
  // name of the gRPC status, if there was one. It is kUnavailable if the call may yet take effect.
  Task<Result<std::string>> call(std::string method, std::string message, Access access);

 private:
  GrpcChannel(HttpClient& http, GrpcTarget target, std::string url);
  Result<> read_files();

  HttpClient& http_;
  GrpcTarget target_;
  std::string url_;
  HttpRoute route_{.direct = true};
  Instant read_at_;
};

}  // namespace bellows
