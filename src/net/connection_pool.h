#pragma once

#include <map>
#include <memory>
#include <optional>

#include <curl/curl.h>

#include "net/event_loop.h"

namespace bellows {

// libcurl's connections to one server, driven by the event loop. Only HttpClient uses this.
class ConnectionPool {
 public:
  // One request's place in the pool. Its task is woken when there is news, so that no code but
  // ours ever runs inside libcurl.
  struct Ticket {
    Ticket(std::shared_ptr<ConnectionPool> pool, CURL* easy, bool is_stream);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    std::shared_ptr<ConnectionPool> pool;
    CURL* easy;
    bool is_stream;
    Signal news;
    std::optional<CURLcode> outcome;
  };

  explicit ConnectionPool(EventLoop& loop);
  ~ConnectionPool();

  // If not a byte has arrived since then, the pool takes its connection for dead, and ends every
  // stream: they would wait long for nothing.
  void give_up_if_silent(Instant since);
  bool has_given_up() const { return has_given_up_; }

 private:
  static int on_socket(CURL* easy, curl_socket_t socket, int what, void* self, void* unused);
  static int on_timer(CURLM* multi, long milliseconds, void* self);
  void drive(curl_socket_t socket, int events);

  EventLoop& loop_;
  Timer timer_;
  std::map<curl_socket_t, SocketWatch> sockets_;
  std::map<CURL*, Ticket*> tickets_;
  Instant read_at_;
  bool has_given_up_ = false;
  CURLM* multi_;
};

}  // namespace bellows
