#pragma once

#include <map>
#include <string>
#include <vector>

#include "playground/cluster/api.h"

namespace bellows::playground {

// The cluster at one moment, as the demo shows it.
struct Picture {
  struct Node {
    std::string state;  // "starting", "ready", "unneeded", "draining" or "down".
    std::string zone;
    std::int64_t allocatable_milli = 0;
    std::int64_t requested_milli = 0;
    int pods = 0;
  };

  std::map<std::string, Node> nodes;
  int running = 0;
  int waiting = 0;  // Without a node.

  static Result<Picture> take(Api& api);

  std::string summary() const;
  std::vector<std::string> lines() const;  // The summary, and a bar for each node.
};

}  // namespace bellows::playground
