#include "control/groups/limits.h"

#include <algorithm>

namespace bellows {
namespace {

constexpr std::string_view kGpuPrefix = "--gpu-total=";

std::int64_t in_mib(std::int64_t gib) { return std::min(gib, INT64_MAX / 1024) * 1024; }

}  // namespace

Limits::Limits(const ClusterLimits& limits, const Fleet& fleet, const Placement& placement)
    : gpu_label_(fleet.traits().gpu_label), used_(fleet.totals().footprint) {
  if (limits.max_nodes > 0) limits_.push_back({std::string(kNodes), {0, limits.max_nodes}});
  limits_.push_back({std::string(kCores), limits.cores});
  limits_.push_back(
      {std::string(kMemory), {in_mib(limits.memory_gib.min), in_mib(limits.memory_gib.max)}});
  for (const ClusterLimits::Gpu& gpu : limits.gpus) {
    limits_.push_back({fmt::format("{}{}", kGpuPrefix, gpu.type), gpu.count, gpu.type});
  }

  for (const auto& [id, group] : fleet.groups()) {
    const auto& next = group.forecast.next();
    add(next.empty() ? Node() : next.front().node, group.awaited());
    if (next.empty() || group.census.count(Standing::kStarting) == 0) continue;
    // A starting node counts for the GPUs that it does not show yet.
    for (const Member& member : group.census.members()) {
      if (member.standing != Standing::kStarting) continue;
      add(placement.node(*member.node), -1);
      add(next.front().node, 1);
    }
  }
}

void Limits::add(const Node& node, int count) { used_.add(node, gpu_label_, count); }

std::vector<Quota> Limits::quotas_for(const Node& node) const {
  const Footprint footprint = Footprint::of(node, gpu_label_);
  std::vector<Quota> quotas;
  for (const Limit& limit : limits_) {
    if (const std::int64_t share = share_of(limit, footprint); share > 0) {
      const std::int64_t left = limit.range.max - share_of(limit, used_);
      quotas.push_back({limit.name, std::max<std::int64_t>(0, left), share});
    }
  }
  return quotas;
}

std::optional<std::string> Limits::needs(const Node& node) const {
  const Footprint footprint = Footprint::of(node, gpu_label_);
  for (const Limit& limit : limits_) {
    const std::int64_t share = share_of(limit, footprint);
    if (share > 0 && limit.range.min > 0 && share_of(limit, used_) - share < limit.range.min) {
      return limit.name;
    }
  }
  return std::nullopt;
}

std::string Limits::refusal_text(std::string_view quota) {
  const auto cluster_wide = [](std::string_view resource) {
    return fmt::format("exceeded quota: \"cluster-wide\", resources: {}", resource);
  };
  if (quota == kNodes) return "max total nodes in cluster reached";
  if (quota == kCores) return cluster_wide("cpu");
  if (quota == kMemory) return cluster_wide("memory");
  if (quota.starts_with(kGpuPrefix)) return cluster_wide(quota.substr(kGpuPrefix.size()));
  return fmt::format("exceeded quota: \"{}\"", quota);
}

std::optional<std::string> Limits::metric_reason(std::string_view limit) {
  if (limit == kCores) return "CpuResourceLimit";
  if (limit == kMemory) return "MemoryResourceLimit";
  return std::nullopt;
}

std::int64_t Limits::share_of(const Limit& limit, const Footprint& footprint) {
  if (limit.name == kNodes) return footprint.nodes;
  if (limit.name == kCores) return footprint.cores;
  if (limit.name == kMemory) return footprint.memory_mib;
  return value_under(footprint.gpus, limit.gpu_type);
}

}  // namespace bellows
