#include "cloud/azure/sizes.h"

#include <spdlog/spdlog.h>

#include "base/text.h"

namespace bellows::azure {
namespace {

constexpr std::string_view kTable =
#include "cloud/azure/size_table.inc"
    ;

constexpr std::string_view kPrefix = "standard_";

double amount(std::string_view text) {
  return std::clamp(parse_number(text).value_or(0), 0.0, 1e6);
}
std::int64_t count(std::string_view text) { return static_cast<std::int64_t>(amount(text)); }

// Standard_M8-2ms has 8 vCPUs, of which the guest gets 2.
std::int64_t usable_vcpus(std::string_view name, std::int64_t vcpus) {
  const std::size_t hyphen = name.find('-');
  if (hyphen == std::string_view::npos) return vcpus;
  const std::string_view rest = name.substr(hyphen + 1);
  return count(rest.substr(0, rest.find_first_not_of("0123456789")));
}

}  // namespace

std::optional<VmSize> built_in_size(std::string_view name) {
  static const std::string searched = lower(kTable);
  const std::string wanted = lower(name);
  if (!wanted.starts_with(kPrefix) || wanted.find_first_of(" :\n") != std::string::npos)
    return std::nullopt;
  const std::size_t start = searched.find(fmt::format(" {}:", wanted.substr(kPrefix.size())));
  if (start == std::string::npos) {
    return wanted.ends_with("_promo") ? built_in_size(name.substr(0, name.rfind('_')))
                                      : std::nullopt;
  }
  const std::size_t line = kTable.rfind('\n', start) + 1;
  const auto words = split(kTable.substr(line, kTable.find_first_of(" \n", start + 1) - line), ' ');
  const auto fields = split(words.back(), ':');
  return VmSize{.name = fmt::format("Standard_{}", fields[0]),
                .family = std::string(words[0]),
                .vcpus = count(fields[1]),
                .usable_vcpus = usable_vcpus(fields[0], count(fields[1])),
                .memory_gib = amount(fields[2]),
                .data_disks = count(fields[3]),
                .gpus = count(fields[4]),
                .is_arm = words[1] == "arm64",
                .hourly_price = amount(fields[5])};
}

std::optional<VmSize> parse_sku(const Json& json) {
  if (text_at(json, {"resourceType"}) != "virtualMachines") return std::nullopt;
  std::map<std::string_view, std::string_view> has;
  for (const Json& capability : items_at(json, {"capabilities"})) {
    has[text_at(capability, {"name"})] = text_at(capability, {"value"});
  }
  VmSize size{
      .name = std::string(text_at(json, {"name"})),
      .family = std::string(text_at(json, {"family"})),
      .vcpus = count(has["vCPUs"]),
      .usable_vcpus = count(has[has.contains("vCPUsAvailable") ? "vCPUsAvailable" : "vCPUs"]),
      .memory_gib = amount(has["MemoryGB"]),
      .data_disks = count(has["MaxDataDiskCount"]),
      .gpus = count(has["GPUs"]),
      .is_arm = lower(has["CpuArchitectureType"]) == "arm64"};
  for (const Json& restriction : items_at(json, {"restrictions"})) {
    size.is_restricted |= text_at(restriction, {"type"}) == "Location";
  }
  if (size.vcpus == 0 || size.memory_gib == 0) return std::nullopt;
  return size;
}

Task<bool> SizeCatalog::read_if_due(std::string location) {
  Region& region = regions_[location];
  if (arm_.loop().now() < region.due) co_return false;
  region.due = arm_.loop().now() + 24h;

  const auto listed = co_await arm_.list(
      CallKind::kSizes,
      arm_.catalog_url("skus", {{"$filter", fmt::format("location eq '{}'", location)}}),
      [&region](const Json& sku) {
        if (const auto size = parse_sku(sku)) region.sizes[lower(size->name)] = *size;
      });
  if (listed) co_return true;
  spdlog::info("Using the built-in table of VM sizes in {}: {}", location, listed.error().message);
  if (listed.error().kind != ErrorKind::kForbidden) region.due = arm_.loop().now() + 30min;
  co_return false;
}

std::optional<VmSize> SizeCatalog::find(const std::string& location, std::string_view name) const {
  auto known = built_in_size(name);
  const auto region = regions_.find(location);
  if (region == regions_.end()) return known;
  const auto listed = region->second.sizes.find(lower(name));
  if (listed == region->second.sizes.end()) return known;
  VmSize size = listed->second;
  if (known) size.hourly_price = known->hourly_price;
  return size;
}

}  // namespace bellows::azure
