#pragma once

#include <optional>
#include <vector>

#include "cloud/aws/resources.h"

namespace bellows::aws {

// Judges from a group's activities whether the instances that it lacks will come. Times are AWS's.
class Launches {
 public:
  explicit Launches(Instant since) : since_(since) {}

  // What ended before this time says nothing of the instances that are now wanted.
  void begin_afresh(Instant since);

  void judge(const std::vector<Launch>& launches, const Asg& asg, Instant now);

  const std::optional<Error>& failure() const { return failure_; }

  // An instance is being launched that the group does not list yet.
  bool has_unlisted() const { return has_unlisted_; }

 private:
  Instant since_;
  Instant last_failed_;
  std::optional<Error> failure_;
  bool has_unlisted_ = false;
};

}  // namespace bellows::aws
