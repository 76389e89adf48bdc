#pragma once

#include <optional>
#include <string>

#include "record/entry.h"

namespace bellows::record {

// Makes the recorded calls to a new core, until it first decides otherwise.
class Replay {
 public:
  struct Difference {
    std::int64_t step = 0;  // From 1.
    Instant at;
    std::string recorded;
    std::string replayed;
  };

  explicit Replay(const Started& started) : core_(started.options, started.traits) {}

  // Returns what the core had to say, if it was a step.
  std::vector<Notice> play(Entry entry);
  const Autoscaler& core() const { return core_; }

  // Of those that came out the same.
  std::int64_t steps() const { return steps_; }
  std::int64_t actions() const { return actions_; }
  const std::optional<Difference>& difference() const { return difference_; }

 private:
  void compare(const Decided& recorded);

  Autoscaler core_;
  Instant now_;
  Decided decided_;
  std::int64_t steps_ = 0;
  std::int64_t actions_ = 0;
  std::optional<Difference> difference_;
};

}  // namespace bellows::record
