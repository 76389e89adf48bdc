#pragma once

#include <algorithm>
#include <functional>

#include "net/retry.h"

namespace bellows {

template <typename T>
struct Expiring {
  T value;
  Duration lifetime{};  // From now. kForever if it does not expire.
};

// Keeps one credential, and renews it before it expires. Callers share one renewal, and one that
// failed is not tried again at once.
template <typename T>
class Renewed {
 public:
  using Fetch = std::function<Task<Result<Expiring<T>>>()>;

  Renewed(EventLoop& loop, Fetch fetch) : loop_(loop), fetch_(std::move(fetch)), renewing_(loop) {}

  Task<Result<T>> get() {
    const auto permit = co_await renewing_.acquire();
    if (loop_.now() >= ask_at_) take(co_await fetch_());
    // A credential outlasts a failed renewal.
    if (loop_.now() < expires_) co_return value_;
    co_return std::unexpected(failure_);
  }

  // The cloud refused it, so the next call fetches another.
  void reject(const T& value) {
    if (value == value_ && loop_.now() < expires_) expires_ = ask_at_ = Instant();
  }

  // For a fetch that is about to fail with this response: heeds its Retry-After.
  void heed(const HttpResponse& refusal) {
    const Instant now = loop_.now();
    ask_at_ = after(now, std::min<Duration>(retry_after(refusal, now).value_or(0s), 1h));
  }

 private:
  static constexpr Duration kRenewalLead = 5min;

  void take(Result<Expiring<T>> fetched) {
    if (!fetched) {
      failure_ = std::move(fetched.error());
      ask_at_ = std::max(ask_at_, loop_.now() + delay_.next());
      return;
    }
    const Duration lifetime = std::max<Duration>(fetched->lifetime, 1s);
    value_ = std::move(fetched->value);
    expires_ = after(loop_.now(), lifetime);
    ask_at_ = expires_ - std::min(kRenewalLead, lifetime / 2);
    delay_.reset();
  }

  EventLoop& loop_;
  Fetch fetch_;
  Semaphore renewing_;

  T value_{};
  Instant expires_;
  Instant ask_at_;  // When to renew or, after a failure, to try again.
  Error failure_;
  RetryDelay delay_{1s, 1min};
};

}  // namespace bellows
