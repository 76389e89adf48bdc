// Clients that are slow, many or greedy, beside one that only wants its answer.

#include <list>

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <unistd.h>

#include "net/http_client.h"
#include "net/http_server.h"

namespace bellows {
namespace {

class RawClient {
 public:
  RawClient(int port, std::string_view bytes) {
    const sockaddr_in target{
        AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&target), sizeof target), 0);
    send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;
  ~RawClient() { close(socket_); }

  // Waits for a byte. False once the server has hung up.
  bool hears() const {
    char byte = 0;
    return recv(socket_, &byte, 1, 0) == 1;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

struct Server : testing::Test {
  static Page serve(const PageRequest& request) {
    return {.body = request.path == "/large" ? std::string(8 << 20, 'x') : "OK"};
  }

  // Each of the others would hold a thread for seconds, if it were given one.
  HttpResponse get(std::map<std::string, std::string> headers = {}) {
    const std::string url = fmt::format("http://127.0.0.1:{}/", server->port());
    return loop.run(http.send({.url = url, .headers = std::move(headers), .timeout = 15s})).value();
  }

  EventLoop loop;
  HttpClient http{loop};
  std::unique_ptr<HttpServer> server = HttpServer::listen("127.0.0.1:0", serve).value();
  std::list<RawClient> others;
};

TEST_F(Server, AnswersAmongMoreUnfinishedRequestsThanItHasPlaces) {
  while (others.size() < 400) others.emplace_back(server->port(), "GET /");
  EXPECT_EQ(get().body, "OK");
  EXPECT_FALSE(others.front().hears());
}

TEST_F(Server, AnswersAmongClientsThatStopReading) {
  while (others.size() < 20) others.emplace_back(server->port(), "GET /large HTTP/1.1\r\n\r\n");
  EXPECT_EQ(get().body, "OK");
}

TEST_F(Server, HangsUpOnAnOversizedRequest) {
  const std::string request = "GET / HTTP/1.1\r\nA: " + std::string(40'000, 'a') + "\r\n\r\n";
  EXPECT_FALSE(RawClient(server->port(), request).hears());
}

TEST_F(Server, NeitherRepeatsAPageNorCompressesItSlowly) {
  EXPECT_EQ(get({{"Range", "bytes=0-,0-,0-"}}).body, "OK");
  EXPECT_EQ(get({{"Accept-Encoding", "br, gzip"}}).header("content-encoding"), "gzip");
}

}  // namespace
}  // namespace bellows
