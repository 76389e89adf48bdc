#pragma once

#include <coroutine>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "net/task.h"

namespace bellows {

inline constexpr Duration kForever = Duration::max();

// Runs callbacks and coroutines on one thread. It must outlive everything that is given it.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  void run();  // Until stop(). It may be run again.

  // Runs until the task ends: for tests and one-shot commands.
  template <typename T>
  T run(Task<T> task);

  // These two may be called from any thread.
  void stop();
  void post(std::function<void()> callback);

  // Calls back on the loop each time the process gets one of these signals.
  void on_signals(const std::vector<int>& numbers, const std::function<void()>& callback);

  // The wall clock at start plus monotonic time since, so it never goes back.
  Instant now() const;

  Task<> sleep(Duration length);

  // Runs a blocking job on another thread. Cancelling does not stop the job, so it must own all
  // that it touches, and it may touch no Symbol.
  Task<> offload(std::function<void()> job);
  template <typename T>
  Task<T> compute(std::function<T()> job);

 private:
  friend class Timer;
  friend class SocketWatch;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// Calls back once, from the loop, unless it is first cancelled, set again or destroyed.
class Timer {
 public:
  explicit Timer(EventLoop& loop);
  ~Timer();

  void set(Duration wait, std::function<void()> callback);
  void set(Instant when, std::function<void()> callback);
  void cancel();
  bool is_set() const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

// Calls back whenever a socket, which it does not own, is ready in a way that is wanted.
class SocketWatch {
 public:
  enum class Ready { kToRead, kToWrite };

  SocketWatch(EventLoop& loop, int socket, std::function<void(Ready)> callback);
  ~SocketWatch();

  void want(bool read, bool write);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

// Owns running tasks, and cancels them when it goes: declare it after the members that they use.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  // Runs the task at once, up to its first wait. An exception that escapes it is logged.
  void spawn(Task<> task);

  // Not to be called from one of its own tasks.
  void cancel() { tasks_.clear(); }
  std::size_t size() const { return tasks_.size(); }

 private:
  Task<> supervise(Task<> task, std::list<std::optional<Task<>>>::iterator place);

  std::list<std::optional<Task<>>> tasks_;
};

// Wakes the tasks that wait, on a later turn of the loop. With none waiting, it is remembered for
// the next one.
class Signal {
 public:
  explicit Signal(EventLoop& loop) : loop_(loop) {}
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;

  void notify();
  Task<bool> wait(Duration timeout = kForever);  // False if the time ran out.

 private:
  struct Waiter;

  EventLoop& loop_;
  bool pending_ = false;
  std::vector<std::weak_ptr<Waiter>> waiters_;
};

// Lets so many tasks in at once, in order of arrival. With one place it is a mutex.
// It must outlive its permits, and the tasks that wait for one.
class Semaphore {
  struct Leave {
    std::list<Signal>::iterator place;
    void operator()(Semaphore* semaphore) const;
  };

 public:
  using Permit = std::unique_ptr<Semaphore, Leave>;  // Gives the place back when it goes.

  explicit Semaphore(EventLoop& loop, std::size_t places = 1) : loop_(loop), places_(places) {}

  Task<Permit> acquire();

 private:
  EventLoop& loop_;
  std::size_t places_;
  std::list<Signal> queue_;  // The first `places_` are in.
};

// Runs the tasks side by side until all have ended.
Task<> wait_for_all(EventLoop& loop, std::vector<Task<>> tasks);

// Cancels the task, and returns false, if it has not ended in time.
Task<bool> ends_within(EventLoop& loop, Duration limit, Task<> task);

// Makes a task without a result of one that has one.
template <typename T>
Task<> store(Task<T> task, std::optional<T>& into) {
  into.emplace(co_await task);
}

// Cancels the task, and fails with kUnavailable, if it has not ended in time.
template <typename T>
Task<Result<T>> with_timeout(EventLoop& loop, Duration limit, Task<Result<T>> task) {
  std::optional<Result<T>> result;
  co_await ends_within(loop, limit, store(std::move(task), result));
  if (result) co_return std::move(*result);
  co_return fail(ErrorKind::kUnavailable, "no answer within {}", format_duration(limit));
}

template <>
void EventLoop::run(Task<> task);

template <typename T>
T EventLoop::run(Task<T> task) {
  std::optional<T> result;
  run(store(std::move(task), result));
  return std::move(result).value();
}

template <typename T>
Task<T> EventLoop::compute(std::function<T()> job) {
  const auto result = std::make_shared<std::optional<T>>();
  co_await offload([result, job = std::move(job)] { result->emplace(job()); });
  co_return std::move(**result);
}

}  // namespace bellows
