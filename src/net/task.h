#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace bellows {

namespace detail {

template <typename T>
struct TaskValue {
  void return_value(T result) { value.emplace(std::move(result)); }
  T take() { return std::move(*value); }

  std::optional<T> value;
};

template <>
struct TaskValue<void> {
  void return_void() {}
  void take() {}
};

}  // namespace detail

// A coroutine that starts when it is awaited, or spawned in a Scope. Destroying it cancels it,
// with whatever it awaits. Since it starts late, it should take its arguments by value.
template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : detail::TaskValue<T> {
    using Handle = std::coroutine_handle<promise_type>;

    struct ResumeAwaiter : std::suspend_always {
      std::coroutine_handle<> await_suspend(Handle self) noexcept { return self.promise().awaiter; }
    };

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeAwaiter final_suspend() noexcept { return {}; }
    void unhandled_exception() { exception = std::current_exception(); }

    std::coroutine_handle<> awaiter = std::noop_coroutine();
    std::exception_ptr exception;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool await_ready() const noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiter) noexcept {
    handle_.promise().awaiter = awaiter;
    return handle_;
  }
  T await_resume() {
    if (handle_.promise().exception) std::rethrow_exception(handle_.promise().exception);
    return handle_.promise().take();
  }

 private:
  friend class Scope;

  explicit Task(typename promise_type::Handle handle) : handle_(handle) {}

  typename promise_type::Handle handle_;
};

}  // namespace bellows
