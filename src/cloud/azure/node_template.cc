#include "cloud/azure/node_template.h"

#include "base/text.h"
#include "model/volume.h"

namespace bellows::azure {
namespace {

constexpr std::int64_t kUsualMaxPods = 110;
constexpr std::int64_t kFewestMaxPods = 10;
constexpr std::string_view kPriorityLabel = "kubernetes.azure.com/scalesetpriority";
constexpr std::string_view kNvidiaGpu = "nvidia.com/gpu";

std::string_view accelerator_resource(const VmSize& size) {
  const std::string name = lower(size.name);
  if (name.starts_with("standard_np"))
    return "xilinx.com/fpga-xilinx_u250_gen3x16_xdma_shell_2_1-0";
  const bool is_amd = name.contains("_mi") || name.contains("_v620") || name.contains("_v710") ||
                      (name.starts_with("standard_nv") && name.ends_with("as_v4"));
  return is_amd ? "amd.com/gpu" : kNvidiaGpu;
}

std::int64_t max_pods(const Definition& definition, const AgentPool* agent_pool) {
  if (agent_pool != nullptr && agent_pool->max_pods > 0) return agent_pool->max_pods;
  return definition.pod_addresses >= kFewestMaxPods ? definition.pod_addresses : kUsualMaxPods;
}

// Versions come as "1.28.5" from the pool and as "Kubernetes:1.28.5" from a tag.
bool predates_1_29(const Definition& definition, const AgentPool* agent_pool) {
  const std::string version =
      agent_pool ? agent_pool->version : tag_value(definition.tags, "aks-managed-orchestrator");
  const auto parts = split(version, '.');
  return parts.size() >= 2 && parse_integer(parts[1]).value_or(29) < 29;
}

std::int64_t tiered_memory_reserve(std::int64_t memory) {
  constexpr std::pair<std::int64_t, std::int64_t> kGibAndPercent[] = {
      {4, 25}, {4, 20}, {8, 10}, {112, 6}, {1 << 20, 2}};
  std::int64_t reserve = 0;
  for (const auto& [gib, percent] : kGibAndPercent) {
    const std::int64_t part = std::min(memory, gib * kGiB);
    reserve += part * percent / 100;
    memory -= part;
  }
  return reserve;
}

// The kubelet's default eviction thresholds, and what AKS reserves on top.
Resources reserved(const Definition& definition, const AgentPool* agent_pool,
                   const Resources& capacity) {
  Resources kept{.memory = capacity.memory > 0 ? 100 * kMiB : 0,
                 .ephemeral_storage = capacity.ephemeral_storage / 10};
  if (!definition.is_aks || capacity.cpu == 0) return kept;
  const std::int64_t cores = capacity.cpu / 1000;
  kept.cpu = cores < 2 ? 60 : cores < 4 ? 100 : 140 + 10 * (cores - 4);
  kept.memory = predates_1_29(definition, agent_pool)
                    ? tiered_memory_reserve(capacity.memory) + 750 * kMiB
                    : kept.memory + std::min((20 * capacity.pods + 50) * kMiB, capacity.memory / 4);
  if (definition.is_windows) kept.memory += 2 * kGiB;
  kept.memory = std::min(kept.memory, capacity.memory);
  return kept;
}

Labels zone_labels(std::string_view zone, std::string_view disk_zone) {
  return {{kZoneLabel.str(), zone}, {kBetaZoneLabel.str(), zone}, {kDiskZoneLabel, disk_zone}};
}

void add_standard_labels(const Definition& definition, const std::optional<VmSize>& size,
                         NodeTemplate& node) {
  const std::string_view os = definition.is_windows ? "windows" : "linux";
  const std::string_view arch = size && size->is_arm ? "arm64" : "amd64";
  node.labels.overlay({{kOsLabel.str(), os},
                       {"beta.kubernetes.io/os", os},
                       {kInstanceTypeLabel.str(), definition.size},
                       {"beta.kubernetes.io/instance-type", definition.size},
                       {kRegionLabel.str(), definition.location},
                       {kBetaRegionLabel.str(), definition.location}});
  (size ? node.labels : node.guessed_labels)
      .overlay({{kArchLabel.str(), arch}, {"beta.kubernetes.io/arch", arch}});

  for (const auto& number : definition.zones) {
    const std::string zone = fmt::format("{}-{}", definition.location, number);
    node.zones.push_back(zone_labels(zone, zone));
  }
  if (node.zones.empty()) node.guessed_labels.overlay(zone_labels("0", ""));
  if (node.zones.size() == 1) node.labels.overlay(std::exchange(node.zones, {}).front());
}

void predict_labels(const Definition& definition, NodeTemplate& node) {
  const auto predict = [&](std::string_view name, std::string_view value) {
    if (value.empty()) return;
    node.guessed_labels.overlay(
        {{name, value}, {fmt::format("kubernetes.azure.com/{}", name), value}});
  };
  predict("agentpool", definition.agent_pool);
  predict("storageprofile", definition.has_ephemeral_disk ? "ephemeral" : "managed");
  predict("storagetier", definition.disk_tier);
  if (node.capacity.get(Symbol(kNvidiaGpu)) > 0) predict("accelerator", "nvidia");
}

void add_agent_pool(const AgentPool& pool, Group& group) {
  NodeTemplate& node = group.node_template;
  node.labels.overlay({{kAgentPoolLabel, pool.name},
                       {"kubernetes.azure.com/mode", pool.is_system ? "system" : "user"}});
  for (const auto& [key, value] : pool.labels) node.labels.set(Symbol(key), Symbol(value));
  for (const auto& text : pool.taints) {
    if (const auto taint = parse_taint(text)) {
      add_taint(node, *taint);
    } else {
      group.problems.push_back(
          fmt::format("nodeTaints of the pool {}: {}", pool.name, taint.error().message));
    }
  }
}

void add_size(const VmSize& size, Group& group) {
  NodeTemplate& node = group.node_template;
  node.capacity.cpu = size.usable_vcpus * 1000;
  node.capacity.memory = static_cast<std::int64_t>(size.memory_gib * static_cast<double>(kGiB));
  node.capacity.set(Symbol(accelerator_resource(size)), size.gpus);
  if (size.data_disks > 0)
    node.attach_limits[Symbol("disk.csi.azure.com")] = static_cast<int>(size.data_disks);
  if (size.hourly_price > 0)
    group.hourly_price = size.hourly_price * (group.is_spot ? kSpotShareOfPrice : 1);
  if (size.is_restricted) {
    group.problems.push_back(
        fmt::format("the region does not offer {} to this subscription", size.name));
  }
}

}  // namespace

void describe_nodes(const Definition& definition, const std::optional<VmSize>& size,
                    const AgentPool* agent_pool, bool predicts_labels, Group& group) {
  if (definition.is_aks && !definition.agent_pool.empty()) {
    group.sure_labels = {{kAgentPoolLabel, definition.agent_pool}};
  }
  group.is_spot = definition.is_spot;
  group.is_burstable = lower(definition.size).starts_with("standard_b");

  NodeTemplate& node = group.node_template;
  node.machine_type = definition.size;
  node.capacity.pods = max_pods(definition, agent_pool);
  node.capacity.ephemeral_storage = definition.os_disk_gib * kGiB;
  if (size) add_size(*size, group);
  node.reserved = reserved(definition, agent_pool, node.capacity);

  node.guessed_labels = plain_tag_labels(definition.tags);
  add_standard_labels(definition, size, node);
  if (predicts_labels) predict_labels(definition, node);
  if (agent_pool != nullptr) add_agent_pool(*agent_pool, group);
  if (definition.is_aks && definition.is_spot) {
    node.labels.set(Symbol(kPriorityLabel), Symbol("spot"));
    add_taint(node, {Symbol(kPriorityLabel), Symbol("spot"), Effect::kNoSchedule});
  }

  std::ranges::move(apply_template_tags(definition.tags, node), std::back_inserter(group.problems));
  for (const auto& label : node.labels) node.guessed_labels.erase(label.first);
  if (node.capacity.cpu == 0 || node.capacity.memory == 0) {
    group.problems.push_back(fmt::format(
        "the size \"{}\" is unknown: to grow from zero, set the tags {}resources_cpu and _memory",
        definition.size, kTemplatePrefix));
  }
}

}  // namespace bellows::azure
