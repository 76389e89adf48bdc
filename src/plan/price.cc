#include "plan/price.h"

#include <algorithm>

#include <fmt/format.h>

#include "model/node.h"

namespace bellows {

std::string_view name_of(PriceSource source) {
  return source == PriceSource::kSetting    ? "setting"
         : source == PriceSource::kProvider ? "provider"
                                            : "estimate";
}

Price& Price::operator+=(const Price& other) {
  hourly += other.hourly;
  if (other.hourly != 0) source = std::max(source, other.source);
  return *this;
}

std::string format_monthly(const Price& price) {
  return fmt::format("${:.2f} a month ({})", price.monthly(), name_of(price.source));
}

double estimate_hourly_price(const Resources& resources) {
  return kCoreRate * static_cast<double>(resources.cpu) / 1000 +
         kGiBRate * static_cast<double>(resources.memory) / kGiB +
         kGpuRate * static_cast<double>(gpu_count(resources));
}

}  // namespace bellows
