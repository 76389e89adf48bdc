#include "net/event_loop.h"

#include <array>
#include <thread>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <spdlog/spdlog.h>

namespace bellows {
namespace {

// Suspends, and hands the coroutine to whatever will resume it.
template <typename Park>
struct Suspend : std::suspend_always {
  explicit Suspend(Park how) : park(std::move(how)) {}
  void await_suspend(std::coroutine_handle<> handle) { park(handle); }

  Park park;
};

void await_signals(asio::signal_set& signals, const std::function<void()>& callback) {
  signals.async_wait([&signals, callback](const asio::error_code& error, int) {
    if (error) return;
    await_signals(signals, callback);
    callback();
  });
}

Task<> then(Task<> task, std::exception_ptr& thrown, std::function<void()> ended) {
  try {
    co_await task;
  } catch (...) {
    thrown = std::current_exception();
  }
  ended();
}

}  // namespace

struct EventLoop::Parts {
  // Shared with offloaded jobs, which may end after the loop has.
  std::shared_ptr<asio::io_context> io = std::make_shared<asio::io_context>(1);
  asio::executor_work_guard<asio::io_context::executor_type> work{io->get_executor()};
  std::list<asio::signal_set> signals;
  Instant wall_start = std::chrono::system_clock::now();
  std::chrono::steady_clock::time_point steady_start = std::chrono::steady_clock::now();
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  parts_->io->run();
  parts_->io->restart();
}

template <>
void EventLoop::run(Task<> task) {
  bool ended = false;
  std::exception_ptr thrown;
  Scope scope;
  scope.spawn(then(std::move(task), thrown, [&] { ended = true; }));
  while (!ended) {
    if (parts_->io->run_one() == 0) parts_->io->restart();
  }
  if (thrown) std::rethrow_exception(thrown);
}

void EventLoop::stop() { parts_->io->stop(); }

void EventLoop::post(std::function<void()> callback) {
  asio::post(*parts_->io, std::move(callback));
}

void EventLoop::on_signals(const std::vector<int>& numbers, const std::function<void()>& callback) {
  asio::signal_set& signals = parts_->signals.emplace_back(*parts_->io);
  for (const int number : numbers) signals.add(number);
  await_signals(signals, callback);
}

Instant EventLoop::now() const {
  return parts_->wall_start + (std::chrono::steady_clock::now() - parts_->steady_start);
}

Task<> EventLoop::sleep(Duration length) {
  Timer timer(*this);
  co_await Suspend([&](std::coroutine_handle<> self) { timer.set(length, self); });
}

Task<> EventLoop::offload(std::function<void()> job) {
  const auto done = std::make_shared<Signal>(*this);
  std::thread([io = parts_->io, job = std::move(job), waiting = std::weak_ptr(done)] {
    job();
    asio::post(*io, [waiting] {
      if (const auto signal = waiting.lock()) signal->notify();
    });
  }).detach();
  co_await done->wait();
}

struct Timer::Parts {
  explicit Parts(EventLoop& owner) : loop(owner), timer(*owner.parts_->io) {}

  EventLoop& loop;
  asio::steady_timer timer;
  std::function<void()> callback;
  std::uint64_t round = 0;  // Asio cannot take back a handler that is already queued.
};

Timer::Timer(EventLoop& loop) : parts_(std::make_shared<Parts>(loop)) {}
Timer::~Timer() = default;

void Timer::set(Duration wait, std::function<void()> callback) {
  cancel();
  parts_->callback = std::move(callback);
  const auto fire = [weak = std::weak_ptr(parts_), round = parts_->round](auto&&...) {
    const auto parts = weak.lock();
    if (parts && parts->round == round) std::exchange(parts->callback, nullptr)();
  };
  if (wait <= 0s) {
    asio::post(*parts_->loop.parts_->io, fire);
  } else if (wait != kForever) {
    parts_->timer.expires_after(wait);
    parts_->timer.async_wait(fire);
  }
}

void Timer::set(Instant when, std::function<void()> callback) {
  const Instant now = parts_->loop.now();
  set(when == kNever ? kForever : std::max(when, now) - now, std::move(callback));
}

void Timer::cancel() {
  ++parts_->round;
  parts_->callback = nullptr;
  parts_->timer.cancel();
}

bool Timer::is_set() const { return parts_->callback != nullptr; }

struct SocketWatch::Parts : std::enable_shared_from_this<Parts> {
  struct Interest {
    bool wanted = false;
    bool awaited = false;
  };

  Parts(asio::io_context& io, int socket, std::function<void(Ready)> on_ready)
      : descriptor(io, socket), callback(std::move(on_ready)) {}

  Interest& interest(Ready ready) { return interests[ready == Ready::kToRead ? 0 : 1]; }

  void await(Ready ready) {
    if (!interest(ready).wanted || std::exchange(interest(ready).awaited, true)) return;
    using Descriptor = asio::posix::stream_descriptor;
    descriptor.async_wait(ready == Ready::kToRead ? Descriptor::wait_read : Descriptor::wait_write,
                          [self = shared_from_this(), ready](const asio::error_code&) {
                            if (self->interest(ready).wanted) self->callback(ready);
                            self->interest(ready).awaited = false;
                            self->await(ready);
                          });
  }

  asio::posix::stream_descriptor descriptor;
  std::function<void(Ready)> callback;
  std::array<Interest, 2> interests;
};

SocketWatch::SocketWatch(EventLoop& loop, int socket, std::function<void(Ready)> callback)
    : parts_(std::make_shared<Parts>(*loop.parts_->io, socket, std::move(callback))) {}

SocketWatch::~SocketWatch() {
  want(false, false);
  parts_->descriptor.release();
}

void SocketWatch::want(bool read, bool write) {
  parts_->interest(Ready::kToRead).wanted = read;
  parts_->interest(Ready::kToWrite).wanted = write;
  parts_->await(Ready::kToRead);
  parts_->await(Ready::kToWrite);
}

void Scope::spawn(Task<> task) {
  const auto place = tasks_.emplace(tasks_.end());
  place->emplace(supervise(std::move(task), place)).handle_.resume();
}

Task<> Scope::supervise(Task<> task, std::list<std::optional<Task<>>>::iterator place) {
  try {
    co_await task;
  } catch (const std::exception& error) {
    spdlog::error("A task ended with an internal error: {}", error.what());
  }
  co_await Suspend([this, place](std::coroutine_handle<>) { tasks_.erase(place); });
}

struct Signal::Waiter {
  explicit Waiter(EventLoop& loop) : timer(loop) {}

  Timer timer;
  std::coroutine_handle<> task;
  bool notified = false;
};

void Signal::notify() {
  pending_ = true;
  for (const auto& weak : waiters_) {
    const auto waiter = weak.lock();
    if (!waiter) continue;
    pending_ = false;
    if (!std::exchange(waiter->notified, true)) waiter->timer.set(0s, waiter->task);
  }
}

Task<bool> Signal::wait(Duration timeout) {
  if (std::exchange(pending_, false)) co_return true;
  const auto waiter = std::make_shared<Waiter>(loop_);
  std::erase_if(waiters_, [](const auto& weak) { return weak.expired(); });
  waiters_.push_back(waiter);
  co_await Suspend([&](std::coroutine_handle<> self) {
    waiter->task = self;
    waiter->timer.set(timeout, self);
  });
  co_return waiter->notified;
}

Task<Semaphore::Permit> Semaphore::acquire() {
  const auto place = queue_.emplace(queue_.end(), loop_);
  Permit permit(this, Leave{place});
  if (queue_.size() > places_) co_await place->wait();
  co_return permit;
}

void Semaphore::Leave::operator()(Semaphore* semaphore) const {
  auto& queue = semaphore->queue_;
  queue.erase(place);
  const auto places = static_cast<std::ptrdiff_t>(semaphore->places_);
  if (std::ssize(queue) >= places) std::next(queue.begin(), places - 1)->notify();
}

Task<> wait_for_all(EventLoop& loop, std::vector<Task<>> tasks) {
  Signal one_ended(loop);
  std::exception_ptr thrown;
  Scope scope;
  for (Task<>& task : tasks) {
    scope.spawn(then(std::move(task), thrown, [&] { one_ended.notify(); }));
  }
  while (scope.size() > 0) co_await one_ended.wait();
  if (thrown) std::rethrow_exception(thrown);
}

Task<bool> ends_within(EventLoop& loop, Duration limit, Task<> task) {
  Signal ended(loop);
  std::exception_ptr thrown;
  Scope scope;
  scope.spawn(then(std::move(task), thrown, [&] { ended.notify(); }));
  const bool in_time = co_await ended.wait(limit);
  if (thrown) std::rethrow_exception(thrown);
  co_return in_time;
}

}  // namespace bellows
