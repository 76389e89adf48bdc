#include "net/grpc.h"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "net/file.h"

namespace bellows {
namespace {

constexpr Duration kRereadFiles = 1min;
constexpr std::int64_t kLongestTimeout = 99'999'999;  // The header takes eight digits.

Result<> read_pem(const std::string& path, std::string_view what, std::string& into) {
  if (path.empty()) return {};
  auto text = read_file(path);
  if (!text) return std::unexpected(text.error());
  if (!text->contains(fmt::format("{}-----", what))) {
    return invalid("{} holds no {} in PEM", path, lower(what));
  }
  into = *std::move(text);
  return {};
}

}  // namespace

GrpcChannel::GrpcChannel(HttpClient& http, GrpcTarget target, const GrpcAddress& address)
    : http_(http),
      target_(std::move(target)),
      url_(fmt::format("{}://{}", target_.authority_file.empty() ? "http" : "https",
                       address.socket.empty() ? address.host_and_port : target_.socket_name)),
      route_{.direct = true, .socket = address.socket} {}

Result<GrpcChannel> GrpcChannel::open(HttpClient& http, GrpcTarget target) {
  const Result<GrpcAddress> address = parse_grpc_address(target.address);
  if (!address) return std::unexpected(address.error());
  GrpcChannel channel(http, std::move(target), *address);
  if (const Result<> read = channel.read_files(); !read) return std::unexpected(read.error());
  return channel;
}

Result<> GrpcChannel::read_files() {
  read_at_ = http_.loop().now();
  HttpRoute route = route_;
  for (const Result<>& read : {read_pem(target_.authority_file, "CERTIFICATE", route.ca_pem),
                               read_pem(target_.cert_file, "CERTIFICATE", route.cert_pem),
                               read_pem(target_.key_file, "PRIVATE KEY", route.key_pem)}) {
    if (!read) return read;
  }
  route_ = std::move(route);
  return {};
}

Task<Result<std::string>> GrpcChannel::call(std::string method, std::string message,
                                            Access access) {
  if (http_.loop().now() >= read_at_ + kRereadFiles) {
    if (const Result<> read = read_files(); !read) {
      spdlog::warn("Keeping the certificates for {}: {}", target_.address, read.error().message);
    }
  }
  const std::int64_t milliseconds =
      std::clamp<std::int64_t>(target_.timeout / 1ms, 1, kLongestTimeout);
  const auto response =
      co_await http_.send({.method = "POST",
                           .url = fmt::format("{}/{}", url_, method),
                           .headers = {{"content-type", "application/grpc"},
                                       {"te", "trailers"},
                                       {"grpc-accept-encoding", "gzip"},
                                       {"grpc-timeout", fmt::format("{}m", milliseconds)}},
                           .body = grpc_request_body(message),
                           .route = route_,
                           .timeout = target_.timeout,
                           .passes_fence = access == Access::kRead,
                           .is_sent_once = access == Access::kWrite});
  if (!response) co_return std::unexpected(response.error());
  co_return read_grpc_message(*response);
}

}  // namespace bellows
