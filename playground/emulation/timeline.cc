#include "playground/emulation/timeline.h"

namespace bellows::emulation {

Timeline::Timeline() : thread_([this] { run(); }) {}

void Timeline::end() {
  std::unique_lock lock(mutex_);
  ending_ = true;
  changed_.notify_all();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

std::unique_lock<std::mutex> Timeline::enter() {
  std::unique_lock lock(mutex_);
  if (!paused_) run_timers(now());
  return lock;
}

void Timeline::after(Duration wait, Step step) {
  timers_.emplace(bellows::after(now(), wait), std::move(step));
  changed_.notify_all();
}

void Timeline::call_outside(Step call) {
  outside_.push_back(std::move(call));
  changed_.notify_all();
}

void Timeline::set_paused(bool paused) {
  paused_ = paused;
  changed_.notify_all();
}

void Timeline::settle() {
  std::unique_lock lock(mutex_);
  while (!timers_.empty() || !outside_.empty()) {
    run_timers(kNever);
    changed_.wait(lock, [this] { return outside_.empty(); });
  }
}

void Timeline::run_timers(Instant until) {
  while (!timers_.empty() && timers_.begin()->first <= until) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

void Timeline::run() {
  std::unique_lock lock(mutex_);
  while (!ending_) {
    if (!paused_) run_timers(now());
    if (!outside_.empty()) {
      const Step call = outside_.front();
      lock.unlock();
      call();
      lock.lock();
      outside_.pop_front();
      changed_.notify_all();
    } else if (paused_ || timers_.empty()) {
      changed_.wait(lock);
    } else {
      // A copy, since another thread may run that timer during the wait.
      const Instant due = std::min(timers_.begin()->first, now() + 1h);
      changed_.wait_until(lock, due);
    }
  }
}

}  // namespace bellows::emulation
