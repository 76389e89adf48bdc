#include "kube/decode/storage_disks.h"

#include <algorithm>
#include <array>

namespace bellows {
namespace {

struct Plugin {
  std::string_view name;
  std::string_view driver;
  std::string_view zone_key;  // The driver's own, if it takes the place of the well-known one.
  Field in_pod;
  std::uint32_t in_volume = 0;
  Field id;
};

constexpr Field kAwsDisk{4, "awsElasticBlockStore"};
constexpr Field kGceDisk{3, "gcePersistentDisk"};
constexpr Field kVolumeId{1, "volumeID"};

constexpr auto kPlugins = std::to_array<Plugin>({
    {"kubernetes.io/aws-ebs", "ebs.csi.aws.com", "topology.ebs.csi.aws.com/zone", kAwsDisk, 2,
     kVolumeId},
    {"kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "topology.gke.io/zone", kGceDisk, 1,
     Field(1, "pdName")},
    {"kubernetes.io/azure-disk", "disk.csi.azure.com", "", Field(22, "azureDisk"), 16,
     Field(2, "diskURI")},
    {"kubernetes.io/cinder", "cinder.csi.openstack.org", "topology.cinder.csi.openstack.org/zone",
     Field(13, "cinder"), 8, kVolumeId},
    {"kubernetes.io/portworx-volume", "pxd.portworx.com", "", Field(24, "portworxVolume"), 18,
     kVolumeId},
});

DriverVolume as_driver_volume(const Plugin& plugin, std::string_view id) {
  if (id.starts_with("aws://")) id.remove_prefix(id.rfind('/') + 1);
  return {Symbol(plugin.driver), Symbol(id)};
}

// Returns whether the key was in use.
bool rename_key(NodeSelector& selector, const Symbol& from, const Symbol& to) {
  bool found = false;
  for (NodeTerm& term : selector.terms) {
    for (Requirement& requirement : term.on_labels) {
      if (requirement.key != from) continue;
      requirement.key = to;
      found = true;
    }
  }
  return found;
}

std::optional<NodeSelector> migrated_affinity(const Volume& volume, const Symbol& zone_key) {
  NodeSelector selector = volume.affinity.value_or(NodeSelector{.terms = {{}}});
  if (rename_key(selector, kZoneLabel, zone_key)) return selector;
  if (!rename_key(selector, kBetaZoneLabel, zone_key)) {
    const Symbol* stable = volume.labels.find(kZoneLabel);
    Requirement zones{zone_key, Requirement::Operator::kIn,
                      split_zones(stable != nullptr ? *stable : volume.labels.get(kBetaZoneLabel))};
    std::erase(zones.values, Symbol());
    if (zones.values.empty()) return std::nullopt;
    for (NodeTerm& term : selector.terms) term.on_labels.push_back(zones);
    if (stable != nullptr) return selector;
  }
  rename_key(selector, kBetaRegionLabel, kRegionLabel);
  return selector;
}

}  // namespace

Symbol driver_for(const Symbol& provisioner) {
  const auto plugin = std::ranges::find(kPlugins, provisioner.str(), &Plugin::name);
  return plugin == kPlugins.end() ? provisioner : Symbol(plugin->driver);
}

void read_inline_disks(const Reader& source, std::vector<InlineDisk>& disks) {
  for (const Plugin& plugin : kPlugins) {
    if (!source.has(plugin.in_pod)) continue;
    const Reader disk = source.child(plugin.in_pod);
    InlineDisk read{.attached = as_driver_volume(plugin, disk.text(plugin.id))};
    const bool is_gce = plugin.in_pod.number == kGceDisk.number;
    if (is_gce || plugin.in_pod.number == kAwsDisk.number) {
      read.identity = Symbol(fmt::format("{} {}", plugin.in_pod.name, disk.text(plugin.id)));
      read.read_only = is_gce && disk.flag({4, "readOnly"});
    }
    disks.push_back(std::move(read));
  }
  if (constexpr Field kIscsi{8, "iscsi"}; source.has(kIscsi)) {
    const Reader disk = source.child(kIscsi);
    disks.push_back(
        {Symbol(fmt::format("iscsi {}", disk.text({2, "iqn"}))), disk.flag({6, "readOnly"})});
  }
  if (constexpr Field kRbd{11, "rbd"}; source.has(kRbd)) {
    // An image is the same one if any monitor is.
    const Reader disk = source.child(kRbd);
    disk.each_text({1, "monitors"}, [&](std::string_view monitor) {
      disks.push_back({Symbol(fmt::format("rbd {}/{} at {}", disk.text({4, "pool"}),
                                          disk.text({2, "image"}), monitor)),
                       disk.flag({8, "readOnly"})});
    });
  }
}

void read_in_tree_disk(const Reader& source, Volume& volume) {
  for (const Plugin& plugin : kPlugins) {
    const Field field(plugin.in_volume, plugin.in_pod.name);
    if (!source.has(field)) continue;
    volume.attached = as_driver_volume(plugin, source.child(field).text(plugin.id));
    volume.in_tree_plugin = Symbol(plugin.name);
    if (plugin.zone_key.empty()) continue;
    volume.migrated_affinity = migrated_affinity(volume, Symbol(plugin.zone_key));
  }
}

}  // namespace bellows
