#pragma once

#include <string>

#include "net/grpc_wire.h"

namespace bellows {

struct GrpcTarget {
  std::string address;                    // See parse_grpc_address.
  std::string socket_name = "localhost";  // What a server on a Unix socket is called.

  // Paths of PEM files. With an authority it is TLS, and with a certificate too it is mutual.
  std::string authority_file;
  std::string cert_file;
  std::string key_file;

  Duration timeout = 5s;
};

// Unary gRPC calls to one server. It must outlive its calls.
class GrpcChannel {
 public:
  enum class Access { kRead, kWrite };  // A write is fenced, and never sent twice.

  // Fails on a bad address or file. Nothing is sent.
  static Result<GrpcChannel> open(HttpClient& http, GrpcTarget target);

  // One attempt at "package.Service/Method", with bare protobuf messages. An error's code is the
  // name of the gRPC status, if there was one. It is kUnavailable if the call may yet take effect.
  Task<Result<std::string>> call(std::string method, std::string message, Access access);

 private:
  GrpcChannel(HttpClient& http, GrpcTarget target, const GrpcAddress& address);
  Result<> read_files();

  HttpClient& http_;
  GrpcTarget target_;
  std::string url_;
  HttpRoute route_;
  Instant read_at_;
};

}  // namespace bellows
