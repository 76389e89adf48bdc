#include "cloud/aws/node_template.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace bellows::aws {
namespace {

constexpr std::int64_t kUsualMaxPods = 110;
constexpr std::int64_t kMaxPodsOfLargeNodes = 250;
constexpr int kLargeNodeVcpus = 30;

// On the low side: too much would keep pods from a group that they fit, and for good, while too
// little is put right by the first real node.
constexpr std::int64_t kKernelPercentOfMemory = 3;

// No tag says that a group is EKS's, but kOps marks its own, and has other defaults.
bool follows_eks_defaults(const Asg& asg) {
  return !asg.tags.contains("kops.k8s.io/instancegroup");
}

std::int64_t max_pods(const InstanceType& type, const Asg& asg, const Blueprint& blueprint) {
  if (blueprint.launch.max_pods > 0) return blueprint.launch.max_pods;
  if (type.pod_addresses == 0 || !follows_eks_defaults(asg)) return kUsualMaxPods;
  if (asg.recipe.eks_node_group.empty()) return type.pod_addresses;
  return std::min(type.pod_addresses,
                  type.vcpus < kLargeNodeVcpus ? kUsualMaxPods : kMaxPodsOfLargeNodes);
}

Resources capacity_of(const InstanceType& type, const Asg& asg, const Blueprint& blueprint) {
  const std::int64_t vcpus = blueprint.launch.vcpus > 0 ? blueprint.launch.vcpus : type.vcpus;
  Resources capacity{.cpu = vcpus * 1000,
                     .memory = type.memory_mib * kMiB,
                     .pods = max_pods(type, asg, blueprint)};
  for (const auto& [name, count] : type.devices) capacity.set(Symbol(name), count);
  return capacity;
}

// The kernel's share, the kubelet's eviction threshold, and what EKS's images reserve on top.
Resources reserve_of(const InstanceType& type, const Resources& capacity, const Asg& asg) {
  Resources kept{.memory = capacity.memory / 100 * kKernelPercentOfMemory + 100 * kMiB};
  if (follows_eks_defaults(asg)) {
    const std::int64_t cores = capacity.cpu / 1000;
    kept.cpu = cores < 2 ? 60 : cores <= 4 ? 60 + 5 * cores : 80 + (cores - 4) * 5 / 2;
    kept.memory += (255 + 11 * std::min(capacity.pods, type.pod_addresses)) * kMiB;
  }
  kept.memory = std::min(kept.memory, capacity.memory);
  return kept;
}

Resources least_of(const Resources& a, const Resources& b) {
  Resources least;
  for (const auto& [name, amount] : a.non_zero()) least.set(name, std::min(amount, b.get(name)));
  return least;
}

// AWS picks among the types, so only what all of them have can be counted on.
void add_size(const Asg& asg, const Blueprint& blueprint, NodeTemplate& node) {
  Resources usable;
  bool differ = false;
  for (const InstanceType& type : blueprint.types) {
    const Resources capacity = capacity_of(type, asg, blueprint);
    const Resources left = capacity - reserve_of(type, capacity, asg);
    const bool is_first = &type == &blueprint.types.front();
    differ |=
        !is_first && (capacity.cpu != node.capacity.cpu || capacity.memory != node.capacity.memory);
    node.capacity = is_first ? capacity : least_of(node.capacity, capacity);
    usable = is_first ? left : least_of(usable, left);
  }
  node.reserved = node.capacity - usable;
  // Or a large node would teach that the next is as large.
  if (differ) node.declared = {.cpu = usable.cpu, .memory = usable.memory};

  std::int64_t disk_gib = blueprint.launch.disk_gib;
  if (disk_gib == 0 && blueprint.node_group) disk_gib = blueprint.node_group->disk_gib;
  node.capacity.ephemeral_storage = disk_gib * kGiB;
  node.reserved.ephemeral_storage = disk_gib > 1 ? disk_gib * kGiB / 10 + kGiB : 0;
}

void add_standard_labels(const Blueprint& blueprint, std::string_view region, NodeTemplate& node) {
  const auto& types = blueprint.types;
  const auto arms = std::ranges::count_if(types, &InstanceType::is_arm);
  const bool is_certain = !types.empty() && (arms == 0 || arms == std::ssize(types));
  (is_certain ? node.labels : node.guessed_labels)
      .set(kArchLabel, Symbol(2 * arms > std::ssize(types) ? "arm64" : "amd64"));

  const bool is_windows =
      blueprint.node_group && blueprint.node_group->ami_type.starts_with("WINDOWS");
  node.guessed_labels.set(kOsLabel, Symbol(is_windows ? "windows" : "linux"));
  node.labels.set(kRegionLabel, Symbol(region));
  if (const auto& names = blueprint.type_names; !names.empty()) {
    (names.size() == 1 ? node.labels : node.guessed_labels)
        .set(kInstanceTypeLabel, Symbol(names[0]));
  }
}

// A tag that names the zone has the last word.
void add_zones(const Asg& asg, NodeTemplate& node) {
  const Symbol* tagged = node.labels.find(kZoneLabel);
  for (const std::string& zone : tagged != nullptr ? std::vector{tagged->str()} : asg.zones) {
    node.zones.push_back({{kZoneLabel.str(), zone}, {kDiskZoneLabel, zone}});
  }
  if (node.zones.size() != 1) return;
  Labels labels = std::exchange(node.zones, {}).front();
  labels.overlay(node.labels);
  node.labels = std::move(labels);
}

// From the machines themselves, and from the tags by which EKS, eksctl and kOps name a group.
Labels sure_labels_of(const Asg& asg, std::string_view region) {
  Labels labels{{kRegionLabel.str(), region}};
  const std::string zone = asg.machines.empty() ? "" : asg.machines.front().zone;
  if (!zone.empty() &&
      std::ranges::count(asg.machines, zone, &Machine::zone) == std::ssize(asg.machines)) {
    labels.set(kZoneLabel, Symbol(zone));
  }
  if (!asg.recipe.eks_node_group.empty())
    labels.overlay({{kNodeGroupLabel, asg.recipe.eks_node_group}});
  for (const char* key : {"alpha.eksctl.io/nodegroup-name", "kops.k8s.io/instancegroup"}) {
    if (const auto tag = asg.tags.find(key); tag != asg.tags.end())
      labels.overlay({{key, tag->second}});
  }
  return labels;
}

void add_node_group(const std::string& name, const NodeGroup& eks, Group& group) {
  NodeTemplate& node = group.node_template;
  const auto complain = [&](std::string_view problem) {
    group.problems.push_back(fmt::format("EKS node group {}: {}", name, problem));
  };
  // Real nodes lack these three, but pods and users of Cluster Autoscaler know them.
  node.guessed_labels.overlay({{"amiType", eks.ami_type}, {"k8sVersion", eks.version}});
  if (eks.disk_gib > 0) node.guessed_labels.overlay({{"diskSize", std::to_string(eks.disk_gib)}});
  if (!eks.capacity_type.empty()) {
    node.labels.overlay({{"eks.amazonaws.com/capacityType", eks.capacity_type}});
  }
  for (const auto& [key, value] : eks.labels) {
    if (const auto added = add_label(node, key, value); !added) complain(added.error().message);
  }
  for (const std::string& text : eks.taints) {
    const auto taint = parse_taint(text);
    if (taint)
      add_taint(node, *taint);
    else
      complain(taint.error().message);
  }
  Tags sizes = eks.tags;
  std::erase_if(sizes,
                [](const auto& tag) { return !tag.first.contains("node-template/resources/"); });
  std::ranges::for_each(apply_template_tags(sizes, {kTemplatePrefix}, node), complain);
}

// For a type that EC2 has not described: t2 or t3, but not trn1.
bool is_named_burstable(std::string_view type) {
  return type.size() > 1 && type[0] == 't' && type[1] >= '0' && type[1] <= '9';
}

std::string why_no_size(const Blueprint& blueprint) {
  if (blueprint.type_names.empty()) return "no instance type is known for it";
  return fmt::format(
      "the size of {} is unknown ({})", blueprint.type_names.front(),
      blueprint.why_no_sizes.empty() ? "the region does not offer it" : blueprint.why_no_sizes);
}

}  // namespace

void describe_nodes(const Asg& asg, const Blueprint& blueprint, std::string_view region,
                    Group& group) {
  const auto& eks = blueprint.node_group;
  group.is_spot =
      asg.recipe.is_spot || blueprint.launch.is_spot || (eks && eks->capacity_type == "SPOT");
  group.is_burstable = std::ranges::any_of(blueprint.types, &InstanceType::is_burstable) ||
                       std::ranges::any_of(blueprint.type_names, is_named_burstable);
  group.sure_labels = sure_labels_of(asg, region);
  std::ranges::copy(blueprint.problems, std::back_inserter(group.problems));

  NodeTemplate& node = group.node_template;
  node.machine_type = blueprint.type_names.empty() ? "" : blueprint.type_names.front();
  add_size(asg, blueprint, node);
  add_standard_labels(blueprint, region, node);
  for (const auto& [key, value] : asg.tags) {
    if (key.starts_with("eks:") && check_label(key.substr(4), value)) {
      node.guessed_labels.overlay({{key.substr(4), value}});
    }
  }
  std::ranges::move(apply_template_tags(asg.tags, {kTemplatePrefix}, node),
                    std::back_inserter(group.problems));
  if (const std::string& name = asg.recipe.eks_node_group; !name.empty()) {
    node.labels.overlay({{kNodeGroupLabel, name}});
    if (eks) add_node_group(name, *eks, group);
  }
  add_zones(asg, node);
  for (const auto& label : node.labels) node.guessed_labels.erase(label.first);

  if (node.capacity.cpu == 0 || node.capacity.memory == 0) {
    group.problems.push_back(
        fmt::format("{}: to grow from zero, set the tags {}resources/cpu and /memory",
                    why_no_size(blueprint), kTemplatePrefix));
  }
}

}  // namespace bellows::aws
