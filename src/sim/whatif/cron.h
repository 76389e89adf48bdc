#pragma once

#include <array>
#include <bitset>

#include <absl/time/time.h>

#include "base/time.h"

namespace bellows::sim::whatif {

// A CronJob's schedule: five fields, or a name such as @hourly. An empty zone is UTC.
class Cron {
 public:
  static Result<Cron> parse(std::string_view text, const std::string& zone = "");

  bool fires_in_minute_of(Instant time) const;

 private:
  std::array<std::bitset<60>, 5> allowed_;
  bool names_both_days_ = false;  // Of the month and of the week; either will then do.
  absl::TimeZone zone_;
};

}  // namespace bellows::sim::whatif
