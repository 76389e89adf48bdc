#pragma once

#include <array>
#include <list>

#include <netinet/in.h>
#include <unistd.h>

#include "net/event_loop.h"

namespace bellows {

// Passes TCP between two loopback ports, and can go deaf as a lost NAT entry does.
class Relay {
 public:
  Relay(EventLoop& loop, int from, int to) : loop_(loop) {
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const int on = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    at_port(bind, listener, from);
    listen(listener, 16);
    watch(listener, [this, listener, to] {
      const int client = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
      const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
      at_port(connect, server, to);
      watch(client, [=] { return pass(client, server); });
      watch(server, [=] { return pass(server, client); });
      return true;
    });
  }
  ~Relay() {
    watches_.clear();
    for (const int socket : sockets_) close(socket);
  }

  // The connections so far stay open, and carry nothing more. New ones work.
  void go_deaf() {
    std::for_each(std::next(watches_.begin()), watches_.end(),
                  [](SocketWatch& watch) { watch.want(false, false); });
  }

 private:
  static void at_port(int (*call)(int, const sockaddr*, socklen_t), int socket, int port) {
    const sockaddr_in address{
        AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    if (call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw std::runtime_error("the relay cannot use its port");
    }
  }

  static bool pass(int from, int to) {
    std::array<char, 16384> bytes;
    const ssize_t size = recv(from, bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (size < 0) return errno == EAGAIN;
    return size > 0 && send(to, bytes.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) == size;
  }

  // Until the callback returns false.
  void watch(int socket, const std::function<bool()>& on_readable) {
    const auto index = std::ssize(sockets_);
    sockets_.push_back(socket);
    watches_
        .emplace_back(loop_, socket,
                      [this, index, on_readable](SocketWatch::Ready) {
                        if (!on_readable()) std::next(watches_.begin(), index)->want(false, false);
                      })
        .want(true, false);
  }

  EventLoop& loop_;
  std::vector<int> sockets_;
  std::list<SocketWatch> watches_;
};

}  // namespace bellows
