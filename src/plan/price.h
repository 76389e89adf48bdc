#pragma once

#include <string>
#include <string_view>

#include "model/resources.h"

namespace bellows {

// From the surest to the least sure.
enum class PriceSource { kSetting, kProvider, kEstimate };

// "setting", "provider" or "estimate". Whatever shows money shows this with it.
std::string_view name_of(PriceSource source);

struct Price {
  double hourly = 0;  // In US dollars, unless the user prices every group in something else.
  PriceSource source = PriceSource::kEstimate;

  double monthly() const { return hourly * 730; }

  // A sum is only as sure as its least sure part.
  Price& operator+=(const Price& other);
  Price operator*(double factor) const { return {hourly * factor, source}; }
  bool operator==(const Price&) const = default;
};

// Where a sum begins.
inline constexpr Price kFree{0, PriceSource::kSetting};

// "$140.16 a month (estimate)".
std::string format_monthly(const Price& price);

// Dollars an hour for one of each.
inline constexpr double kCoreRate = 0.0365;
inline constexpr double kGiBRate = 0.0033;
inline constexpr double kGpuRate = 0.7;

// A list price that the resources would have, for a group that has no price of its own.
double estimate_hourly_price(const Resources& resources);

}  // namespace bellows
