#include "net/http_server.h"

#include <thread>

#include <httplib.h>
#include <netinet/tcp.h>

#include "base/text.h"

namespace bellows {
namespace {

constexpr std::size_t kWorkers = 6;
constexpr int kBacklog = 512;
constexpr std::size_t kMaxConnections = 256;
constexpr std::size_t kMaxRequestBytes = 32 << 10;
constexpr std::size_t kMaxUnreadBytes = std::size_t{64} << 20;  // Beside the newest answer.
constexpr Duration kTimeToAsk = 2s;
constexpr Duration kTimeToRead = 20s;

class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// Lets cpp-httplib read a request from memory, and write the answer there.
struct Exchange final : httplib::Stream {
  ssize_t read(char* into, std::size_t size) override {
    const std::size_t copied = request.copy(into, size);
    request.remove_prefix(copied);
    return static_cast<ssize_t>(copied);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    answer.append(bytes, size);
    return static_cast<ssize_t>(size);
  }
  bool is_readable() const override { return !request.empty(); }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }

  std::string_view request;
  std::string answer;
};

// Opens the port and speaks HTTP. Its own way of serving would give each slow client a thread.
class Protocol final : public httplib::Server {
 public:
  Protocol() {
    set_socket_options([](socket_t socket) {
      const int on = 1;
      const int seconds = 10;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      // A client that says nothing takes no descriptor.
      setsockopt(socket, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof seconds);
    });
  }

  // The port, or -1.
  int open(const std::string& host, int port) {
    const int bound = port == 0 ? bind_to_any_port(host) : (bind_to_port(host, port) ? port : -1);
    if (bound < 0) return bound;
    listener_.emplace(svr_sock_);
    ::listen(svr_sock_, kBacklog);
    fcntl(svr_sock_, F_SETFL, O_NONBLOCK);
    return bound;
  }

  int listener() const { return svr_sock_; }

  std::string answer(std::string_view request) {
    Exchange exchange;
    exchange.request = request;
    bool closed = false;
    process_request(exchange, true, closed, make_cheap);
    return std::move(exchange.answer);
  }

 private:
  // Ranges can repeat a page thousands of times, and Brotli takes seconds for each megabyte.
  static void make_cheap(httplib::Request& request) {
    request.ranges.clear();
    const bool takes_gzip = request.get_header_value("Accept-Encoding").contains("gzip");
    request.headers.erase("Accept-Encoding");
    if (takes_gzip) request.set_header("Accept-Encoding", "gzip");
  }

  std::optional<Socket> listener_;
};

// One thread moves the bytes of every connection, and the workers see only whole requests.
class Switchboard {
 public:
  explicit Switchboard(Protocol& protocol)
      : protocol_(protocol), door_(loop_, protocol.listener(), [this](auto) { admit(); }) {
    door_.want(true, false);
    thread_ = std::jthread([this] { loop_.run(); });
  }
  Switchboard(const Switchboard&) = delete;
  Switchboard& operator=(const Switchboard&) = delete;
  ~Switchboard() {
    loop_.stop();
    thread_.join();
    workers_.shutdown();
  }

 private:
  using Id = std::uint64_t;
  enum class Stage { kAsking, kAtWorker, kReading };

  struct Connection {
    Connection(Switchboard& board, Id id, int descriptor)
        : socket(descriptor),
          watch(board.loop_, descriptor, [&board, id](auto) { board.advance(id); }),
          deadline(board.loop_) {}

    Socket socket;
    SocketWatch watch;
    Timer deadline;
    Stage stage = Stage::kAsking;
    std::string bytes;  // The request, and then the answer.
    std::size_t sent = 0;
  };

  // When every place is taken, the client that has dawdled longest loses its own.
  void admit() {
    const int descriptor =
        accept4(protocol_.listener(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (descriptor < 0) return;
    const Id id = ++last_id_;
    Connection& connection = connections_.try_emplace(id, *this, id, descriptor).first->second;
    if (connections_.size() > kMaxConnections) {
      const Id oldest = std::ranges::find_if(connections_, [](const auto& each) {
                          return each.second.stage != Stage::kAtWorker;
                        })->first;
      connections_.erase(oldest);
      if (oldest == id) return;
    }
    connection.deadline.set(kTimeToAsk, [this, id] { connections_.erase(id); });
    connection.watch.want(true, false);
    advance(id);
  }

  void advance(Id id) {
    Connection& connection = connections_.at(id);
    const bool goes_on =
        connection.stage == Stage::kAsking ? receive(id, connection) : send_more(connection);
    if (!goes_on) connections_.erase(id);
  }

  // Takes in the request up to the end of its headers. A body is never waited for.
  bool receive(Id id, Connection& connection) {
    std::array<char, kMaxRequestBytes> piece;
    const ssize_t size =
        recv(connection.socket.get(), piece.data(), piece.size() - connection.bytes.size(), 0);
    if (size <= 0) return size < 0 && errno == EAGAIN;
    connection.bytes.append(piece.data(), static_cast<std::size_t>(size));
    if (!connection.bytes.contains("\r\n\r\n")) return connection.bytes.size() < piece.size();

    connection.stage = Stage::kAtWorker;
    connection.watch.want(false, false);
    connection.deadline.cancel();
    workers_.enqueue([this, id, request = std::move(connection.bytes)] {
      loop_.post([this, id, answer = protocol_.answer(request)]() mutable {
        begin_answer(id, std::move(answer));
      });
    });
    return true;
  }

  void begin_answer(Id id, std::string answer) {
    std::size_t unread = 0;
    // A small answer, such as a health check's, never costs a client its large one.
    std::erase_if(connections_, [&](const auto& each) {
      if (each.second.stage != Stage::kReading) return false;
      unread += each.second.bytes.size();
      return unread > kMaxUnreadBytes && answer.size() >= each.second.bytes.size() / 2;
    });
    Connection& connection = connections_.at(id);
    connection.stage = Stage::kReading;
    connection.bytes = std::move(answer);
    connection.deadline.set(kTimeToRead, [this, id] { connections_.erase(id); });
    connection.watch.want(false, true);
    advance(id);
  }

  static bool send_more(Connection& connection) {
    const std::string_view rest = std::string_view(connection.bytes).substr(connection.sent);
    const ssize_t size = send(connection.socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (size < 0) return errno == EAGAIN;
    connection.sent += static_cast<std::size_t>(size);
    return connection.sent < connection.bytes.size();
  }

  Protocol& protocol_;
  EventLoop loop_;
  SocketWatch door_;
  std::map<Id, Connection> connections_;  // Oldest first.
  Id last_id_ = 0;
  httplib::ThreadPool workers_{kWorkers};
  std::jthread thread_;
};

}  // namespace

struct HttpServer::Parts {
  Protocol server;
  int port = -1;
  std::optional<Switchboard> switchboard;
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
  parts->switchboard.emplace(parts->server);
  return std::unique_ptr<HttpServer>(new HttpServer(std::move(parts)));
}

HttpServer::HttpServer(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return parts_->port; }

}  // namespace bellows
