#include "daemon/report/health.h"

#include <algorithm>

namespace bellows {

void Health::lead(Moment now) {
  const std::scoped_lock lock(mutex_);
  active_at_ = good_at_ = now;
}

void Health::stepped(bool good, Moment now) {
  const std::scoped_lock lock(mutex_);
  active_at_ = now;
  if (!good) return;
  good_at_ = now;
  started_ = true;
}

Result<> Health::check(Moment now) const {
  const std::scoped_lock lock(mutex_);
  if (!active_at_) return {};
  const Duration startup =
      std::max({limits_.max_startup_time, limits_.max_inactivity, limits_.max_failing_time});
  const Duration idle = now - *active_at_;
  const Duration failing = now - good_at_;
  if (idle <= (started_ ? limits_.max_inactivity : startup) &&
      failing <= (started_ ? limits_.max_failing_time : startup)) {
    return {};
  }
  using std::chrono::seconds;
  return fail(ErrorKind::kUnavailable, "the last step was {} ago, and the last good one {} ago",
              format_duration(floor<seconds>(idle)), format_duration(floor<seconds>(failing)));
}

}  // namespace bellows
