#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "base/time.h"

namespace bellows::emulation {

// The emulator's one lock, its timers, and the thread that runs them and calls the outside.
class Timeline {
 public:
  using Step = std::function<void()>;

  Timeline();
  ~Timeline() { end(); }

  // Joins the thread, so that what its steps use can be destroyed.
  void end();

  static Instant now() { return std::chrono::system_clock::now(); }

  // Takes the lock and runs the timers that are due, so that a slow outside call delays none.
  [[nodiscard]] std::unique_lock<std::mutex> enter();

  // These need the lock.
  void after(Duration wait, Step step);
  void call_outside(Step call);  // It runs without the lock.
  void set_paused(bool paused);

  // Runs every timer now, and those they set, and waits for the outside calls.
  void settle();

 private:
  void run();
  void run_timers(Instant until);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Instant, Step> timers_;
  std::deque<Step> outside_;  // The first stays until it has returned.
  bool paused_ = false;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace bellows::emulation
