#pragma once

#include <expected>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace bellows {

// One kind for each cause that a caller acts on differently.
enum class ErrorKind {
  kInvalid,      // The input is wrong; the same call will fail again.
  kNotFound,     // The thing does not exist.
  kConflict,     // The thing changed since it was read; nothing was written.
  kForbidden,    // Credentials or permission are missing.
  kThrottled,    // Refused for now: a rate limit, or a disruption budget.
  kQuota,        // The account may not have more.
  kOutOfStock,   // The cloud has no more.
  kUnavailable,  // No usable answer; a write may or may not have happened.
};

struct Error {
  ErrorKind kind = ErrorKind::kInvalid;
  std::string message;
  std::string code;  // The other side's own name for the cause, if it gave one.

  bool operator==(const Error&) const = default;
};

template <typename T = void>
using Result = std::expected<T, Error>;

template <typename... Args>
std::unexpected<Error> fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{kind, fmt::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Error> invalid(fmt::format_string<Args...> format, Args&&... args) {
  return fail(ErrorKind::kInvalid, format, std::forward<Args>(args)...);
}

// Passes an error on, saying where it happened.
inline std::unexpected<Error> within(std::string_view place, Error error) {
  error.message = fmt::format("{}: {}", place, error.message);
  return std::unexpected(std::move(error));
}

}  // namespace bellows
