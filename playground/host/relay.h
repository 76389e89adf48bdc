#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace bellows::playground {

// A second loopback address for a server, which dies with this object. It passes TCP on a thread
// of its own, and can fail as a network does.
class Relay {
 public:
  explicit Relay(int server_port);
  ~Relay();

  std::string address() const;  // "127.0.0.1:41234"

  // The connections so far stay open and carry nothing more, as after a lost NAT entry.
  void go_deaf();

  // From now on a connection is closed once it has carried so many bytes from the server.
  void cut_after(std::size_t bytes);
  int cuts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bellows::playground
