#include "sim/timeline.h"

#include <algorithm>

namespace bellows::sim {

void Timeline::after(Duration delay, std::function<void()> event) {
  events_.emplace(bellows::after(now_, std::max(delay, Duration(0))), std::move(event));
}

void Timeline::every(Duration period, std::function<void()> event) {
  after(period, [this, period, event = std::move(event)]() mutable {
    event();
    every(period, std::move(event));
  });
}

void Timeline::advance_to(Instant time) {
  now_ = std::max(now_, time);
  while (next() <= now_) events_.extract(events_.begin()).mapped()();
}

}  // namespace bellows::sim
