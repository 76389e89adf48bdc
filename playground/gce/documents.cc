#include "playground/gce/documents.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace bellows::gcp {
namespace {

std::string link(std::string_view path) {
  return fmt::format("https://www.googleapis.com/compute/v1/projects/{}/{}", kProject, path);
}

std::string link(std::string_view zone, std::string_view collection, std::string_view name) {
  return link(fmt::format("zones/{}/{}/{}", zone, collection, name));
}

std::string id_of(const std::string& name) {
  return std::to_string(std::hash<std::string>()(name));
}

std::string template_link(const GroupState& group) {
  return link("global/instanceTemplates/" + group.template_name());
}

Json errors_of(const Failure& failure) {
  return {{"errors", Json::array({{{"code", failure.code}, {"message", failure.message}}})}};
}

std::string kube_env_of(const GroupSpec& spec) {
  std::vector<std::string> labels;
  labels.reserve(spec.node_labels.size());
  for (const auto& [key, value] : spec.node_labels)
    labels.push_back(fmt::format("{}={}", key, value));
  return fmt::format(
      "CLUSTER_NAME: playground\n"
      "AUTOSCALER_ENV_VARS: {};kube_reserved=cpu=80m,memory=1Gi;node_labels={};node_taints={}\n",
      spec.variables.empty() ? "os=linux" : spec.variables, fmt::join(labels, ","),
      fmt::join(spec.node_taints, ","));
}

}  // namespace

Json manager_document(const GroupState& group) {
  const GroupSpec& spec = group.spec;
  std::map<std::string, int> actions = {
      {"none", 0}, {"creating", 0}, {"recreating", 0}, {"deleting", 0}, {"abandoning", 0}};
  int suspended = 0;
  for (const auto& [name, vm] : group.vms) {
    ++actions[lower(vm.action)];
    if (vm.status == "SUSPENDED") ++suspended;
  }
  Json manager = {{"kind", "compute#instanceGroupManager"},
                  {"id", id_of(spec.name)},
                  {"name", spec.name},
                  {"zone", link("zones/" + spec.zone)},
                  {"selfLink", link(spec.zone, "instanceGroupManagers", spec.name)},
                  {"instanceGroup", group_url(spec)},
                  {"baseInstanceName", spec.name},
                  {"instanceTemplate", template_link(group)},
                  {"versions", Json::array({{{"instanceTemplate", template_link(group)},
                                             {"targetSize", {{"calculated", spec.size}}}}})},
                  {"targetSize", spec.size},
                  {"targetStoppedSize", 0},
                  {"targetSuspendedSize", suspended},
                  {"currentActions", actions},
                  {"listManagedInstancesResults", "PAGINATED"},
                  {"updatePolicy", {{"type", "OPPORTUNISTIC"}}},
                  {"status",
                   {{"isStable", actions["none"] == std::ssize(group.vms)},
                    {"versionTarget", {{"isReached", true}}}}}};
  manager.merge_patch(spec.manager);
  return manager;
}

Json member_document(const GroupState& group, const Vm& vm) {
  Json member = {{"name", vm.name},
                 {"instance", link(group.spec.zone, "instances", vm.name)},
                 {"currentAction", vm.action},
                 {"version", {{"instanceTemplate", template_link(group)}}}};
  if (!vm.status.empty()) member.update({{"id", id_of(vm.name)}, {"instanceStatus", vm.status}});
  if (vm.last_error) member["lastAttempt"] = {{"errors", errors_of(*vm.last_error)}};
  return member;
}

Json template_document(const GroupState& group) {
  const Json boot_disk = {
      {"boot", true},
      {"type", "PERSISTENT"},
      {"initializeParams", {{"diskSizeGb", "100"}, {"diskType", "pd-balanced"}}}};
  const Json kube_env = {{"key", "kube-env"},
                         {"value", kube_env_of(group.spec) + group.spec.kube_env}};
  Json properties = {{"machineType", group.spec.machine_type},
                     {"disks", Json::array({boot_disk})},
                     {"metadata", {{"items", Json::array({kube_env})}}},
                     {"scheduling", {{"preemptible", false}, {"provisioningModel", "STANDARD"}}}};
  properties.merge_patch(group.spec.properties);
  return {{"kind", "compute#instanceTemplate"},
          {"id", id_of(group.template_name())},
          {"name", group.template_name()},
          {"selfLink", template_link(group)},
          {"properties", properties}};
}

Json machine_type_document(const std::string& zone, const std::string& name, MachineShape shape) {
  Json type = {{"kind", "compute#machineType"},
               {"name", name},
               {"zone", zone},
               {"selfLink", link(zone, "machineTypes", name)},
               {"guestCpus", shape.cpus},
               {"memoryMb", shape.memory_mib},
               {"isSharedCpu", name == "e2-medium"},
               {"architecture", name.starts_with("t2a-") ? "ARM64" : "X86_64"}};
  if (name.starts_with("g2-")) {
    type["accelerators"].push_back(
        {{"guestAcceleratorType", "nvidia-l4"}, {"guestAcceleratorCount", 1}});
  }
  return type;
}

Json region_document() {
  Json region = {{"kind", "compute#region"}, {"name", kRegion}, {"status", "UP"}};
  for (const char zone : {'a', 'b', 'c'}) {
    region["zones"].push_back(link(fmt::format("zones/{}-{}", kRegion, zone)));
  }
  return region;
}

Json operation_document(const Operation& operation) {
  Json document = {{"kind", "compute#operation"},
                   {"id", id_of(operation.name)},
                   {"name", operation.name},
                   {"operationType", operation.type},
                   {"zone", link("zones/" + operation.zone)},
                   {"selfLink", link(operation.zone, "operations", operation.name)},
                   {"targetLink", link(operation.zone, "instanceGroupManagers", operation.group)},
                   {"status", operation.is_done ? "DONE" : "RUNNING"},
                   {"progress", operation.is_done ? 100 : 0}};
  if (operation.is_done && operation.failure) {
    document.update({{"error", errors_of(*operation.failure)}, {"httpErrorStatusCode", 400}});
  }
  return document;
}

Reply error_reply(int status, std::string_view reason, std::string_view message) {
  const Json detail = {{"domain", "global"}, {"reason", reason}, {"message", message}};
  return emulation::json_reply(
      {{"error", {{"code", status}, {"message", message}, {"errors", Json::array({detail})}}}},
      status);
}

}  // namespace bellows::gcp
