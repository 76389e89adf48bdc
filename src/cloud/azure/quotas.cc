#include "cloud/azure/quotas.h"

#include <spdlog/spdlog.h>

#include "base/text.h"

namespace bellows::azure {
namespace {

// In refreshes.
constexpr int kReadEvery = 10;
constexpr int kAskAgainAfter = 60;
constexpr int kLessonLasts = 5;

constexpr std::int64_t kMostCores = 1'000'000'000;
constexpr std::string_view kRegional = "cores";
constexpr std::string_view kSpot = "lowPriorityCores";

std::string key_of(std::string_view name) {
  std::string key = lower(name);
  std::erase(key, ' ');
  return key;
}

std::vector<std::string_view> names_for(const Definition& pool, const VmSize& size) {
  if (pool.is_spot) return {kSpot};
  return {size.family, kRegional};
}

std::int64_t bounded(std::int64_t cores) { return std::clamp<std::int64_t>(cores, 0, kMostCores); }

std::optional<std::int64_t> number_after(std::string_view text, std::string_view lead) {
  const std::size_t start = text.find(lead);
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(start + lead.size());
  const auto number = parse_integer(rest.substr(0, rest.find_first_not_of("0123456789")));
  return number ? std::optional(bounded(*number)) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> remaining_in(std::string_view refusal) {
  const auto limit = number_after(refusal, "Current Limit: ");
  const auto usage = number_after(refusal, "Current Usage: ");
  if (limit && usage) return bounded(*limit - *usage);
  return number_after(refusal, "remaining ");  // As AKS words it.
}

Task<> Quotas::read_if_due(std::string location) {
  Region& region = regions_[location];
  if (arm_.loop().now() < region.due) co_return;
  region.due = arm_.loop().now() + kReadEvery * refresh_;

  const std::int64_t orders = region.orders;
  std::map<std::string, std::int64_t> left;
  const auto listed = co_await arm_.list(
      CallKind::kUsage,
      arm_.catalog_url(fmt::format("locations/{}/usages", url_escape(location)), {}),
      [&left](const Json& usage) {
        const auto limit = integer_at(usage, {"limit"});
        const auto used = integer_at(usage, {"currentValue"});
        if (limit >= 0 && used)
          left[key_of(text_at(usage, {"name", "value"}))] = bounded(*limit) - bounded(*used);
      });
  const bool is_forbidden = !listed && listed.error().kind == ErrorKind::kForbidden;
  if (is_forbidden) region.due = arm_.loop().now() + kAskAgainAfter * refresh_;
  if (!std::exchange(region.is_forbidden, is_forbidden) && is_forbidden) {
    spdlog::info("Quota in {} will be learned from refusals: {}", location, listed.error().message);
  }
  if (orders != region.orders) {  // The figures may predate an order.
    if (!is_forbidden) region.due = Instant();
    co_return;
  }
  for (auto& entry : region.allowances) entry.second.read.reset();
  for (const auto& [key, cores] : left) region.allowances[key].read = cores;
}

std::vector<Quota> Quotas::of(const Definition& pool, const VmSize& size) const {
  std::vector<Quota> quotas;
  const auto region = regions_.find(pool.location);
  if (region == regions_.end()) return quotas;
  for (const auto name : names_for(pool, size)) {
    const auto found = region->second.allowances.find(key_of(name));
    if (found == region->second.allowances.end()) continue;
    const Allowance& allowance = found->second;
    auto left = allowance.read;
    if (arm_.loop().now() < allowance.learned_until)
      left = std::min(allowance.learned, left.value_or(kMostCores));
    if (left)
      quotas.push_back({fmt::format("{} in {}", name, pool.location), bounded(*left), size.vcpus});
  }
  return quotas;
}

void Quotas::spend(const Definition& pool, const VmSize& size, int machines) {
  Region& region = regions_[pool.location];
  ++region.orders;
  for (const auto name : names_for(pool, size)) {
    Allowance& allowance = region.allowances[key_of(name)];
    if (allowance.read) *allowance.read -= machines * size.vcpus;
    allowance.learned -= machines * size.vcpus;
  }
}

void Quotas::learn(const Definition& pool, const VmSize& size, const Error& refusal) {
  const auto left = remaining_in(refusal.message);
  if (!left) return;
  const auto names = names_for(pool, size);
  const auto name = lower(refusal.message).contains("regional") ? names.back() : names.front();
  Allowance& allowance = regions_[pool.location].allowances[key_of(name)];
  allowance.learned = *left;
  allowance.learned_until = arm_.loop().now() + kLessonLasts * refresh_;
}

void Quotas::doubt(const std::string& location) {
  Region& region = regions_[location];
  if (!region.is_forbidden) region.due = Instant();
  for (auto& entry : region.allowances) entry.second.learned_until = Instant();
}

}  // namespace bellows::azure
