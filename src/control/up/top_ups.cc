#include "control/up/top_ups.h"

namespace bellows {
namespace {

constexpr Duration kLongestHold = 10s;

}  // namespace

std::optional<Instant> TopUps::hold(std::span<const Offer> offers, const Purchase& purchase,
                                    Instant now) {
  std::int64_t landing = 0;
  std::int64_t bought_for = 0;
  for (const Purchase::Outcome& outcome : purchase.outcomes) {
    landing += outcome.on_existing;
    bought_for += std::ssize(outcome.bought);
  }
  if (bought_for == 0) {
    if (covered_) covered_->short_since.reset();
    return std::nullopt;
  }

  // Pods whose group has failed, or that the last purchase had no room for, do not wait.
  if (covered_ && landing > 0 && landing + bought_for < covered_->pods &&
      offers.size() >= covered_->offers) {
    if (!covered_->short_since) covered_->short_since = now;
    if (now < *covered_->short_since + kLongestHold) return *covered_->short_since + kLongestHold;
  }
  covered_ = {landing + bought_for, offers.size()};
  return std::nullopt;
}

}  // namespace bellows
