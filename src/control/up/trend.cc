#include "control/up/trend.h"

#include <algorithm>
#include <utility>

namespace bellows {
namespace {

constexpr Duration kMemory = 5min;
constexpr std::size_t kMostExpected = 64;
constexpr std::int64_t kSeenForEachExpected = 6;

}  // namespace

void Trend::note(const Shape& shape, Instant now) {
  ++arrivals_;
  latest_.emplace_front(now, shape);
  if (latest_.size() > kMostExpected) latest_.pop_back();
}

void Trend::forget_old(Instant now) {
  while (!latest_.empty() && latest_.back().first + kMemory <= now) latest_.pop_back();
}

std::vector<Demand> Trend::end_batch(Instant now) {
  while (!batches_.empty() && batches_.front().at + kMemory <= now) batches_.pop_front();
  if (arrivals_ == 0) return {};
  batches_.push_back({now, std::exchange(arrivals_, 0)});

  // One burst, however large, is no trend.
  std::int64_t seen = -std::ranges::max(batches_, {}, &Batch::pods).pods;
  for (const Batch& batch : batches_) seen += batch.pods;

  std::vector<Demand> expected;
  const std::int64_t count = std::min(seen / kSeenForEachExpected, std::ssize(latest_));
  for (auto pod = latest_.begin(); pod != latest_.begin() + count; ++pod) {
    const Shape& shape = pod->second;
    const auto same = std::ranges::find(expected, shape, &Demand::shape);
    ++(same != expected.end() ? *same : expected.emplace_back(shape)).count;
  }
  return expected;
}

}  // namespace bellows
