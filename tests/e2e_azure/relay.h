#pragma once

#include <memory>
#include <string>

namespace bellows::playground {

// A second loopback address for a server, which dies with this object.
class Relay {
 public:
  explicit Relay(int server_port);
  ~Relay();

  std::string address() const;  // "127.0.0.1:41234"

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bellows::playground
