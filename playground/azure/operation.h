#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "playground/emulation/timeline.h"

namespace bellows::arm {

using emulation::Timeline;

struct Failure {
  std::string code;
  std::string message;
};

// A long operation. It ends when the last of its tasks has.
struct Operation {
  std::string id;
  Instant started = Timeline::now();
  std::optional<Instant> ended;
  std::optional<Failure> failure;
  bool is_canceled = false;
  int tasks = 0;
  std::function<void()> then;

  void fail(Failure cause) {
    if (!ended && !failure) failure = std::move(cause);
  }

  void end_task() {
    if (--tasks > 0) return;
    if (!ended) ended = Timeline::now();
    if (then) std::exchange(then, {})();
  }
};

using OperationPtr = std::shared_ptr<Operation>;

}  // namespace bellows::arm
