#include "cloud/azure/resources.h"

#include "base/text.h"
#include "cloud/azure/errors.h"

namespace bellows::azure {
namespace {

constexpr std::int64_t kMostCounted = 1'000'000;

std::string lower_at(const Json& json, JsonPath path) { return lower(text_at(json, path)); }

std::optional<int> count_at(const Json& json, JsonPath path) {
  const auto count = integer_at(json, path);
  if (!count || *count < 0 || *count > kMostCounted) return std::nullopt;
  return static_cast<int>(*count);
}

std::vector<std::string> texts_at(const Json& json, JsonPath path) {
  std::vector<std::string> texts;
  for (const Json& item : items_at(json, path)) texts.emplace_back(text_at(item, {}));
  return texts;
}

std::int64_t pod_addresses(const Json& profile) {
  std::int64_t most = 0;
  for (const Json& card : items_at(profile, {"networkProfile", "networkInterfaceConfigurations"})) {
    most = std::max(most, std::ssize(items_at(card, {"properties", "ipConfigurations"})) - 1);
  }
  return most;
}

void read_statuses(const Json& view, Vm& vm) {
  for (const Json& status : items_at(view, {"statuses"})) {
    const auto parts = split(text_at(status, {"code"}), '/');
    if (parts.size() < 2) continue;
    if (lower(parts[0]) == "powerstate") {
      vm.power = lower(parts[1]);
    } else if (lower(parts[0]) == "provisioningstate") {
      if (vm.provisioning.empty()) vm.provisioning = lower(parts[1]);
      if (parts.size() < 3 || lower(parts[1]) != "failed") continue;
      vm.failure = classify(std::string(parts[2]), std::string(text_at(status, {"message"})),
                            ErrorKind::kUnavailable);
    }
  }
  for (const Json& extension : items_at(view, {"extensions"})) {
    if (lower_at(extension, {"name"}) != "vmsscse") continue;
    for (const Json& status : items_at(extension, {"statuses"})) {
      vm.bootstrap_failed |= lower_at(status, {"level"}) == "error";
    }
  }
}

AksState aks_state(const Json& properties) {
  return {lower_at(properties, {"provisioningState"}),
          lower_at(properties, {"powerState", "code"})};
}

Definition pool_size(std::string_view pool, const Json& properties, std::string_view size) {
  return {.name = fmt::format("{}/{}", pool, size),
          .kind = PoolKind::kVirtualMachines,
          .zones = texts_at(properties, {"availabilityZones"}),
          .tags = strings_at(properties, {"tags"}),
          .agent_pool = std::string(pool),
          .is_aks = true,
          .size = std::string(size),
          .etag = std::string(text_at(properties, {"eTag"})),
          .provisioning = lower_at(properties, {"provisioningState"}),
          .is_spot = lower_at(properties, {"scaleSetPriority"}) == "spot",
          .keeps_evicted = lower_at(properties, {"scaleSetEvictionPolicy"}) == "deallocate",
          .is_windows = lower_at(properties, {"osType"}) == "windows",
          .has_ephemeral_disk = lower_at(properties, {"osDiskType"}) == "ephemeral",
          .os_disk_gib = count_at(properties, {"osDiskSizeGB"}).value_or(0)};
}

}  // namespace

Definition parse_scale_set(const Json& json) {
  const Json& properties = value_at(json, {"properties"});
  const Json& profile = value_at(properties, {"virtualMachineProfile"});
  const Json& disk = value_at(profile, {"storageProfile", "osDisk"});
  const Tags tags = strings_at(json, {"tags"});
  const std::string priority = lower_at(profile, {"priority"});
  const bool is_spot = priority == "spot" || priority == "low";
  return {.name = std::string(text_at(json, {"name"})),
          .id = std::string(text_at(json, {"id"})),
          .kind = lower_at(properties, {"orchestrationMode"}) == "flexible" ? PoolKind::kFlexible
                                                                            : PoolKind::kUniform,
          .location = lower_at(json, {"location"}),
          .zones = texts_at(json, {"zones"}),
          .tags = tags,
          .agent_pool = pool_name(tags),
          .is_aks = is_aks_managed(tags),
          .size = std::string(text_at(json, {"sku", "name"})),
          .capacity = count_at(json, {"sku", "capacity"}),
          .etag = std::string(text_at(json, {"etag"})),
          .provisioning = lower_at(properties, {"provisioningState"}),
          .image = lower_at(profile, {"storageProfile", "imageReference", "id"}),
          .overprovisions = bool_at(properties, {"overprovision"}).value_or(false),
          .is_spot = is_spot,
          .keeps_evicted = is_spot && lower_at(profile, {"evictionPolicy"}) != "delete" &&
                           !bool_at(properties, {"spotRestorePolicy", "enabled"}).value_or(false),
          .is_windows = value_at(profile, {"osProfile", "windowsConfiguration"}).is_object() ||
                        lower_at(disk, {"osType"}) == "windows",
          .has_ephemeral_disk = lower_at(disk, {"diffDiskSettings", "option"}) == "local",
          .os_disk_gib = count_at(disk, {"diskSizeGB"}).value_or(0),
          .disk_tier = std::string(text_at(disk, {"managedDisk", "storageAccountType"})),
          .pod_addresses = pod_addresses(profile)};
}

Vm parse_vm(const Json& json) {
  const std::string_view id = text_at(json, {"id"});
  const Json& view = value_at(json, {"properties", "instanceView"});
  Vm vm{.instance_id = std::string(id.substr(id.rfind('/') + 1)),
        .provider_id = "azure://" + lower(id),
        .unique_id = std::string(text_at(json, {"properties", "vmId"})),
        .provisioning = lower_at(json, {"properties", "provisioningState"}),
        .image = lower_at(json, {"properties", "storageProfile", "imageReference", "id"}),
        .has_view = view.is_object()};
  read_statuses(view, vm);
  if (vm.provisioning == "failed" && !vm.failure) {
    vm.failure = classify("ProvisioningFailed", "Azure gives no cause", ErrorKind::kUnavailable);
  }
  return vm;
}

AgentPool parse_agent_pool(std::string_view name, const Json& properties,
                           std::string_view location) {
  const Json& scale = value_at(properties, {"virtualMachinesProfile", "scale"});
  AgentPool pool{.name = std::string(name),
                 .state = aks_state(properties),
                 .is_autoscaled = bool_at(properties, {"enableAutoScaling"}).value_or(false) ||
                                  !value_at(scale, {"autoscale"}).empty(),
                 .is_system = lower_at(properties, {"mode"}) == "system",
                 .max_pods = count_at(properties, {"maxPods"}).value_or(0),
                 .version = std::string(text_at(properties, {"orchestratorVersion"})),
                 .labels = strings_at(properties, {"nodeLabels"}),
                 .taints = texts_at(properties, {"nodeTaints"})};
  const auto sizes = pool.is_autoscaled && items_at(scale, {"manual"}).empty()
                         ? items_at(properties, {"virtualMachineNodesStatus"})
                         : items_at(scale, {"manual"});
  for (const Json& entry : sizes) {
    Definition& size =
        pool.sizes.emplace_back(pool_size(name, properties, text_at(entry, {"size"})));
    size.location = location;
    size.capacity = count_at(entry, {"count"});
  }
  return pool;
}

ManagedCluster parse_cluster(const Json& json) {
  ManagedCluster cluster{.state = aks_state(value_at(json, {"properties"})),
                         .location = lower_at(json, {"location"})};
  for (const Json& profile : items_at(json, {"properties", "agentPoolProfiles"})) {
    cluster.pools.push_back(
        parse_agent_pool(text_at(profile, {"name"}), profile, cluster.location));
  }
  return cluster;
}

}  // namespace bellows::azure
