#pragma once

#include <functional>

#include "net/event_loop.h"

namespace bellows {

// Runs the loop. False if the condition has not held within the limit.
inline bool run_until(EventLoop& loop, const std::function<bool()>& condition,
                      Duration limit = 120s) {
  const Instant deadline = loop.now() + limit;
  while (!condition()) {
    if (loop.now() > deadline) return false;
    loop.run(loop.sleep(10ms));
  }
  return true;
}

}  // namespace bellows
