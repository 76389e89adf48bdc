#include "playground/host/wait.h"

#include <algorithm>
#include <thread>

namespace bellows::playground {

bool wait_until(const std::function<bool()>& condition, Duration limit) {
  const auto start = std::chrono::steady_clock::now();
  while (!condition()) {
    const Duration waited = std::chrono::steady_clock::now() - start;
    if (waited >= limit) return false;
    // Short waits end promptly, and long ones leave the processor to what they wait for.
    std::this_thread::sleep_for(std::clamp<Duration>(waited / 4, 5ms, 250ms));
  }
  return true;
}

bool holds_for(Duration span, const std::function<bool()>& condition) {
  return !wait_until([&] { return !condition(); }, span);
}

}  // namespace bellows::playground
