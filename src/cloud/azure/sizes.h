#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cloud/azure/arm_client.h"

namespace bellows::azure {

// A 0 is unknown.
struct VmSize {
  std::string name;
  std::string family;
  std::int64_t vcpus = 0;  // What quota counts.
  std::int64_t usable_vcpus = 0;
  double memory_gib = 0;
  std::int64_t data_disks = 0;
  std::int64_t gpus = 0;
  bool is_arm = false;
  bool is_restricted = false;  // The region does not offer it to this subscription.
  double hourly_price = 0;     // In US dollars: Linux, on demand, East US.
};

// Names match in any case.
std::optional<VmSize> built_in_size(std::string_view name);

// Nothing for a SKU that is not a VM size.
std::optional<VmSize> parse_sku(const Json& json);

// Sizes from the Resource SKUs API where it may be read, else from the built-in table.
class SizeCatalog {
 public:
  explicit SizeCatalog(ArmClient& arm) : arm_(arm) {}

  Task<bool> read_if_due(std::string location);  // Whether it did.
  std::optional<VmSize> find(const std::string& location, std::string_view name) const;

 private:
  struct Region {
    std::map<std::string, VmSize> sizes;  // By name in lower case.
    Instant due;
  };

  ArmClient& arm_;
  std::map<std::string, Region> regions_;
};

}  // namespace bellows::azure
