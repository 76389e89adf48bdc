#include "net/http_client.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "base/text.h"
#include "net/audience.h"
#include "net/connection_pool.h"
#include "net/encoding.h"

namespace bellows {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kKeepAliveIdleSeconds = 15;
constexpr long kKeepAliveIntervalSeconds = 5;
constexpr long kBufferBytes = 32 << 10;
constexpr std::size_t kMaxHeaderBytes = 256 << 10;

using StringList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

void append(StringList& list, const std::string& text) {
  list.reset(curl_slist_append(list.release(), text.c_str()));
}

bool has_line_break(std::string_view text) {
  return text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos;
}

// One request in libcurl's hands.
class Transfer {
 public:
  Transfer(const HttpRequest& request, const Origin& origin, std::function<bool()> may_send,
           std::shared_ptr<ConnectionPool> pool)
      : request_(request), origin_(origin), may_send_(std::move(may_send)) {
    set_route();
    set_message();
    set_callbacks();
    ticket_.emplace(std::move(pool), easy_.get(), request.on_data != nullptr);
  }

  Task<Result<HttpResponse>> run(EventLoop& loop) {
    const Instant deadline = after(loop.now(), request_.timeout);
    while (true) {
      const Instant since = loop.now();
      const Duration patience = std::min(deadline - since, request_.silence_limit);
      if (!ticket_->outcome && !co_await ticket_->news.wait(patience)) {
        ticket_->pool->give_up_if_silent(since + patience / 2);
        co_return failure("no answer in time");
      }
      if (!hand_over() || ticket_->outcome == CURLE_OK) co_return std::move(response_);
      if (ticket_->outcome) co_return failure(cause());
    }
  }

  // A gateway's error says nothing of what the server behind it will do.
  bool is_unanswered() const {
    return sent_ && (response_.status == 0 || response_.status == 502 || response_.status == 504);
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  void set_pem(CURLoption option, const std::string& pem) {
    curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_COPY};
    if (!pem.empty()) set(option, &blob);
  }

  void set_route() {
    const HttpRoute& route = request_.route;
    set(CURLOPT_URL, request_.url.c_str());
    if (!route.server_name.empty() && origin_.is_tls) {
      set(CURLOPT_URL, with_host(request_.url, route.server_name).c_str());
      append(connect_to_, fmt::format("::{}:{}", origin_.host, origin_.port));
      set(CURLOPT_CONNECT_TO, connect_to_.get());
    }
    if (route.direct || (route.proxy.empty() && origin_.is_loopback())) {
      set(CURLOPT_PROXY, "");
    } else if (!route.proxy.empty()) {
      set(CURLOPT_PROXY, route.proxy.c_str());
      set(CURLOPT_NOPROXY, "");
    }
    if (route.socket.starts_with('@')) {
      set(CURLOPT_ABSTRACT_UNIX_SOCKET, route.socket.c_str() + 1);
    } else if (!route.socket.empty()) {
      set(CURLOPT_UNIX_SOCKET_PATH, route.socket.c_str());
    }
    if (!route.ca_pem.empty()) {
      set(CURLOPT_CAINFO, nullptr);
      set(CURLOPT_CAPATH, nullptr);
    }
    set_pem(CURLOPT_CAINFO_BLOB, route.ca_pem);
    set_pem(CURLOPT_SSLCERT_BLOB, route.cert_pem);
    set_pem(CURLOPT_SSLKEY_BLOB, route.key_pem);
    set(CURLOPT_SSL_VERIFYPEER, route.insecure ? 0L : 1L);
    set(CURLOPT_SSL_VERIFYHOST, route.insecure ? 0L : 2L);
    set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    set(CURLOPT_PIPEWAIT, origin_.is_tls ? 1L : 0L);
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_TCP_KEEPIDLE, kKeepAliveIdleSeconds);
    set(CURLOPT_TCP_KEEPINTVL, kKeepAliveIntervalSeconds);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // Cancelling would otherwise block on a name lookup.
  }

  void set_message() {
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method != "GET") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.data());
    }
    append(headers_, "Expect:");
    for (const auto& [name, value] : request_.headers) append(headers_, name + ": " + value);
    set(CURLOPT_HTTPHEADER, headers_.get());

    // gRPC exists only over HTTP/2, which plain text has no way to offer. libcurl 7.88 fails every
    // request after the first on such a connection.
    const auto type = request_.headers.find("content-type");
    if (!origin_.is_tls && type != request_.headers.end() && type->second == "application/grpc") {
      set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE});
      set(CURLOPT_FRESH_CONNECT, 1L);
      set(CURLOPT_FORBID_REUSE, 1L);
    }
  }

  void set_callbacks() {
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_BUFFERSIZE, kBufferBytes);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_PREREQFUNCTION, on_connected);
    set(CURLOPT_HEADERFUNCTION, on_bytes<&Transfer::take_header>);
    set(CURLOPT_WRITEFUNCTION, on_bytes<&Transfer::take_body>);
    for (const auto data : {CURLOPT_PREREQDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA}) {
      set(data, this);
    }
  }

  // The fence stands here, at the last moment, since connecting can take long.
  static int on_connected(void* data, char*, char*, int, int) {
    auto& self = *static_cast<Transfer*>(data);
    if (self.sent_ && self.request_.is_sent_once) {
      self.refusal_ = "the connection closed before the answer";
      return CURL_PREREQFUNC_ABORT;
    }
    if (!self.may_send_()) {
      self.refusal_ = "not sent, since this process may no longer write";
      return CURL_PREREQFUNC_ABORT;
    }
    self.sent_ = true;
    return CURL_PREREQFUNC_OK;
  }

  template <bool (Transfer::*take)(std::string_view)>
  static std::size_t on_bytes(char* bytes, std::size_t, std::size_t size, void* data) {
    auto& self = *static_cast<Transfer*>(data);
    if ((self.*take)({bytes, size})) return size;
    self.refusal_ = "the answer is larger than the limit";
    return 0;
  }

  bool take_header(std::string_view line) {
    header_bytes_ += line.size();
    if (const auto colon = line.find(':'); colon != std::string_view::npos) {
      response_.headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    } else if (trim(line).empty()) {
      long status = 0;
      curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
      response_.status = static_cast<int>(status);
      ticket_->news.notify();
    }
    return header_bytes_ <= kMaxHeaderBytes;
  }

  bool take_body(std::string_view bytes) {
    response_.body += bytes;
    ticket_->news.notify();
    return response_.body.size() <= request_.max_body;
  }

  // Returns whether more is wanted.
  bool hand_over() {
    if (!request_.on_data || !response_.ok()) return true;
    if (!std::exchange(announced_, true) && !request_.on_data({})) return false;
    const std::string bytes = std::exchange(response_.body, {});
    return bytes.empty() || request_.on_data(bytes);
  }

  std::string_view cause() const {
    if (!refusal_.empty()) return refusal_;
    const std::string_view detail = error_.data();
    // libcurl quotes the whole URL, password and all.
    if (detail.starts_with("Unsupported proxy")) return "the proxy's URL is not valid";
    return detail.empty() ? curl_easy_strerror(*ticket_->outcome) : detail;
  }

  std::unexpected<Error> failure(std::string_view why) const {
    const std::string& socket = request_.route.socket;
    const std::string server = socket.empty() ? origin_.host + ":" + origin_.port : socket;
    return std::unexpected(Error{ErrorKind::kUnavailable, fmt::format("{}: {}", server, why),
                                 std::string(sent_ ? "" : kNotSent)});
  }

  const HttpRequest& request_;
  const Origin& origin_;
  std::function<bool()> may_send_;
  HttpResponse response_;
  std::size_t header_bytes_ = 0;
  bool sent_ = false;
  bool announced_ = false;
  std::string_view refusal_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  StringList headers_{nullptr, curl_slist_free_all};
  StringList connect_to_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::optional<ConnectionPool::Ticket> ticket_;
};

}  // namespace

std::string_view HttpResponse::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? std::string_view() : found->second;
}

struct HttpClient::Parts {
  struct Destination {
    Origin origin;
    HttpRoute route;
    std::shared_ptr<ConnectionPool> pool;
  };

  std::shared_ptr<ConnectionPool> pool_for(const Origin& origin, const HttpRoute& route) {
    for (const Destination& known : destinations) {
      if (known.origin == origin && known.route == route) return known.pool;
    }
    // The route has changed, as it does when a certificate is rotated.
    std::erase_if(destinations, [&](const Destination& known) {
      return known.origin == origin && known.pool.use_count() == 1;
    });
    destinations.push_back({origin, route, std::make_shared<ConnectionPool>(loop)});
    return destinations.back().pool;
  }

  EventLoop& loop;
  std::vector<Destination> destinations;
  Instant writes_until = kNever;
  Instant last_unanswered_write;
};

HttpClient::HttpClient(EventLoop& loop) : parts_(std::make_unique<Parts>(loop)) {
  std::signal(SIGPIPE, SIG_IGN);
  curl_global_init(CURL_GLOBAL_DEFAULT);
}

HttpClient::~HttpClient() = default;

Task<Result<HttpResponse>> HttpClient::send(HttpRequest request) {
  const auto origin = origin_of(request.url);
  if (!origin) co_return std::unexpected(origin.error());
  for (const auto& [name, value] : request.headers) {
    if (has_line_break(name) || has_line_break(value)) {
      co_return invalid("a request header holds a line break");
    }
    if (lower(name) == "authorization" &&
        !may_carry_credential(request.url, request.route.direct)) {
      co_return invalid("refusing to send a credential to {} without TLS", origin->host);
    }
  }

  const bool is_fenced = request.method != "GET" && !request.passes_fence;
  const auto may_send = [&] { return !is_fenced || loop().now() < parts_->writes_until; };
  const auto pool = parts_->pool_for(*origin, request.route);
  Transfer transfer(request, *origin, may_send, pool);
  const absl::Cleanup even_if_cancelled = [&] {
    if (is_fenced && !request.is_report && transfer.is_unanswered()) {
      parts_->last_unanswered_write = loop().now();
    }
  };
  auto response = co_await transfer.run(loop());

  // HTTP/2 would go on sending over a connection that has died without a word.
  if (pool->has_given_up()) {
    std::erase_if(parts_->destinations, [&](const auto& known) { return known.pool == pool; });
  }
  co_return response;
}

void HttpClient::allow_writes_until(Instant deadline) { parts_->writes_until = deadline; }

Instant HttpClient::last_unanswered_write() const { return parts_->last_unanswered_write; }

EventLoop& HttpClient::loop() const { return parts_->loop; }

}  // namespace bellows
