#include "playground/azure/machine.h"

#include <algorithm>

namespace bellows::arm {
namespace {

constexpr std::string_view kPriority = "kubernetes.azure.com/scalesetpriority";

// The kernel and the hypervisor keep about this share of the nominal memory.
constexpr double kVisibleMemory = 0.977;

int reserved_millicores(int cores) {
  if (cores <= 2) return cores == 1 ? 60 : 100;
  return 140 + (10 * (cores - 4));
}

void add_amounts(Machine& machine, const Pool& pool, const VmSize& size) {
  const int cores = size.vcpus_available.value_or(size.vcpus);
  const auto memory_mib = static_cast<int>(size.memory_gib * 1024 * kVisibleMemory);
  const int reserved_mib = std::min((20 * pool.max_pods) + 50, memory_mib / 4) + 100;
  machine.capacity = {{"cpu", std::to_string(cores)},
                      {"memory", fmt::format("{}Mi", memory_mib)},
                      {"ephemeral-storage", fmt::format("{}Gi", pool.os_disk_gib)},
                      {"pods", std::to_string(pool.max_pods)}};
  if (size.gpus > 0) machine.capacity["nvidia.com/gpu"] = std::to_string(size.gpus);
  machine.allocatable = machine.capacity;
  machine.allocatable["cpu"] = fmt::format("{}m", (cores * 1000) - reserved_millicores(cores));
  machine.allocatable["memory"] = fmt::format("{}Mi", memory_mib - reserved_mib);
  machine.allocatable["ephemeral-storage"] = fmt::format("{}Gi", pool.os_disk_gib * 9 / 10);
}

}  // namespace

std::vector<VmSize> common_sizes() {
  return {{"Standard_B2s", "standardBSFamily", 2, 4, 4},
          {"Standard_D2s_v3", "standardDSv3Family", 2, 8, 4},
          {"Standard_D4s_v3", "standardDSv3Family", 4, 16, 8},
          {"Standard_D8s_v3", "standardDSv3Family", 8, 32, 16},
          {"Standard_D2s_v5", "standardDSv5Family", 2, 8, 4},
          {"Standard_D4s_v5", "standardDSv5Family", 4, 16, 8},
          {"Standard_D8s_v5", "standardDSv5Family", 8, 32, 16},
          {"Standard_D16s_v5", "standardDSv5Family", 16, 64, 32},
          {"Standard_D4as_v5", "standardDASv5Family", 4, 16, 8},
          {"Standard_D8as_v5", "standardDASv5Family", 8, 32, 16},
          {"Standard_D4ps_v5", "standardDPSv5Family", 4, 16, 8, 0, true},
          {"Standard_E4s_v5", "standardESv5Family", 4, 32, 8},
          {"Standard_E8s_v5", "standardESv5Family", 8, 64, 16},
          {"Standard_F4s_v2", "standardFSv2Family", 4, 8, 8},
          {"Standard_F8s_v2", "standardFSv2Family", 8, 16, 16},
          {"Standard_M8-2ms", "standardMSFamily", 8, 218.75, 8, 0, false, 2},
          {"Standard_NC4as_T4_v3", "Standard NCASv3_T4 Family", 4, 28, 8, 1}};
}

Tags node_labels(const Pool& pool) {
  Tags labels = pool.node_labels;
  if (pool.spot != Spot::kNo && !pool.agent_pool.empty()) labels.emplace(kPriority, "spot");
  return labels;
}

std::vector<std::string> node_taints(const Pool& pool) {
  std::vector<std::string> taints = pool.node_taints;
  const std::string spot = fmt::format("{}=spot:NoSchedule", kPriority);
  if (pool.spot != Spot::kNo && !pool.agent_pool.empty() && std::ranges::count(taints, spot) == 0) {
    taints.push_back(spot);
  }
  return taints;
}

Machine describe_machine(const Pool& pool, const Vm& vm, const VmSize& size,
                         const std::string& location, const std::string& resource_group) {
  Machine machine{vm.node_name, vm.provider_id, node_labels(pool), node_taints(pool)};
  add_amounts(machine, pool, size);

  const std::string zone = vm.zone.empty() ? "" : fmt::format("{}-{}", location, vm.zone);
  machine.labels.insert({{"kubernetes.io/hostname", vm.node_name},
                         {"kubernetes.io/os", "linux"},
                         {"kubernetes.io/arch", size.is_arm ? "arm64" : "amd64"},
                         {"node.kubernetes.io/instance-type", size.name},
                         {"topology.kubernetes.io/region", location},
                         {"topology.kubernetes.io/zone", zone.empty() ? "0" : zone},
                         {"topology.disk.csi.azure.com/zone", zone}});
  if (pool.agent_pool.empty()) return machine;

  machine.labels.insert({{"agentpool", pool.agent_pool},
                         {"kubernetes.azure.com/agentpool", pool.agent_pool},
                         {"kubernetes.azure.com/cluster", resource_group},
                         {"kubernetes.azure.com/mode", pool.is_system ? "system" : "user"}});
  if (size.gpus > 0) machine.labels.emplace("kubernetes.azure.com/accelerator", "nvidia");
  return machine;
}

}  // namespace bellows::arm
