#include "fit/volume_filters.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "fit/describe.h"
#include "model/index/indexes.h"

namespace bellows {
namespace {

constexpr std::string_view kCannotBind = "node(s) didn't find available persistent volumes to bind";

// Each label that places a volume, and the node label that stands in when the node lacks it.
const std::array<std::pair<Symbol, Symbol>, 4> kZoneKeys{{
    {kBetaZoneLabel, kZoneLabel},
    {kBetaRegionLabel, kRegionLabel},
    {kZoneLabel, kZoneLabel},
    {kRegionLabel, kRegionLabel},
}};

template <typename... Args>
Refusal unusable(const ClaimUse& use, fmt::format_string<Args...> reason, Args&&... args) {
  return {Filter::kVolumeBinding, fmt::format(reason, std::forward<Args>(args)...),
          fmt::format("claim {}", use.name)};
}

void add_distinct(std::vector<DriverVolume>& volumes, DriverVolume volume) {
  if (volume.driver.empty() || std::ranges::count(volumes, volume) > 0) return;
  volumes.push_back(std::move(volume));
}

std::vector<DriverVolume> volumes_of(std::span<const Shape> pods, const Storage& storage) {
  std::vector<DriverVolume> volumes;
  for (const Shape& pod : pods) {
    for (const InlineDisk& disk : pod->volumes->disks) add_distinct(volumes, disk.attached);
    for (const ClaimUse& use : pod->volumes->claims) {
      const Claim* claim = storage.claim({pod->ns, use.name});
      if (claim != nullptr) add_distinct(volumes, storage.attached_as(*claim));
    }
  }
  return volumes;
}

}  // namespace

VolumeFilters::VolumeFilters(const Storage& storage, Placement& placement, const PodShape& shape)
    : storage_(storage), placement_(placement), shape_(shape) {
  for (const InlineDisk& disk : shape.volumes->disks) add_distinct(to_attach_, disk.attached);
  for (const ClaimUse& use : shape.volumes->claims) {
    obstacle_ = add(use);
    if (obstacle_) return;
  }
  for (const DriverVolume& volume : to_attach_) {
    const CsiDriver* driver = storage.driver(volume.driver);
    if (driver == nullptr || driver->unevaluable.empty()) continue;
    obstacle_ =
        cannot_evaluate(fmt::format("CSI driver {} has {}", volume.driver, driver->unevaluable));
    return;
  }
  std::ranges::sort(unbound_, {}, [](const Unbound& each) {
    return std::tie(each.claim->terms.bytes, each.claim->ref.name);
  });
}

std::optional<Refusal> VolumeFilters::add(const ClaimUse& use) {
  const Claim* claim = storage_.claim({shape_.ns, use.name});
  if (claim == nullptr && use.owner) {
    return unusable(
        use, "waiting for ephemeral volume controller to create the persistentvolumeclaim \"{}\"",
        use.name);
  }
  if (claim == nullptr) return unusable(use, "persistentvolumeclaim \"{}\" not found", use.name);
  if (claim->lost) {
    return unusable(use,
                    "persistentvolumeclaim \"{}\" bound to non-existent persistentvolume \"{}\"",
                    use.name, claim->volume);
  }
  if (claim->terminating) {
    return unusable(use, "persistentvolumeclaim \"{}\" is being deleted", use.name);
  }
  if (use.owner && use.owner != claim->controller) {
    return unusable(use, "PVC {} was not created for pod (pod is not owner)", claim->ref.text());
  }

  if (claim->is_bound()) {
    const Volume* volume = storage_.volume(claim->volume);
    if (volume == nullptr) return unusable(use, "persistentvolume \"{}\" not found", claim->volume);
    bound_.push_back(volume);
    add_zones(*volume);
  } else if (storage_.awaits_consumer(*claim)) {
    add_unbound(*claim);
  } else {
    return unusable(use, "pod has unbound immediate PersistentVolumeClaims");
  }

  add_distinct(to_attach_, storage_.attached_as(*claim));
  if (!use.owner && (claim->terms.access & VolumeTerms::kReadWriteOncePod) != 0 &&
      !placement_.indexes().claims.users(placement_, {shape_.ns, use.name}).empty()) {
    held_elsewhere_ = claim;
  }
  return std::nullopt;
}

// A pod that is already placed with the claim has settled what becomes of it.
void VolumeFilters::add_unbound(const Claim& claim) {
  ClaimIndex& claims = placement_.indexes().claims;
  claims.reserve_volumes(placement_, storage_);
  const ScopedName name = claim.ref.scoped_name();
  if (const Volume* volume = claims.reserved_for(name)) {
    bound_.push_back(volume);
    add_zones(*volume);
    return;
  }
  const std::span<const NodeId> users = claims.users(placement_, name);
  const bool many_nodes =
      (claim.terms.access & (VolumeTerms::kReadOnlyMany | VolumeTerms::kReadWriteMany)) != 0;
  const bool follows = claim.selected_node.empty() && !users.empty() && !many_nodes;
  unbound_.push_back({&claim, follows ? placement_.node(users[0]).name : claim.selected_node});
}

void VolumeFilters::add_zones(const Volume& volume) {
  for (const auto& [key, fallback_key] : kZoneKeys) {
    const Symbol* joined = volume.labels.find(key);
    if (joined == nullptr) continue;
    Zones zones{&volume, key, fallback_key, split_zones(*joined)};
    // The scheduler passes over a label that it cannot parse.
    if (std::ranges::count(zones.values, Symbol()) == 0) zones_.push_back(std::move(zones));
  }
}

bool VolumeFilters::passes_restrictions(NodeId id, Explanation why) const {
  for (const InlineDisk& disk : shape_.volumes->disks) {
    if (disk.identity.empty()) continue;
    for (const Shape& pod : placement_.pods_with_volumes(id)) {
      for (const InlineDisk& used : pod->volumes->disks) {
        if (used.identity != disk.identity || (used.read_only && disk.read_only)) continue;
        return why.refuse(Filter::kVolumeRestrictions, "node(s) had no available disk",
                          "another pod there uses {}", disk.identity);
      }
    }
  }
  return held_elsewhere_ == nullptr ||
         why.refuse(Filter::kVolumeRestrictions,
                    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access "
                    "mode already in-use by another pod",
                    "claim {}", held_elsewhere_->ref.name);
}

bool VolumeFilters::passes_limits(NodeId id, Explanation why) const {
  if (to_attach_.empty()) return true;
  const Node& node = placement_.node(id);
  const auto& attachments = storage_.attachments(node);
  const std::span<const Shape> pods = placement_.pods_with_volumes(id);

  // Most nodes are so far under their limit that nothing needs looking up.
  auto at_most = std::ssize(attachments) + std::ssize(to_attach_);
  for (const Shape& pod : pods) {
    at_most += std::ssize(pod->volumes->claims) + std::ssize(pod->volumes->disks);
  }

  for (const auto& [driver, limit] : storage_.attach_limits(node)) {
    if (at_most <= limit || std::ranges::count(to_attach_, driver, &DriverVolume::driver) == 0) {
      continue;
    }
    std::vector<DriverVolume> attached = volumes_of(pods, storage_);
    const auto added = std::ranges::count_if(to_attach_, [&](const DriverVolume& each) {
      return each.driver == driver && std::ranges::count(attached, each) == 0;
    });
    // As in the scheduler, one of the pod's own that is still attached is counted twice.
    for (const VolumeAttachment* attachment : attachments) {
      const Volume* volume = storage_.volume(attachment->volume);
      if (volume == nullptr || volume->attached.driver.empty()) continue;
      if (!volume->in_tree_plugin.empty()) continue;
      add_distinct(attached, {attachment->driver, volume->attached.handle});
    }
    const auto held = std::ranges::count(attached, driver, &DriverVolume::driver);
    if (added > 0 && held + added > limit) {
      return why.refuse(Filter::kNodeVolumeLimits, "node(s) exceed max volume count",
                        "needs {} more of {}, has {} of at most {}", added, driver, held, limit);
    }
  }
  return true;
}

bool VolumeFilters::passes_binding(const Node& node, Explanation why) const {
  for (const Volume* volume : bound_) {
    if (storage_.reaches(*volume, node)) continue;
    return why.is_wanted() &&
           why.refuse(Filter::kVolumeBinding,
                      "node(s) didn't match PersistentVolume's node affinity", "volume {} needs {}",
                      volume->ref.name,
                      describe(volume->affinity ? *volume->affinity : *volume->migrated_affinity));
  }

  std::vector<const Volume*> chosen;
  const auto taken = [&](const Volume& volume) {
    const auto& reserved = placement_.indexes().claims.reserved();
    return std::ranges::count(chosen, &volume) > 0 || reserved.contains(&volume);
  };
  for (const auto& [claim, pinned] : unbound_) {
    if (!pinned.empty() && pinned != node.name) {
      return why.refuse(Filter::kVolumeBinding, kCannotBind,
                        "the volume of claim {} is being made for node {}", claim->ref.name,
                        pinned);
    }
    if (const Volume* volume = pinned.empty() ? storage_.match(*claim, node, taken) : nullptr) {
      chosen.push_back(volume);
    } else if (!can_provision(*claim, node, why)) {
      return false;
    }
  }
  return true;
}

bool VolumeFilters::can_provision(const Claim& claim, const Node& node, Explanation why) const {
  const StorageClass& storage_class = *storage_.class_of(claim);
  if (storage_class.provisioner.empty()) {
    return why.refuse(Filter::kVolumeBinding, kCannotBind,
                      "no free volume there suits claim {}, and class {} makes none",
                      claim.ref.name, storage_class.ref.name);
  }
  const std::optional<NodeSelector>& allowed = storage_class.allowed_topologies;
  if (allowed && !allowed->matches(node.labels, {})) {
    return why.is_wanted() &&
           why.refuse(Filter::kVolumeBinding, kCannotBind, "class {} of claim {} needs {}",
                      storage_class.ref.name, claim.ref.name, describe(*allowed));
  }
  if (storage_.has_capacity(claim, node)) return true;
  return why.is_wanted() &&
         why.refuse(Filter::kVolumeBinding, "node(s) did not have enough free storage",
                    "claim {} needs {} of class {}", claim.ref.name,
                    describe_bytes(claim.terms.bytes), storage_class.ref.name);
}

bool VolumeFilters::passes_zones(const Node& node, Explanation why) const {
  const auto on_node = [&](const auto& keys) { return node.labels.find(keys.first) != nullptr; };
  if (zones_.empty() || std::ranges::none_of(kZoneKeys, on_node)) return true;
  for (const auto& [volume, key, fallback_key, values] : zones_) {
    const Symbol* value = node.labels.find(key);
    if (value == nullptr) value = node.labels.find(fallback_key);
    if (value != nullptr && std::ranges::count(values, *value) > 0) continue;
    return why.refuse(Filter::kVolumeZone, "node(s) had no available volume zone",
                      "volume {} is in {}", volume->ref.name, volume->labels.get(key));
  }
  return true;
}

}  // namespace bellows
