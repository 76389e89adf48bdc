#include "net/grpc.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "net/encoding.h"
#include "net/file.h"

namespace bellows {
namespace {

constexpr Duration kRereadFiles = 1min;
constexpr std::size_t kPrefixBytes = 5;  // Whether it is compressed, and its length.
constexpr std::size_t kLongestMessage = 1000;
constexpr std::int64_t kLongestTimeout = 99'999'999;  // The header takes eight digits.

struct Status {
  std::string_view name;
  ErrorKind kind;
};

// By number. A Go server's plain error arrives as Unknown.
constexpr std::array<Status, 17> kStatuses = {{
    {"OK", ErrorKind::kInvalid},
    {"Canceled", ErrorKind::kUnavailable},
    {"Unknown", ErrorKind::kInvalid},
    {"InvalidArgument", ErrorKind::kInvalid},
    {"DeadlineExceeded", ErrorKind::kUnavailable},
    {"NotFound", ErrorKind::kNotFound},
    {"AlreadyExists", ErrorKind::kConflict},
    {"PermissionDenied", ErrorKind::kForbidden},
    {"ResourceExhausted", ErrorKind::kOutOfStock},
    {"FailedPrecondition", ErrorKind::kInvalid},
    {"Aborted", ErrorKind::kConflict},
    {"OutOfRange", ErrorKind::kInvalid},
    {kUnimplemented, ErrorKind::kInvalid},
    {"Internal", ErrorKind::kInvalid},
    {"Unavailable", ErrorKind::kUnavailable},
    {"DataLoss", ErrorKind::kInvalid},
    {"Unauthenticated", ErrorKind::kForbidden},
}};

Result<std::string> url_of(std::string_view given, bool is_tls) {
  std::string_view address = trim(given);
  if (address.starts_with("unix:")) return invalid("{:?}: Unix sockets are not supported", given);
  for (const std::string_view resolver : {"dns:///", "passthrough:///"}) {
    if (address.starts_with(resolver)) address.remove_prefix(resolver.size());
  }
  std::string url = fmt::format("{}://{}{}", is_tls ? "https" : "http",
                                address.starts_with(':') ? "localhost" : "", address);
  const std::size_t colon = address.rfind(':');
  if (colon == std::string_view::npos || !parse_integer(address.substr(colon + 1)) ||
      address.find_first_of("/@?#") != std::string_view::npos || !origin_of(url)) {
    return invalid("{:?} is not HOST:PORT", given);
  }
  return url;
}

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

std::string prefix_for(std::size_t size) {
  std::string prefix(1, '\0');
  for (const int shift : {24, 16, 8, 0}) prefix += static_cast<char>(size >> shift);
  return prefix;
}

// Undoes the percent-encoding, and makes one line of it.
std::string status_message(std::string_view text) {
  std::string plain;
  while (!text.empty() && plain.size() < kLongestMessage) {
    auto byte = static_cast<unsigned char>(text[0]);
    unsigned char escaped = 0;
    const bool is_escape = text.size() >= 3 && byte == '%' &&
                           std::from_chars(&text[1], &text[1] + 2, escaped, 16).ptr == &text[1] + 2;
    if (is_escape) byte = escaped;
    plain += static_cast<char>(std::max<unsigned char>(byte, ' '));
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return plain;
}

}  // namespace

Result<std::string> read_grpc_message(const HttpResponse& response) {
  const Result<std::int64_t> number = parse_integer(response.header("grpc-status"));
  if (!number || *number < 0 || *number >= std::ssize(kStatuses)) {
    return fail(ErrorKind::kUnavailable, "the answer (HTTP {}) has no gRPC status",
                response.status);
  }
  if (*number != 0) {
    const auto& [name, kind] = kStatuses[*number];
    const std::string message = status_message(response.header("grpc-message"));
    return std::unexpected(
        Error{kind, message.empty() ? std::string(name) : message, std::string(name)});
  }
  const std::string& body = response.body;
  if (body.size() < kPrefixBytes || !body.starts_with(prefix_for(body.size() - kPrefixBytes))) {
    return fail(ErrorKind::kUnavailable, "the answer is not one uncompressed gRPC message");
  }
  return body.substr(kPrefixBytes);
}

GrpcChannel::GrpcChannel(HttpClient& http, GrpcTarget target, std::string url)
    : http_(http), target_(std::move(target)), url_(std::move(url)) {}

Result<GrpcChannel> GrpcChannel::open(HttpClient& http, GrpcTarget target) {
  auto url = url_of(target.address, !target.authority_file.empty());
  if (!url) return std::unexpected(url.error());
  GrpcChannel channel(http, std::move(target), *std::move(url));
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
                                       {"grpc-timeout", fmt::format("{}m", milliseconds)}},
                           .body = prefix_for(message.size()) + message,
                           .route = route_,
                           .timeout = target_.timeout,
                           .passes_fence = access == Access::kRead});
  if (!response) co_return std::unexpected(response.error());
  co_return read_grpc_message(*response);
}

}  // namespace bellows
