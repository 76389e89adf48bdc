#include "playground/emulation/listener.h"

#include <stdexcept>

#include <httplib.h>

#include "base/text.h"
#include "base/time.h"

namespace bellows::emulation {

Listener::Listener(const std::function<Reply(const Request&)>& handle)
    : server_(std::make_unique<httplib::Server>()) {
  const auto serve = [handle](const httplib::Request& from, httplib::Response& to) {
    Request request{.method = from.method, .target = from.target, .body = from.body};
    for (const auto& [name, value] : from.headers) request.headers[lower(name)] = value;
    Reply reply = handle(request);
    to.status = reply.status;
    to.headers.insert(reply.headers.begin(), reply.headers.end());
    to.body = std::move(reply.body);
  };
  server_->Get(".*", serve).Put(".*", serve).Patch(".*", serve).Post(".*", serve);
  server_->Delete(".*", serve);
  server_->set_keep_alive_max_count(1);  // An idle connection would hold one of a few threads.
  server_->set_tcp_nodelay(true);

  int descriptor = -1;
  server_->set_socket_options([&descriptor](int own) { descriptor = own; });
  const int port = server_->bind_to_any_port("127.0.0.1");
  if (port < 0) throw std::runtime_error("cannot listen on a loopback port");
  listen(descriptor, SOMAXCONN);  // The library's backlog of 5 would stall a burst for a second.
  url_ = fmt::format("http://127.0.0.1:{}", port);

  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  while (!server_->is_running()) std::this_thread::sleep_for(1ms);  // Or stop() would be lost.
}

Listener::~Listener() { server_->stop(); }

}  // namespace bellows::emulation
