#pragma once

#include <set>
#include <string>
#include <vector>

#include "cloud/aws/group_view.h"

namespace bellows::aws {

// Keeps AWS from choosing a running instance to terminate while a group's size is being lowered.
// Instances that their owner has protected are left as they are.
class Protection {
 public:
  explicit Protection(Account& account) : account_(account) {}

  Task<Result<>> raise(const Asg& asg);
  bool covers(const Asg& asg) const;  // Every instance that AWS could choose.

  bool may_be_lifted(const Asg& asg) const;
  Task<Result<>> lift(const Asg& asg);

 private:
  Task<Result<>> set(std::string group, std::vector<std::string> instances, bool is_on);

  Account& account_;
  std::set<std::string> ours_;
  Instant needed_until_;
  Instant lifted_at_;
};

}  // namespace bellows::aws
