#pragma once

#include <functional>
#include <map>

#include "base/time.h"

namespace bellows::sim {

// Virtual time. Events of one instant run in the order in which they were planned.
class Timeline {
 public:
  static constexpr Instant kStart{1'800'000'000s};

  explicit Timeline(Instant start = kStart) : start_(start), now_(start) {}

  Instant now() const { return now_; }
  Duration elapsed() const { return now_ - start_; }
  Instant next() const { return events_.empty() ? kNever : events_.begin()->first; }

  void after(Duration delay, std::function<void()> event);
  void every(Duration period, std::function<void()> event);  // First after one period.

  // Moves on, and runs the events that are due.
  void advance_to(Instant time);

 private:
  Instant start_;
  Instant now_;
  std::multimap<Instant, std::function<void()>> events_;
};

}  // namespace bellows::sim
