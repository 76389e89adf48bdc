#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace bellows {

// A Kubernetes quantity, in thousandths. Sums saturate, at about 8 Pi.
class Quantity {
 public:
  constexpr Quantity() = default;
  static constexpr Quantity from_milli(std::int64_t milli) { return Quantity(milli); }
  static constexpr Quantity from_units(std::int64_t units) {
    return Quantity(saturated(static_cast<__int128>(units) * 1000));
  }

  // "500m", "1.5Gi", "2e3". Anything finer than a thousandth rounds up.
  static Result<Quantity> parse(std::string_view text);

  constexpr std::int64_t milli() const { return milli_; }
  constexpr std::int64_t units() const { return milli_ / 1000 + (milli_ % 1000 > 0 ? 1 : 0); }

  friend constexpr Quantity operator+(Quantity a, Quantity b) {
    return Quantity(saturated(static_cast<__int128>(a.milli_) + b.milli_));
  }
  auto operator<=>(const Quantity&) const = default;

 private:
  constexpr explicit Quantity(std::int64_t milli) : milli_(milli) {}
  static constexpr std::int64_t saturated(__int128 value) {
    if (value > INT64_MAX) return INT64_MAX;
    return value < -INT64_MAX ? -INT64_MAX : static_cast<std::int64_t>(value);
  }

  std::int64_t milli_ = 0;
};

inline constexpr std::int64_t kMiB = std::int64_t{1} << 20;
inline constexpr std::int64_t kGiB = std::int64_t{1} << 30;

}  // namespace bellows
