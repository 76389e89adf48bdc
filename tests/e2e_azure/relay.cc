#include "tests/e2e_azure/relay.h"

#include <array>
#include <thread>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/write.hpp>

namespace bellows::playground {
namespace {

using asio::ip::tcp;
using Socket = std::shared_ptr<tcp::socket>;

void pump(const Socket& from, const Socket& to) {
  const auto bytes = std::make_shared<std::array<char, 16384>>();
  from->async_read_some(asio::buffer(*bytes), [=](std::error_code closed, std::size_t size) {
    if (closed) return to->close();
    asio::async_write(*to, asio::buffer(*bytes, size),
                      [from, to, bytes](std::error_code failed, std::size_t) {
                        if (!failed) pump(from, to);
                      });
  });
}

}  // namespace

struct Relay::State {
  void serve(const tcp::endpoint& server) {
    door.async_accept([this, server](std::error_code, tcp::socket accepted) {
      const auto near = std::make_shared<tcp::socket>(std::move(accepted));
      const auto far = std::make_shared<tcp::socket>(context);
      far->async_connect(server, [near, far](std::error_code refused) {
        if (refused) return;
        pump(near, far);
        pump(far, near);
      });
      serve(server);
    });
  }

  asio::io_context context;
  tcp::acceptor door{context, {asio::ip::address_v4::loopback(), 0}};
  std::jthread thread;
};

Relay::Relay(int server_port) : state_(std::make_unique<State>()) {
  state_->serve(tcp::endpoint(asio::ip::address_v4::loopback(), server_port));
  state_->thread = std::jthread([this] { state_->context.run(); });
}

Relay::~Relay() { state_->context.stop(); }

std::string Relay::address() const {
  return "127.0.0.1:" + std::to_string(state_->door.local_endpoint().port());
}

}  // namespace bellows::playground
