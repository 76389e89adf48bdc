#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "base/result.h"
#include "base/time.h"

namespace bellows {

struct HealthLimits {
  Duration max_inactivity = 10min;
  Duration max_failing_time = 15min;
  Duration max_startup_time = 20min;  // Stands for both until the first good step.
};

// Whether the leader still makes progress. Thread-safe.
class Health {
 public:
  using Moment = std::chrono::steady_clock::time_point;

  explicit Health(HealthLimits limits) : limits_(limits) {}

  void lead(Moment now);
  void stepped(bool good, Moment now);
  Result<> check(Moment now) const;

 private:
  const HealthLimits limits_;
  mutable std::mutex mutex_;
  std::optional<Moment> active_at_;  // None on a standby.
  Moment good_at_;
  bool started_ = false;
};

}  // namespace bellows
