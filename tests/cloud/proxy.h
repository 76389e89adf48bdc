#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "playground/cluster/control_plane.h"

namespace bellows::contract {

// Stands between a client and a control plane, on loopback, and plays the network's tricks.
// It signs in as the administrator.
class Proxy {
 public:
  enum class Fate { kPasses, kForbidden, kRequestLost, kReplyLost, kReplyTruncated };

  // Gets "PATCH /apis/.../scale" for each request but a watch, one at a time on another thread.
  using Judge = std::function<Fate(const std::string& request)>;

  explicit Proxy(const playground::ControlPlane& plane);
  ~Proxy();

  std::string url() const;
  void set_judge(Judge judge);
  void hold_watches(bool held);              // Their events wait, and arrive on release.
  std::vector<std::string> take_requests();  // Since the last call, without watches.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bellows::contract
