#include "control/groups/limits.h"

#include <algorithm>

namespace bellows {
namespace {

const Symbol kTypeLabel("type");
constexpr std::string_view kGpuPrefix = "--gpu-total=";

std::int64_t in_mib(std::int64_t gib) { return std::min(gib, INT64_MAX / 1024) * 1024; }

}  // namespace

Limits::Limits(const ClusterLimits& limits, const Fleet& fleet, const Placement& placement)
    : gpu_label_(fleet.traits().gpu_label) {
  if (limits.max_nodes > 0) limits_.push_back({std::string(kNodes), {0, limits.max_nodes}});
  limits_.push_back({std::string(kCores), limits.cores});
  limits_.push_back(
      {std::string(kMemory), {in_mib(limits.memory_gib.min), in_mib(limits.memory_gib.max)}});
  for (const ClusterLimits::Gpu& gpu : limits.gpus) {
    limits_.push_back({fmt::format("{}{}", kGpuPrefix, gpu.type), gpu.count, 0, gpu.type});
  }

  for (const NodeId id : fleet.totals().serving) add(placement.node(id), 1);
  for (const auto& [id, group] : fleet.groups()) {
    const auto& next = group.forecast.next();
    add(next.empty() ? Node() : next.front().node, group.awaited());
    if (next.empty()) continue;
    // A starting node counts for the GPUs that it does not show yet.
    for (const Member& member : group.census.members()) {
      if (member.standing != Standing::kStarting) continue;
      add(placement.node(*member.node), -1);
      add(next.front().node, 1);
    }
  }
}

void Limits::add(const Node& node, int count) {
  if (node.labels.get(kTypeLabel) == "virtual-kubelet") return;
  for (Limit& limit : limits_) {
    limit.used += std::min<std::int64_t>(share_of(limit, node), INT32_MAX) * count;  // No overflow.
  }
}

std::vector<Quota> Limits::quotas_for(const Node& node) const {
  std::vector<Quota> quotas;
  for (const Limit& limit : limits_) {
    if (const std::int64_t share = share_of(limit, node); share > 0) {
      quotas.push_back(
          {limit.name, std::max<std::int64_t>(0, limit.range.max - limit.used), share});
    }
  }
  return quotas;
}

std::optional<std::string> Limits::needs(const Node& node) const {
  for (const Limit& limit : limits_) {
    const std::int64_t share = share_of(limit, node);
    if (share > 0 && limit.range.min > 0 && limit.used - share < limit.range.min) return limit.name;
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

std::int64_t Limits::share_of(const Limit& limit, const Node& node) const {
  if (limit.name == kNodes) return 1;
  if (limit.name == kCores) return Quantity::from_milli(node.capacity.cpu).units();
  if (limit.name == kMemory) return node.capacity.memory / kMiB;
  return node.labels.get(gpu_label_) == limit.gpu_type ? gpu_count(node.allocatable) : 0;
}

}  // namespace bellows
