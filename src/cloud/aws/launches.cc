#include "cloud/aws/launches.h"

#include "cloud/aws/errors.h"

namespace bellows::aws {
namespace {

constexpr Duration kOneRound = 5s;  // Launches this close together were tried side by side.
constexpr Duration kTimeForOtherZones = 20s;
constexpr Duration kLongestUnlisted = 5min;

}  // namespace

void Launches::begin_afresh(Instant since) {
  since_ = std::max({since_, since, last_failed_ + 1ms});
  failure_.reset();
  has_unlisted_ = false;
}

void Launches::judge(const std::vector<Launch>& launches, const Asg& asg, Instant now) {
  const Launch* newest = nullptr;
  Instant first_failed = kNever;
  Instant last_worked;
  has_unlisted_ = false;
  for (const Launch& launch : launches) {
    if (launch.outcome == Launch::Outcome::kUnderWay) {
      has_unlisted_ |= now < launch.at + kLongestUnlisted && asg.find(launch.instance) == nullptr;
    } else if (launch.outcome == Launch::Outcome::kWorked) {
      last_worked = std::max(last_worked, launch.at);
    } else if (launch.at >= since_) {
      first_failed = std::min(first_failed, launch.at);
      if (newest == nullptr || launch.at > newest->at) newest = &launch;
    }
  }

  failure_.reset();
  if (newest == nullptr) return;
  last_failed_ = newest->at;
  Error error = launch_error(newest->message);
  const bool may_work_elsewhere = asg.zones.size() > 1 && error.kind == ErrorKind::kOutOfStock &&
                                  now < first_failed + kTimeForOtherZones;
  if (has_unlisted_ || may_work_elsewhere || last_worked > newest->at + kOneRound) return;
  failure_ = std::move(error);
}

}  // namespace bellows::aws
