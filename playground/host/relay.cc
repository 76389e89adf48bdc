#include "playground/host/relay.h"

#include <array>
#include <atomic>
#include <thread>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/write.hpp>

namespace bellows::playground {

using asio::ip::tcp;

struct Relay::State {
  struct Link {
    tcp::socket client;
    tcp::socket server;
    int era = 0;
    std::size_t answered = 0;
  };

  void serve() {
    door.async_accept([this](std::error_code, tcp::socket accepted) {
      const auto link = std::make_shared<Link>(std::move(accepted), tcp::socket(context), era);
      link->server.async_connect(target, [this, link](std::error_code refused) {
        if (refused) return;
        for (tcp::socket* end : {&link->client, &link->server})
          end->set_option(tcp::no_delay(true));
        pump(link, link->client, link->server);
        pump(link, link->server, link->client);
      });
      serve();
    });
  }

  void pump(const std::shared_ptr<Link>& link, tcp::socket& from, tcp::socket& to) {
    const auto bytes = std::make_shared<std::array<char, 16384>>();
    from.async_read_some(asio::buffer(*bytes), [=, this, &from, &to](std::error_code closed,
                                                                     std::size_t size) {
      if (link->era != era) return deaf.push_back(link);
      if (closed) return to.close();
      const std::size_t room = budget - std::min<std::size_t>(budget, link->answered);
      const bool is_cut = &from == &link->server && size >= room;
      if (&from == &link->server) link->answered += size;
      asio::async_write(to, asio::buffer(*bytes, is_cut ? room : size),
                        [=, this, &from, &to, kept = bytes](std::error_code failed, std::size_t) {
                          if (!failed && !is_cut) return pump(link, from, to);
                          cuts += is_cut ? 1 : 0;
                          from.close();
                          to.close();
                        });
    });
  }

  tcp::endpoint target;
  std::atomic<int> era = 0;
  std::atomic<std::size_t> budget = SIZE_MAX;
  std::atomic<int> cuts = 0;
  asio::io_context context;
  tcp::acceptor door{context, {asio::ip::address_v4::loopback(), 0}};
  const int port = door.local_endpoint().port();
  std::vector<std::shared_ptr<Link>> deaf;
  std::jthread thread;
};

Relay::Relay(int server_port)
    : state_(new State{tcp::endpoint(asio::ip::address_v4::loopback(), server_port)}) {
  state_->serve();
  state_->thread = std::jthread([&context = state_->context] { context.run(); });
}

Relay::~Relay() { state_->context.stop(); }

std::string Relay::address() const { return "127.0.0.1:" + std::to_string(state_->port); }
void Relay::go_deaf() { ++state_->era; }
void Relay::cut_after(std::size_t bytes) { state_->budget = bytes; }
int Relay::cuts() const { return state_->cuts; }

}  // namespace bellows::playground
