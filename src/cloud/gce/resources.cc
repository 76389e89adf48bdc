#include "cloud/gce/resources.h"

#include "base/text.h"
#include "cloud/gce/errors.h"

namespace bellows::gce {
namespace {

constexpr std::int64_t kLargest = 100'000'000;  // No product of it with a GiB overflows.

// 64-bit integers come as strings.
std::int64_t amount_at(const Json& json, JsonPath path) {
  const auto amount =
      integer_at(json, path).value_or(parse_integer(text_at(json, path)).value_or(0));
  return std::clamp<std::int64_t>(amount, 0, kLargest);
}

std::int64_t count_gpus(std::span<const Json> cards, std::string_view type,
                        std::string_view count) {
  std::int64_t gpus = 0;
  for (const Json& card : cards) {
    if (last_segment(text_at(card, {type})).starts_with("nvidia-"))
      gpus += amount_at(card, {count});
  }
  return gpus;
}

Blueprint parse_blueprint(const Json& manager) {
  std::string_view link = text_at(manager, {"instanceTemplate"});
  for (const Json& version : items_at(manager, {"versions"})) {
    // A canary has a size; the version without one makes all other instances.
    const Json& size = value_at(version, {"targetSize"});
    if (size.contains("fixed") || size.contains("percent")) continue;
    if (const auto own = text_at(version, {"instanceTemplate"}); !own.empty()) link = own;
  }
  const Json& overrides = value_at(manager, {"allInstancesConfig", "properties"});
  Blueprint blueprint{.template_path = std::string(resource_path(link)),
                      .labels = strings_at(overrides, {"labels"})};
  if (const Json& kube_env = value_at(overrides, {"metadata", "kube-env"}); kube_env.is_string()) {
    blueprint.kube_env = kube_env.get<std::string>();
  }
  for (const Json& choice :
       value_at(manager, {"instanceFlexibilityPolicy", "instanceSelections"})) {
    for (const Json& type : items_at(choice, {"machineTypes"})) {
      blueprint.machine_types.emplace_back(last_segment(text_at(type, {})));
    }
  }
  return blueprint;
}

InstanceState state_of(std::string_view action, std::string_view status) {
  if (action == "DELETING" || action == "ABANDONING") return InstanceState::kDeleting;
  if (action.starts_with("CREATING") || action == "RECREATING" || action == "STARTING" ||
      action == "RESUMING") {
    return InstanceState::kCreating;
  }
  const bool is_at_rest = status == "SUSPENDED" || status == "STOPPED" || status == "TERMINATED";
  if (action == "STOPPING" || action == "SUSPENDING" || (action == "NONE" && is_at_rest)) {
    return InstanceState::kStopped;
  }
  return InstanceState::kRunning;
}

}  // namespace

std::int64_t Manager::machines() const {
  std::int64_t count = -standby;
  for (const auto& [action, instances] : actions) {
    if (!action.starts_with("creating") && action != "deleting" && action != "abandoning") {
      count += instances;
    }
  }
  return count;
}

Manager parse_manager(const Json& json) {
  const std::string_view base = text_at(json, {"baseInstanceName"});
  Manager manager{
      .name = std::string(text_at(json, {"name"})),
      .base_name = std::string(base.substr(0, base.find("-#"))),  // "vm-###" numbers them.
      .blueprint = parse_blueprint(json),
      .standby = static_cast<int>(amount_at(json, {"targetSuspendedSize"}) +
                                  amount_at(json, {"targetStoppedSize"})),
      .is_rolling_out = text_at(json, {"updatePolicy", "type"}) == "PROACTIVE" &&
                        bool_at(json, {"status", "versionTarget", "isReached"}) == false,
      .autoscaler = std::string(last_segment(text_at(json, {"status", "autoscaler"})))};
  if (manager.base_name.empty()) manager.base_name = manager.name;
  if (const auto target = integer_at(json, {"targetSize"}); target >= 0 && target <= kLargest) {
    manager.target = static_cast<int>(*target);
  }
  for (const auto& [action, count] : value_at(json, {"currentActions"}).items()) {
    if (const std::int64_t some = amount_at(count, {}); some > 0) manager.actions[action] = some;
  }
  return manager;
}

std::optional<Instance> parse_member(const Json& json, const Zone& zone) {
  // The URL has the project's ID, as a Node does, even if we know the project by its number.
  auto name = parse_instance_url(text_at(json, {"instance"}));
  if (!name) name = ZonalName{zone, std::string(text_at(json, {"name"}))};
  if (!is_resource_name(name->name)) return std::nullopt;

  const std::string_view status = text_at(json, {"instanceStatus"});
  Instance instance{.id = InstanceId(name->name),
                    .provider_id = name->provider_id(),
                    .node = NodeName(name->name),
                    .state = state_of(text_at(json, {"currentAction"}), status)};

  // The error of an earlier attempt can outlast one that has worked.
  if (instance.state != InstanceState::kCreating || status == "RUNNING") return instance;
  auto failure = failure_of(items_at(json, {"lastAttempt", "errors", "errors"}));
  const bool is_unborn = status.empty() || status == "PROVISIONING" || status == "STAGING";
  if (failure && (is_unborn || failure->code != kOtherCode)) {
    instance.state = InstanceState::kFailed;
    instance.failure = std::move(failure);
  }
  return instance;
}

InstanceTemplate parse_template(const Json& json) {
  const Json& properties = value_at(json, {"properties"});
  InstanceTemplate result{
      .machine_type = std::string(last_segment(text_at(properties, {"machineType"}))),
      .labels = strings_at(properties, {"labels"}),
      .is_spot = bool_at(properties, {"scheduling", "preemptible"}) == true ||
                 text_at(properties, {"scheduling", "provisioningModel"}) == "SPOT",
      .gpus = count_gpus(items_at(properties, {"guestAccelerators"}), "acceleratorType",
                         "acceleratorCount")};
  for (const Json& item : items_at(properties, {"metadata", "items"})) {
    if (text_at(item, {"key"}) == "kube-env") result.kube_env = text_at(item, {"value"});
  }
  for (const Json& disk : items_at(properties, {"disks"})) {
    if (bool_at(disk, {"boot"}) == true) {
      result.boot_disk_gib = amount_at(disk, {"initializeParams", "diskSizeGb"});
    }
    if (text_at(disk, {"type"}) == "SCRATCH") ++result.local_ssds;
  }
  return result;
}

Result<MachineType> parse_machine_type(const Json& json) {
  MachineType type{.name = std::string(text_at(json, {"name"})),
                   .cpus = amount_at(json, {"guestCpus"}),
                   .memory = amount_at(json, {"memoryMb"}) * kMiB,
                   .gpus = count_gpus(items_at(json, {"accelerators"}), "guestAcceleratorType",
                                      "guestAcceleratorCount"),
                   .is_arm = text_at(json, {"architecture"}) == "ARM64",
                   .is_shared_core = bool_at(json, {"isSharedCpu"}) == true};
  if (type.cpus == 0 || type.memory == 0) return invalid("it has no guestCpus or memoryMb");
  return type;
}

std::optional<MachineType> parse_custom_type(std::string_view name) {
  auto parts = split(name, '-');
  if (!parts.empty() && parts.back() == "ext") parts.pop_back();
  if (parts.size() == 3) parts.insert(parts.begin(), "n1");
  if (parts.size() != 4 || parts[1] != "custom") return std::nullopt;

  const bool is_shared =
      parts[0] == "e2" && (parts[2] == "micro" || parts[2] == "small" || parts[2] == "medium");
  const std::int64_t cpus = is_shared ? 2 : parse_integer(parts[2]).value_or(0);
  const std::int64_t mib = parse_integer(parts[3]).value_or(0);
  if (std::min(cpus, mib) <= 0 || std::max(cpus, mib) > kLargest) return std::nullopt;
  return MachineType{
      .name = std::string(name), .cpus = cpus, .memory = mib * kMiB, .is_shared_core = is_shared};
}

}  // namespace bellows::gce
