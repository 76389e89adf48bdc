#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "playground/emulation/wire.h"

namespace httplib {
class Server;
}

namespace bellows::emulation {

// Serves every method and path on a free loopback port.
class Listener {
 public:
  explicit Listener(const std::function<Reply(const Request&)>& handle);
  ~Listener();

  const std::string& url() const { return url_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::jthread thread_;
};

}  // namespace bellows::emulation
