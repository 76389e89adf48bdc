#include "tests/cloud/proxy.h"

#include <atomic>
#include <mutex>
#include <thread>

#include <httplib.h>

namespace bellows::contract {

struct Proxy::State {
  const playground::ControlPlane& plane;
  httplib::Server server;
  std::thread thread;
  int port = 0;
  std::atomic<bool> are_watches_held = false;
  std::atomic<bool> is_closing = false;
  std::atomic<int> open_streams = 0;

  std::mutex mutex;
  Judge judge;
  std::vector<std::string> requests;
  std::vector<std::shared_ptr<httplib::Client>> streams;

  std::shared_ptr<httplib::Client> connect() const {
    auto client = std::make_shared<httplib::Client>(plane.url());
    client->enable_server_certificate_verification(false);
    client->set_bearer_token_auth(plane.admin_token());
    client->set_url_encode(false);
    client->set_read_timeout(playground::kPatience);
    return client;
  }

  bool stream(const std::string& target, httplib::DataSink& sink) {
    const auto client = connect();
    {
      const std::scoped_lock lock(mutex);
      if (is_closing) return false;
      streams.push_back(client);
      ++open_streams;
    }
    client->Get(target, [&](const char* data, std::size_t size) {
      while (are_watches_held && !is_closing) std::this_thread::sleep_for(5ms);
      return !is_closing && sink.write(data, size);
    });
    --open_streams;
    return false;
  }

  void handle(const httplib::Request& request, httplib::Response& response) {
    if (request.has_param("watch")) {
      return response.set_chunked_content_provider(
          "application/json",
          [this, target = request.target](std::size_t, httplib::DataSink& sink) {
            return stream(target, sink);
          });
    }
    Fate fate = Fate::kPasses;
    {
      const std::scoped_lock lock(mutex);
      requests.push_back(request.method + " " + request.path);
      if (judge) fate = judge(requests.back());
    }
    response.status = fate == Fate::kForbidden ? 403 : 504;
    if (fate == Fate::kForbidden || fate == Fate::kRequestLost) return;

    httplib::Request forwarded;
    forwarded.method = request.method;
    forwarded.path = request.target;
    forwarded.body = request.body;
    if (!request.body.empty()) {
      forwarded.set_header("Content-Type", request.get_header_value("Content-Type"));
    }
    const httplib::Result reply = connect()->send(forwarded);
    if (!reply || fate == Fate::kReplyLost) return;
    response.status = reply->status;
    const std::size_t size = reply->body.size() / (fate == Fate::kReplyTruncated ? 2 : 1);
    response.set_content(reply->body.substr(0, size), "application/json");
  }
};

Proxy::Proxy(const playground::ControlPlane& plane) : state_(new State{plane}) {
  httplib::Server& server = state_->server;
  const httplib::Server::Handler handler = std::bind_front(&State::handle, state_.get());
  server.Get(".*", handler).Put(".*", handler).Patch(".*", handler).Post(".*", handler);
  // NOLINTNEXTLINE(cppcoreguidelines-owning-memory): the server takes ownership.
  server.new_task_queue = [] { return new httplib::ThreadPool(32); };
  server.set_keep_alive_max_count(1);
  state_->port = server.bind_to_any_port("127.0.0.1");
  state_->thread = std::thread([&server] { server.listen_after_bind(); });
  if (!playground::wait_until([&] { return server.is_running(); })) {
    playground::give_up("the proxy does not listen");
  }
}

Proxy::~Proxy() {
  state_->is_closing = true;
  state_->server.stop();
  std::ignore = playground::wait_until([&] {
    const std::scoped_lock lock(state_->mutex);
    for (const auto& client : state_->streams) client->stop();
    return state_->open_streams == 0;
  });
  state_->thread.join();
}

std::string Proxy::url() const { return fmt::format("http://127.0.0.1:{}", state_->port); }
void Proxy::hold_watches(bool held) { state_->are_watches_held = held; }

void Proxy::set_judge(Judge judge) {
  const std::scoped_lock lock(state_->mutex);
  state_->judge = std::move(judge);
}

std::vector<std::string> Proxy::take_requests() {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->requests, {});
}

}  // namespace bellows::contract
