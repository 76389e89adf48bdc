#pragma once

#include <deque>
#include <vector>

#include "base/time.h"
#include "plan/purchase.h"

namespace bellows {

// When pods keep coming a few at a time, more like them are likely to follow.
class Trend {
 public:
  void note(const Shape& shape, Instant now);  // One more pod has begun to wait.
  void forget_old(Instant now);                // Which gives their labels and selectors back.

  // Ends a batch of arrivals, and returns the pods to expect next. None without new arrivals.
  std::vector<Demand> end_batch(Instant now);

 private:
  struct Batch {
    Instant at;
    std::int64_t pods = 0;
  };

  std::deque<std::pair<Instant, Shape>> latest_;
  std::deque<Batch> batches_;
  std::int64_t arrivals_ = 0;
};

}  // namespace bellows
