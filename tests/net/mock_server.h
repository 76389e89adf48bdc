#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include <httplib.h>

namespace bellows {

// Answers on loopback as a test tells it to, and keeps the requests.
class MockServer {
 public:
  // Runs on a thread of the server. The number counts requests from 0.
  using Script = std::function<void(int number, const httplib::Request&, httplib::Response&)>;

  explicit MockServer(Script script) : script_(std::move(script)) {
    const auto answer = [this](const httplib::Request& request, httplib::Response& response) {
      std::unique_lock lock(mutex_);
      const int number = static_cast<int>(requests_.size());
      requests_.push_back(request);
      lock.unlock();
      script_(number, request, response);
    };
    server_.Get(".*", answer).Post(".*", answer).Put(".*", answer).set_keep_alive_max_count(1);
    port_ = server_.bind_to_any_port("127.0.0.1");
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  ~MockServer() {
    closing_ = true;
    closing_.notify_all();
    server_.stop();
  }

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  int port() const { return port_; }

  std::vector<httplib::Request> requests() const {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

  // For a script: says nothing until the test is over.
  void hang() const { closing_.wait(false); }

  // For a script: sends this much of a body, and hangs.
  void stream(httplib::Response& response, const std::string& bytes) const {
    response.set_chunked_content_provider("application/json",
                                          [this, bytes](std::size_t, httplib::DataSink& sink) {
                                            if (!bytes.empty())
                                              sink.write(bytes.data(), bytes.size());
                                            hang();
                                            return false;
                                          });
  }

 private:
  Script script_;
  mutable std::mutex mutex_;
  std::vector<httplib::Request> requests_;
  std::atomic<bool> closing_ = false;
  httplib::Server server_;
  int port_ = 0;
  std::jthread thread_;
};

}  // namespace bellows
