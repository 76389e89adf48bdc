#include "cloud/aws/sizes.h"

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace bellows::aws {
namespace {

constexpr int kMostVcpus = 192;  // Above this, memory no longer keeps step.

// "large" is 2.
int units_of(std::string_view size) {
  if (size == "medium") return 1;
  if (size == "large") return 2;
  if (size == "xlarge") return 4;
  if (!size.ends_with("xlarge")) return 0;
  const std::int64_t times = parse_integer(size.substr(0, size.find('x'))).value_or(0);
  return times > 0 && times <= kMostVcpus / 4 ? static_cast<int>(4 * times) : 0;
}

}  // namespace

std::optional<InstanceType> size_from_name(const std::string& name) {
  const auto parts = split(name, '.');
  if (parts.size() != 2 || parts[0].size() < 2) return std::nullopt;
  const std::string_view family = parts[0];
  const int units = units_of(parts[1]);
  InstanceType type{.name = name, .is_arm = family.substr(2).starts_with('g')};

  if (family == "t3" || family == "t3a" || family == "t4g") {
    const std::map<std::string_view, int> small{{"nano", 512}, {"micro", 1024}, {"small", 2048}};
    type.vcpus = std::max(2, units);
    type.memory_mib = small.contains(parts[1]) ? small.at(parts[1]) : units * 4096;
    type.is_burstable = true;
  } else if (absl::ascii_isdigit(family[1]) && family[1] >= '5') {
    type.vcpus = units;
    type.memory_mib = units * (family[0] == 'c'   ? 2048
                               : family[0] == 'm' ? 4096
                               : family[0] == 'r' ? 8192
                                                  : 0);
  }
  if (type.memory_mib == 0) return std::nullopt;
  return type;
}

}  // namespace bellows::aws
