#include "cloud/aws/resources.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "cloud/aws/ini.h"

namespace bellows::aws {
namespace {

constexpr int kLargestGroup = 100'000;
constexpr int kDeepestRequirement = 6;

// EC2's replies spell a list "cpuManufacturerSet", Auto Scaling's "CpuManufacturers", and the
// request "CpuManufacturer".
std::string request_name(Xml xml, bool is_list) {
  std::string name = xml.name();
  if (is_list && name.ends_with("Set")) name.resize(name.size() - 3);
  if (is_list && name.ends_with('s')) name.pop_back();
  if (!name.empty()) name[0] = absl::ascii_toupper(name[0]);
  return name;
}

void flatten(Xml xml, const std::string& path, int depth, Query& into) {
  if (depth > kDeepestRequirement) return;
  const auto is_item = [](Xml child) {
    return child.name() == std::string_view("member") || child.name() == std::string_view("item");
  };
  int number = 0;
  for (const Xml child : xml.children()) {
    if (child.type() != pugi::node_element) {
      into.emplace_back(path, child.value());
    } else {
      const std::string name = is_item(child) ? std::to_string(++number)
                                              : request_name(child, is_item(child.first_child()));
      flatten(child, fmt::format("{}.{}", path, name), depth + 1, into);
    }
  }
}

Query parse_requirements(Xml xml) {
  Query query;
  flatten(xml, "InstanceRequirements", 0, query);
  return query;
}

TemplateRef parse_template_ref(Xml xml) {
  const std::string version = text_in(xml, "Version");
  return {text_in(xml, "LaunchTemplateId"), text_in(xml, "LaunchTemplateName"),
          version.empty() ? "$Default" : version};
}

Recipe parse_recipe(Xml xml, const Tags& tags) {
  const Xml policy = xml.child("MixedInstancesPolicy");
  Recipe recipe{
      .launch_configuration = text_in(xml, "LaunchConfigurationName"),
      .launch_template = parse_template_ref(xml.child("LaunchTemplate")),
      .is_spot = count_in(policy, "InstancesDistribution/OnDemandPercentageAboveBaseCapacity")
                     .value_or(100) < 100,
      .eks_cluster = value_of(tags, {"eks:cluster-name"}),
      .eks_node_group = value_of(tags, {"eks:nodegroup-name"})};
  if (recipe.launch_template.empty()) {
    recipe.launch_template =
        parse_template_ref(element_at(policy, "LaunchTemplate/LaunchTemplateSpecification"));
  }
  for (const Xml item : items_in(policy, "LaunchTemplate/Overrides")) {
    recipe.overrides.push_back(
        {{text_in(item, "InstanceType"), parse_requirements(item.child("InstanceRequirements")),
          text_in(item, "ImageId")},
         parse_template_ref(item.child("LaunchTemplateSpecification"))});
  }
  return recipe;
}

std::optional<InstanceState> state_of(std::string_view lifecycle) {
  if (lifecycle.starts_with("Pending")) return InstanceState::kCreating;
  if (lifecycle.starts_with("Terminat")) return InstanceState::kDeleting;
  if (lifecycle.starts_with("Warmed") || lifecycle.starts_with("Detach") ||
      lifecycle.ends_with("Standby")) {
    return std::nullopt;
  }
  return InstanceState::kRunning;
}

std::string why_unusable(Xml xml) {
  for (const char* name : {"DesiredCapacity", "MinSize", "MaxSize"}) {
    if (!count_in(xml, name)) return fmt::format("AWS gave no valid {}", name);
  }
  if (count_in(xml, "DesiredCapacity") > kLargestGroup) {
    return fmt::format("its desired capacity is above {}", kLargestGroup);
  }
  if (!text_in(xml, "Status").empty()) return "its status is: " + text_in(xml, "Status");
  if (const auto unit = text_in(xml, "DesiredCapacityType"); !unit.empty() && unit != "units") {
    return fmt::format("its DesiredCapacityType is {}, so its size is no count of instances", unit);
  }
  for (const Xml item : items_in(xml, "MixedInstancesPolicy/LaunchTemplate/Overrides")) {
    if (count_in(item, "WeightedCapacity") > 1) {
      return "it has a WeightedCapacity above 1, so its size is no count of instances";
    }
  }
  return "";
}

// As bootstrap.sh, nodeadm and Bottlerocket are told it. The last word counts.
int max_pods_in(const std::string& user_data) {
  const std::string text = lower(base64_decode(user_data).value_or(""));
  for (const std::string_view key : {"max-pods", "maxpods"}) {
    for (std::size_t at = text.rfind(key); at != std::string::npos && at > 0;
         at = text.rfind(key, at - 1)) {
      const std::size_t start = text.find_first_not_of("\"'=: ", at + key.size());
      if (start == std::string::npos) continue;
      const std::size_t end = text.find_first_not_of("0123456789", start);
      const auto pods = parse_integer(std::string_view(text).substr(start, end - start));
      if (pods && *pods <= kLargestGroup) return static_cast<int>(*pods);
    }
  }
  return 0;
}

int largest_volume(Xml xml, const char* list, const char* size) {
  int largest = 0;
  for (const Xml item : items_in(xml, list)) {
    largest = std::max(largest, count_in(item, size).value_or(0));
  }
  return largest;
}

// The VPC CNI uses one network card, keeps each interface's first address, and allows for two
// pods on the host's network.
std::int64_t pod_addresses(Xml network) {
  const std::int64_t interfaces =
      count_in(element_at(network, "networkCards").first_child(), "maximumNetworkInterfaces")
          .value_or(count_in(network, "maximumNetworkInterfaces").value_or(0));
  const int addresses = count_in(network, "ipv4AddressesPerInterface").value_or(0);
  return interfaces > 0 && addresses > 0 ? interfaces * (addresses - 1) + 2 : 0;
}

std::string gpu_resource_of(const std::string& manufacturer) {
  if (lower(manufacturer) == "amd") return "amd.com/gpu";
  return lower(manufacturer) == "habana" ? "habana.ai/gaudi" : "nvidia.com/gpu";
}

}  // namespace

const Machine* Asg::find(std::string_view id) const {
  const auto found = std::ranges::lower_bound(machines, id, std::less(), &Machine::id);
  return found != machines.end() && found->id == id ? &*found : nullptr;
}

int Asg::counted() const {
  return static_cast<int>(std::ranges::count_if(machines, &Machine::is_counted));
}

Asg parse_asg(Xml xml) {
  Asg asg{.name = text_in(xml, "AutoScalingGroupName"),
          .desired = std::min(count_in(xml, "DesiredCapacity").value_or(0), kLargestGroup),
          .bounds = {count_in(xml, "MinSize"), count_in(xml, "MaxSize")},
          .zones = texts_in(xml, "AvailabilityZones"),
          .why_unusable = why_unusable(xml)};
  for (const Xml item : items_in(xml, "Instances")) {
    asg.machines.push_back({text_in(item, "InstanceId"), state_of(text_in(item, "LifecycleState")),
                            text_in(item, "ProtectedFromScaleIn") == "true",
                            text_in(item, "AvailabilityZone")});
  }
  std::ranges::sort(asg.machines, {}, &Machine::id);
  std::ranges::sort(asg.zones);
  for (const Xml item : items_in(xml, "Tags"))
    asg.tags[text_in(item, "Key")] = text_in(item, "Value");
  for (const Xml item : items_in(xml, "SuspendedProcesses")) {
    asg.suspended.insert(text_in(item, "ProcessName"));
  }
  asg.recipe = parse_recipe(xml, asg.tags);
  return asg;
}

LaunchData parse_launch_configuration(Xml xml) {
  return {.choice = {.type = text_in(xml, "InstanceType")},
          .is_spot = !text_in(xml, "SpotPrice").empty(),
          .disk_gib = largest_volume(xml, "BlockDeviceMappings", "Ebs/VolumeSize"),
          .max_pods = max_pods_in(text_in(xml, "UserData"))};
}

LaunchData parse_launch_template(Xml version) {
  const Xml xml = version.child("launchTemplateData");
  const auto small_count = [&](const char* path) {
    return std::min(count_in(xml, path).value_or(0), 10'000);
  };
  return {
      .choice = {text_in(xml, "instanceType"),
                 parse_requirements(xml.child("instanceRequirements")), text_in(xml, "imageId")},
      .is_spot = text_in(xml, "instanceMarketOptions/marketType") == "spot",
      .disk_gib = largest_volume(xml, "blockDeviceMappingSet", "ebs/volumeSize"),
      .vcpus = small_count("cpuOptions/coreCount") * small_count("cpuOptions/threadsPerCore"),
      .max_pods = max_pods_in(text_in(xml, "userData"))};
}

InstanceType parse_instance_type(Xml xml) {
  InstanceType type{
      .name = text_in(xml, "instanceType"),
      .vcpus = count_in(xml, "vCpuInfo/defaultVCpus").value_or(0),
      .memory_mib = count_in(xml, "memoryInfo/sizeInMiB").value_or(0),
      .is_arm = std::ranges::any_of(texts_in(xml, "processorInfo/supportedArchitectures"),
                                    [](const auto& name) { return name.starts_with("arm64"); }),
      .is_burstable = text_in(xml, "burstablePerformanceSupported") == "true",
      .pod_addresses = pod_addresses(xml.child("networkInfo"))};
  for (const Xml gpu : items_in(xml, "gpuInfo/gpus")) {
    // A fraction of a GPU has the count 0, and is one device to Kubernetes.
    type.devices[gpu_resource_of(text_in(gpu, "manufacturer"))] +=
        std::max(1, count_in(gpu, "count").value_or(0));
  }
  for (const Xml device : items_in(xml, "neuronInfo/neuronDevices")) {
    const std::int64_t count = count_in(device, "count").value_or(0);
    type.devices["aws.amazon.com/neuron"] += count;
    type.devices["aws.amazon.com/neuroncore"] +=
        count * count_in(device, "coreInfo/count").value_or(0);
  }
  return type;
}

NodeGroup parse_node_group(const Json& json) {
  NodeGroup group{.status = std::string(text_at(json, {"status"})),
                  .version = std::string(text_at(json, {"version"})),
                  .capacity_type = std::string(text_at(json, {"capacityType"})),
                  .ami_type = std::string(text_at(json, {"amiType"})),
                  .disk_gib = std::clamp<std::int64_t>(integer_at(json, {"diskSize"}).value_or(0),
                                                       0, INT32_MAX),
                  .labels = strings_at(json, {"labels"}),
                  .tags = strings_at(json, {"tags"})};
  for (const Json& taint : items_at(json, {"taints"})) {
    const std::string effect = absl::StrReplaceAll(
        to_absl(text_at(taint, {"effect"})),
        {{"PREFER_", "Prefer"}, {"NO_SCHEDULE", "NoSchedule"}, {"NO_EXECUTE", "NoExecute"}});
    group.taints.push_back(
        fmt::format("{}={}:{}", text_at(taint, {"key"}), text_at(taint, {"value"}), effect));
  }
  return group;
}

std::optional<Launch> parse_launch(Xml activity) {
  const std::string what = text_in(activity, "Description");
  const bool is_launch = what.starts_with("Launching") || what.starts_with("Placing Spot");
  const auto at = parse_time(text_in(activity, "StartTime"));
  if (!is_launch || what.contains("into warm pool") || !at) return std::nullopt;

  Launch launch{.at = *at, .message = text_in(activity, "StatusMessage")};
  const std::string status = text_in(activity, "StatusCode");
  if (status == "Successful") launch.outcome = Launch::Outcome::kWorked;
  if (status == "Failed" || status == "Cancelled") {
    launch.outcome = Launch::Outcome::kFailed;
    launch.at = parse_time(text_in(activity, "EndTime")).value_or(*at);
  }
  if (const std::size_t start = what.find(": i-"); start != std::string::npos) {
    launch.instance = what.substr(start + 2, what.find_first_of(". ", start + 2) - start - 2);
  }
  return launch;
}

}  // namespace bellows::aws
