#include "cloud/gce/node_template.h"

#include "base/text.h"
#include "cloud/common/template_tags.h"
#include "cloud/gce/kube_env.h"
#include "cloud/gce/overheads.h"

namespace bellows::gce {
namespace {

constexpr std::int64_t kMostPods = 110;
constexpr std::int64_t kKubeProxyCpu = 100;  // It is a static pod.
constexpr std::string_view kResourceLabel = "clusterautoscaler-nodetemplate-resources.";

// Empty if it is absent, or none of the accepted words.
std::string choice(KubeEnv& env, const std::string& name, std::string_view accepted) {
  std::string value = lower(env.get(name));
  if (value.empty() || std::ranges::count(split(accepted, ' '), value) > 0) return value;
  env.note(name, fmt::format("\"{}\" is none of: {}", env.get(name), accepted));
  return "";
}

Image read_image(KubeEnv& env, bool is_arm_machine, NodeTemplate& node) {
  const std::string os = choice(env, "os", "linux windows");
  const std::string arch = choice(env, "arch", "amd64 arm64");
  const std::string distribution =
      choice(env, "os_distribution",
             "cos cos_containerd ubuntu ubuntu_containerd windows_ltsc windows_sac");
  Image image{.is_arm = arch.empty() ? is_arm_machine : arch == "arm64"};
  if (distribution.starts_with("ubuntu")) image.system = Image::System::kUbuntu;
  if (os == "windows") image.system = Image::System::kWindows;

  (os.empty() ? node.guessed_labels : node.labels).set(kOsLabel, Symbol(os.empty() ? "linux" : os));
  (arch.empty() ? node.guessed_labels : node.labels)
      .set(kArchLabel, Symbol(image.is_arm ? "arm64" : "amd64"));
  return image;
}

std::int64_t ephemeral_storage(KubeEnv& env, const InstanceTemplate& source, Image image) {
  const std::string name = "ephemeral_storage_local_ssd_count";
  const std::int64_t ssds = env.get(name).empty() ? 0 : parse_integer(env.get(name)).value_or(-1);
  if (ssds < 0 || ssds > source.local_ssds) {
    env.note(name, fmt::format("\"{}\" is not a number from 0 to the {} attached", env.get(name),
                               counted(source.local_ssds, "local SSD")));
    return 0;
  }
  if (ssds > 0) return usable_local_ssds(image, ssds);
  if (choice(env, "BLOCK_EPH_STORAGE_BOOT_DISK", "true false") == "true") return 0;
  return usable_boot_disk(image, source.boot_disk_gib);
}

Result<Quantity> parse_amount(std::string_view text) {
  auto amount = Quantity::parse(text);
  if (amount && amount->milli() < 0) return invalid("it is negative");
  return amount;
}

// A quantity, or a percentage of the capacity.
Result<> read_threshold(std::string_view text, std::int64_t capacity, std::int64_t& threshold) {
  if (text.ends_with('%')) {
    const double percent = parse_number(text.substr(0, text.size() - 1)).value_or(-1);
    if (!(percent >= 0 && percent <= 100)) return invalid("expected 0% to 100%");
    threshold = static_cast<std::int64_t>(static_cast<double>(capacity) * percent / 100);
    return {};
  }
  const auto amount = parse_amount(text);
  if (!amount) return std::unexpected(amount.error());
  threshold = amount->units();
  return {};
}

Resources read_reserved(KubeEnv& env, const Resources& capacity) {
  Resources reserved;
  env.each_pair("kube_reserved", [&](std::string_view name, std::string_view text) -> Result<> {
    if (name != "cpu" && name != "memory" && name != "ephemeral-storage") return {};  // As pid.
    const auto amount = parse_amount(text);
    if (!amount) return std::unexpected(amount.error());
    reserved.set(Symbol(name), *amount);
    return {};
  });
  Resources more{.cpu = kKubeProxyCpu,
                 .memory = 100 * kMiB,
                 .ephemeral_storage = capacity.ephemeral_storage / 10};
  env.each_pair("evictionHard", [&](std::string_view signal, std::string_view text) {
    if (signal == "memory.available") return read_threshold(text, capacity.memory, more.memory);
    if (signal != "nodefs.available") return Result<>();
    return read_threshold(text, capacity.ephemeral_storage, more.ephemeral_storage);
  });
  reserved += more;
  for (const auto& [name, amount] : reserved.non_zero()) {
    reserved.set(name, std::min(amount, capacity.get(name)));
  }
  return reserved;
}

MachineType least_of(std::span<const MachineType> types) {
  MachineType least = types.empty() ? MachineType() : types.front();
  for (const MachineType& type : types) {
    if (type.name != types.front().name) least.name += "," + type.name;
    least.cpus = std::min(least.cpus, type.cpus);
    least.memory = std::min(least.memory, type.memory);
    least.gpus = std::min(least.gpus, type.gpus);
    least.is_shared_core |= type.is_shared_core;
  }
  return least;
}

void read_labels_and_taints(KubeEnv& env, NodeTemplate& node) {
  env.each_pair("node_labels", std::bind_front(add_label, std::ref(node)));
  env.each_item("node_taints", [&](std::string_view text) -> Result<> {
    const auto taint = parse_taint(text);
    if (!taint) return std::unexpected(taint.error());
    add_taint(node, *taint);
    return {};
  });
}

void read_extended_resources(KubeEnv& env, NodeTemplate& node) {
  env.each_pair("extended_resources", std::bind_front(declare_resource, std::ref(node)));
  for (const auto& [key, value] : node.labels) {
    if (!key.str().starts_with(kResourceLabel)) continue;
    const auto declared =
        declare_resource(node, key.str().substr(kResourceLabel.size()), value.str());
    if (!declared) env.note("node_labels", fmt::format("{}: {}", key, declared.error().message));
  }
}

}  // namespace

void describe_nodes(const InstanceTemplate& source, std::span<const MachineType> types,
                    const Zone& zone, Group& group) {
  const MachineType machine = least_of(types);
  group.tags = source.labels;
  group.sure_labels = {{kZoneLabel.str(), zone.name}, {kRegionLabel.str(), zone.region()}};
  group.is_spot = source.is_spot;
  group.is_burstable = machine.is_shared_core;

  // Without its labels and taints, nodes could be bought for pods that cannot use them.
  auto parsed = KubeEnv::parse(source.kube_env);
  if (!parsed) return group.problems.push_back(parsed.error().message);
  KubeEnv& env = *parsed;
  env.each_pair("autoscaling_options", [&](std::string_view name, std::string_view value) {
    group.tags[fmt::format("{}{}", kOptionPrefix, name)] = value;
    return Result<>();
  });

  NodeTemplate& node = group.node_template;
  read_labels_and_taints(env, node);
  const Image image = read_image(env, machine.is_arm, node);
  node.labels.set(kZoneLabel, Symbol(zone.name));
  node.labels.set(Symbol(kGkeZoneLabel), Symbol(zone.name));
  node.labels.set(kRegionLabel, Symbol(zone.region()));
  if (types.size() == 1) node.labels.set(kInstanceTypeLabel, Symbol(machine.name));

  node.machine_type = machine.name;
  if (source.gpus > 0) node.machine_type += " with " + counted(source.gpus, "GPU");
  node.capacity = {.cpu = machine.cpus * 1000,
                   .memory = usable_memory(image, machine.memory),
                   .ephemeral_storage = ephemeral_storage(env, source, image),
                   .pods = kMostPods};
  if (node.labels.get(Symbol("cloud.google.com/gke-gpu-dra-driver")) != "true") {
    node.capacity.set(Symbol("nvidia.com/gpu"), std::max(source.gpus, machine.gpus));
  }
  node.reserved = read_reserved(env, node.capacity);
  read_extended_resources(env, node);
  std::ranges::copy(env.problems(), std::back_inserter(group.problems));
}

}  // namespace bellows::gce
