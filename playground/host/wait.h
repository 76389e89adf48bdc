#pragma once

#include <functional>
#include <stdexcept>
#include <type_traits>

#include "base/result.h"
#include "base/time.h"

namespace bellows::playground {

// No test, demo or benchmark can go on when its set-up fails, so the playground throws.
template <typename... Args>
[[noreturn]] void give_up(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

template <typename T>
T must(Result<T> result) {
  if (!result) give_up("{}", result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// Long enough for a machine that is busy with other work.
inline constexpr Duration kPatience = 120s;

// Polls. False if the limit passed first.
[[nodiscard]] bool wait_until(const std::function<bool()>& condition, Duration limit = kPatience);

// Polls. False as soon as the condition fails.
[[nodiscard]] bool holds_for(Duration span, const std::function<bool()>& condition);

}  // namespace bellows::playground
