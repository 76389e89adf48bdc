#include "playground/azure/compute_documents.h"

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace bellows::arm {
namespace {

std::string_view name_of(Provisioning state) {
  constexpr std::string_view kNames[] = {"Creating", "Updating", "Succeeded", "Failed", "Deleting"};
  return kNames[std::to_underlying(state)];
}

std::string_view name_of(Power state) {
  constexpr std::string_view kNames[] = {"", "starting", "running", "deallocating", "deallocated"};
  return kNames[std::to_underlying(state)];
}

Tags tags_of(const Pool& pool) {
  Tags tags = pool.tags;
  if (!pool.agent_pool.empty()) {
    tags.insert({{"aks-managed-poolName", pool.agent_pool},
                 {"aks-managed-orchestrator", "Kubernetes:1.34.0"},
                 {"aks-managed-resourceNameSuffix", "24569115"}});
  }
  return tags;
}

Json storage_profile(const Pool& pool) {
  Json disk = {{"osType", "Linux"},
               {"createOption", "FromImage"},
               {"caching", "ReadOnly"},
               {"managedDisk", {{"storageAccountType", "Premium_LRS"}}},
               {"diskSizeGB", pool.os_disk_gib}};
  if (pool.has_ephemeral_disk) disk["diffDiskSettings"] = {{"option", "Local"}};
  return {{"osDisk", disk}};
}

Json os_profile(const std::string& name_key, const std::string& name) {
  return {{name_key, name},
          {"adminUsername", "azureuser"},
          {"linuxConfiguration", {{"disablePasswordAuthentication", true}}}};
}

void add_priority(Json& profile, const Pool& pool) {
  if (pool.spot == Spot::kNo) return;
  profile["priority"] = "Spot";
  profile["evictionPolicy"] = pool.spot == Spot::kDelete ? "Delete" : "Deallocate";
  profile["billingProfile"] = {{"maxPrice", -1}};
}

Json machine_document(const Cloud& cloud, const PoolState& pool, const Vm& vm) {
  const Options& options = cloud.options;
  const std::string group = options.shouts_resource_group
                                ? absl::AsciiStrToUpper(options.resource_group)
                                : options.resource_group;
  Json document = {{"name", vm.name},
                   {"id", cloud.compute.vm_id(pool.spec, vm, group)},
                   {"type", "Microsoft.Compute/virtualMachines"},
                   {"location", options.location}};
  if (!vm.zone.empty()) document["zones"] = Json::array({vm.zone});
  return document;
}

void add_details(Json& document, const PoolState& pool, const Vm& vm, bool with_view) {
  document["etag"] = "\"1\"";
  if (const Tags tags = tags_of(pool.spec); !tags.empty()) document["tags"] = tags;
  document["properties"] = {{"provisioningState", name_of(vm.provisioning)},
                            {"hardwareProfile", {{"vmSize", pool.spec.size}}},
                            {"storageProfile", storage_profile(pool.spec)},
                            {"osProfile", os_profile("computerName", vm.node_name)}};
  if (with_view) document["properties"]["instanceView"] = instance_view(pool, vm);
}

}  // namespace

std::string scale_set_id(const Cloud& cloud, const Pool& pool) {
  return fmt::format("{}/providers/Microsoft.Compute/virtualMachineScaleSets/{}",
                     cloud.node_group_scope(), pool.name);
}

std::string etag_of(const PoolState& pool) { return fmt::format("\"{}\"", pool.etag); }

Json scale_set_document(const Cloud& cloud, const PoolState& pool) {
  const Pool& spec = pool.spec;
  Json profile = {{"osProfile", os_profile("computerNamePrefix", lower(spec.name))},
                  {"storageProfile", storage_profile(spec)}};
  add_priority(profile, spec);
  if (!spec.custom_data.empty()) profile["osProfile"]["customData"] = spec.custom_data;

  const bool has_failed = !pool.operations.empty() && pool.operations.back()->failure;
  const std::string_view at_rest = has_failed ? "Failed" : "Succeeded";
  Json properties = {
      {"singlePlacementGroup", false},
      {"orchestrationMode", spec.kind == PoolKind::kUniform ? "Uniform" : "Flexible"},
      {"upgradePolicy", {{"mode", "Manual"}}},
      {"virtualMachineProfile", profile},
      {"provisioningState", pool.is_busy() ? "Updating" : at_rest},
      {"timeCreated", format_time(pool.created)}};
  if (spec.kind == PoolKind::kUniform) properties["overprovision"] = false;
  if (spec.restores_spot) {
    properties["spotRestorePolicy"] = {{"enabled", true}, {"restoreTimeout", "PT1H"}};
  }

  Json document = {
      {"name", spec.name},
      {"id", scale_set_id(cloud, spec)},
      {"type", "Microsoft.Compute/virtualMachineScaleSets"},
      {"location", cloud.options.location},
      {"sku", {{"name", spec.size}, {"tier", "Standard"}, {"capacity", pool.capacity()}}},
      {"etag", etag_of(pool)},
      {"properties", properties}};
  if (const Tags tags = tags_of(spec); !tags.empty()) document["tags"] = tags;
  if (!spec.zones.empty()) document["zones"] = spec.zones;
  return document;
}

Json instance_view(const PoolState& pool, const Vm& vm) {
  const bool failed = vm.provisioning == Provisioning::kFailed;
  const std::string state = lower(name_of(vm.provisioning));
  Json provisioning = {
      {"code", fmt::format("ProvisioningState/{}{}", state, failed ? "/" + vm.error_code : "")},
      {"level", failed ? "Error" : "Info"},
      {"displayStatus", "Provisioning " + state},
      {"time", format_time(pool.created)}};
  if (failed) provisioning["message"] = fmt::format("Provisioning ended with {}.", vm.error_code);

  Json view = {{"computerName", vm.node_name}, {"statuses", Json::array({provisioning})}};
  if (vm.power != Power::kUnknown) {
    view["statuses"].push_back({{"code", fmt::format("PowerState/{}", name_of(vm.power))},
                                {"level", "Info"},
                                {"displayStatus", fmt::format("VM {}", name_of(vm.power))}});
  }
  if (failed && vm.power == Power::kRunning) {
    view["extensions"].push_back({{"name", "vmssCSE"}, {"statuses", Json::array({provisioning})}});
  }
  return view;
}

Json instance_document(const Cloud& cloud, const PoolState& pool, const Vm& vm, bool with_view) {
  Json document = machine_document(cloud, pool, vm);
  document["instanceId"] = vm.id;
  if (pool.spec.kind != PoolKind::kUniform) return document;
  add_details(document, pool, vm, with_view);
  document["type"] = "Microsoft.Compute/virtualMachineScaleSets/virtualMachines";
  document["sku"] = {{"name", pool.spec.size}, {"tier", "Standard"}};
  document["properties"]["latestModelApplied"] = true;
  return document;
}

Json vm_document(const Cloud& cloud, const PoolState& pool, const Vm& vm, bool with_view) {
  Json document = machine_document(cloud, pool, vm);
  add_details(document, pool, vm, with_view);
  add_priority(document["properties"], pool.spec);
  if (pool.spec.kind == PoolKind::kFlexible) {
    document["properties"]["virtualMachineScaleSet"] = {{"id", scale_set_id(cloud, pool.spec)}};
  }
  return document;
}

}  // namespace bellows::arm
