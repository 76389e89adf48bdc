#include "net/grpc_wire.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/un.h>
#include <zlib.h>

#include "base/text.h"
#include "net/encoding.h"

namespace bellows {
namespace {

constexpr std::size_t kPrefixBytes = 5;  // Whether it is compressed, and its length.
constexpr std::size_t kLongestMessage = 1000;
constexpr std::size_t kLargestInflated = std::size_t{64} << 20;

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

constexpr std::int64_t kUnknown = 2;

// What a proxy's refusal stands for. After any other HTTP status the call may have been served.
constexpr std::pair<int, std::int64_t> kRefusals[] = {{400, 13}, {401, 16}, {403, 7}, {404, 12}};

Result<GrpcAddress> at_socket(std::string path) {
  if (path.empty() || path == "@") return invalid("it names no socket");
  if (path.size() >= sizeof(sockaddr_un::sun_path) || path.contains('\0')) {
    return invalid("a socket's name has at most {} characters", sizeof(sockaddr_un::sun_path) - 1);
  }
  return GrpcAddress{.socket = std::move(path)};
}

// The host may be left out, and the port may be a service's name.
Result<GrpcAddress> at_host(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string port(colon == std::string_view::npos ? "" : text.substr(colon + 1));
  if (const servent* service = getservbyname(port.c_str(), "tcp")) {
    port = std::to_string(ntohs(service->s_port));
  }
  const std::string server =
      fmt::format("{}:{}", colon == 0 ? "localhost" : text.substr(0, colon), port);
  if (!parse_integer(port) || text.find_first_of("/@?#") != std::string_view::npos ||
      !origin_of("http://" + server)) {
    return invalid("it is not HOST:PORT, dns:///HOST:PORT, unix:PATH or unix-abstract:NAME");
  }
  return GrpcAddress{.host_and_port = server};
}

std::string with_default_port(std::string_view host) {
  if (std::ranges::count(host, ':') > 1 && !host.starts_with('['))
    return fmt::format("[{}]:443", host);
  const bool has_port = host.empty() || (host.contains(':') && !host.ends_with(']'));
  return fmt::format("{}{}", host, has_port ? "" : ":443");
}

Result<GrpcAddress> resolve(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string scheme = colon == std::string_view::npos ? "" : lower(text.substr(0, colon));
  if (scheme != "unix" && scheme != "unix-abstract" && scheme != "dns" && scheme != "passthrough") {
    return at_host(text);
  }
  std::string_view path = text.substr(colon + 1);
  if (path.starts_with("//")) {
    if (!path.starts_with("///")) {
      return invalid("{}:// must be followed by a slash{}", scheme,
                     scheme == "dns" ? ", since only the system's name servers are asked" : "");
    }
    path.remove_prefix(2);
  }
  if (scheme == "unix") return at_socket(std::string(path));
  if (scheme == "unix-abstract") return at_socket(fmt::format("@{}", path));
  if (path.starts_with('/')) path.remove_prefix(1);
  if (scheme == "dns") return at_host(with_default_port(path));
  return path.starts_with("unix:") ? resolve(path) : at_host(path);
}

std::string length_bytes(std::size_t size) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  return bytes;
}

// Takes gzip and deflate alike.
std::optional<std::string> inflated(std::string packed) {
  constexpr int kEitherHeader = 32;
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  std::string plain;
  std::array<char, 16 << 10> piece{};
  int status = inflateInit2(&stream, MAX_WBITS + kEitherHeader);
  while (status == Z_OK && plain.size() < kLargestInflated) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    plain.append(piece.data(), piece.size() - stream.avail_out);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END ? std::optional(std::move(plain)) : std::nullopt;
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

std::unexpected<Error> failure(std::int64_t number, const std::string& message) {
  const auto& [name, kind] =
      kStatuses[number > 0 && number < std::ssize(kStatuses) ? number : kUnknown];
  return std::unexpected(
      Error{kind, message.empty() ? std::string(name) : message, std::string(name)});
}

}  // namespace

Result<GrpcAddress> parse_grpc_address(std::string_view given) {
  Result<GrpcAddress> address = resolve(trim(given));
  return address ? address : within(fmt::format("{:?}", given), address.error());
}

std::string grpc_request_body(std::string_view message) {
  return fmt::format("{}{}{}", '\0', length_bytes(message.size()), message);
}

Result<std::string> read_grpc_message(const HttpResponse& response) {
  const Result<std::int64_t> status = parse_integer(response.header("grpc-status"));
  if (!status) {
    const std::string why = fmt::format("the answer (HTTP {}) has no gRPC status", response.status);
    for (const auto& [http, meant] : kRefusals) {
      if (http == response.status) return failure(meant, why);
    }
    return fail(ErrorKind::kUnavailable, "{}", why);
  }
  if (*status != 0) return failure(*status, status_message(response.header("grpc-message")));

  const std::string_view body = response.body;
  if (body.size() < kPrefixBytes ||
      !body.substr(1).starts_with(length_bytes(body.size() - kPrefixBytes))) {
    return fail(ErrorKind::kUnavailable, "the answer is not one gRPC message");
  }
  std::string message(body.substr(kPrefixBytes));
  if (body[0] == 0) return message;
  if (auto plain = inflated(std::move(message))) return *std::move(plain);
  return fail(ErrorKind::kUnavailable, "the answer is not gzip of at most {} MiB",
              kLargestInflated >> 20);
}

}  // namespace bellows
