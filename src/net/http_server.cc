#include "net/http_server.h"

#include <thread>

#include <httplib.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "base/text.h"

namespace bellows {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kThreads = 6;
constexpr int kBacklog = 128;
constexpr std::size_t kMaxRequestBytes = 32 << 10;
constexpr auto kTimeToAsk = 2s;
constexpr auto kTimeToRead = 20s;

// cpp-httplib limits each read and write, so a client that trickles could hold a thread for ever.
// This limits the whole request, and the whole answer.
class BoundedStream final : public httplib::Stream {
 public:
  explicit BoundedStream(int socket) : socket_(socket) {}

  // Takes in the request up to the end of its headers. A body is never waited for.
  bool receive() {
    deadline_ = Clock::now() + kTimeToAsk;
    std::array<char, 4096> piece;
    while (!request_.contains("\r\n\r\n")) {
      if (request_.size() > kMaxRequestBytes || !await(POLLIN)) return false;
      const ssize_t size = recv(socket_, piece.data(), piece.size(), MSG_DONTWAIT);
      if (size <= 0) return false;
      request_.append(piece.data(), static_cast<std::size_t>(size));
    }
    deadline_ = Clock::now() + kTimeToRead;
    return true;
  }

  ssize_t read(char* into, std::size_t size) override {
    const std::size_t copied = request_.copy(into, size, read_);
    read_ += copied;
    return static_cast<ssize_t>(copied);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    for (std::size_t done = 0; done < size;) {
      if (!await(POLLOUT)) return -1;
      const ssize_t sent = send(socket_, bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent < 0) return -1;
      done += static_cast<std::size_t>(sent);
    }
    return static_cast<ssize_t>(size);
  }
  bool is_readable() const override { return read_ < request_.size(); }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return socket_; }

 private:
  bool await(short event) const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now());
    pollfd wanted{.fd = socket_, .events = event};
    return left > 0s && poll(&wanted, 1, static_cast<int>(left.count())) > 0;
  }

  int socket_;
  Clock::time_point deadline_;
  std::string request_;
  std::size_t read_ = 0;
};

class BoundedServer final : public httplib::Server {
 public:
  BoundedServer() {
    // NOLINTNEXTLINE(cppcoreguidelines-owning-memory): the library takes ownership.
    new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
    set_socket_options([](socket_t socket) {
      const int on = 1;
      const int seconds = 10;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      // A client that says nothing takes no thread.
      setsockopt(socket, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof seconds);
    });
  }

  // The port, or -1.
  int open(const std::string& host, int port) {
    const int bound = port == 0 ? bind_to_any_port(host) : (bind_to_port(host, port) ? port : -1);
    if (bound >= 0) ::listen(svr_sock_, kBacklog);
    return bound;
  }

  // Unlike stop(), this also works before the first accept.
  void shut() {
    const socket_t socket = svr_sock_.exchange(INVALID_SOCKET);
    shutdown(socket, SHUT_RDWR);
    close(socket);
  }

 private:
  bool process_and_close_socket(socket_t socket) override {
    BoundedStream stream(socket);
    bool closed = false;
    const bool served = svr_sock_ != INVALID_SOCKET && stream.receive() &&
                        process_request(stream, true, closed, nullptr);
    close(socket);
    return served;
  }
};

}  // namespace

struct HttpServer::Parts {
  BoundedServer server;
  int port = -1;
  std::jthread thread;
};

Result<std::unique_ptr<HttpServer>> HttpServer::listen(std::string_view address, Handler handler) {
  const auto colon = address.rfind(':');
  const auto port = parse_integer(colon == std::string_view::npos ? "" : address.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535) {
    return invalid("\"{}\" is not an address such as :8085 or 127.0.0.1:8085", address);
  }
  std::string host(address.substr(0, colon));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });

  auto parts = std::make_unique<Parts>();
  parts->server.Get(".*", [serve = std::move(handler)](const httplib::Request& request,
                                                       httplib::Response& response) {
    Page page = serve({request.path,
                       {request.params.begin(), request.params.end()},
                       request.get_header_value("Host")});
    for (const auto& [name, value] : page.headers) response.set_header(name, value);
    response.status = page.status;
    response.body = std::move(page.body);
    response.set_header("Content-Type", page.content_type);
  });
  for (const std::string& name :
       host.empty() ? std::vector<std::string>{"::", "0.0.0.0"} : std::vector{host}) {
    if (parts->port < 0) parts->port = parts->server.open(name, static_cast<int>(*port));
  }
  if (parts->port < 0) {
    return invalid("cannot listen on {}: it is in use, or not an address of this host", address);
  }
  parts->thread = std::jthread([&server = parts->server] { server.listen_after_bind(); });
  return std::unique_ptr<HttpServer>(new HttpServer(std::move(parts)));
}

HttpServer::HttpServer(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

HttpServer::~HttpServer() { parts_->server.shut(); }

int HttpServer::port() const { return parts_->port; }

}  // namespace bellows
