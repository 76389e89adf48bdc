#include "model/storage.h"

#include <algorithm>
#include <tuple>

namespace bellows {
namespace {

// What must hold even of a volume that is reserved for the claim.
bool suits(const Volume& volume, const Claim& claim) {
  const VolumeTerms& given = volume.terms;
  const VolumeTerms& asked = claim.terms;
  return !volume.terminating && given.storage_class == asked.storage_class &&
         given.bytes >= asked.bytes && given.is_block == asked.is_block &&
         given.attributes_class == asked.attributes_class;
}

bool is_smaller(const Volume& a, const Volume& b) {
  return std::tie(a.terms.bytes, a.ref.name) < std::tie(b.terms.bytes, b.ref.name);
}

}  // namespace

bool Storage::put(Claim claim) { return claims_.put(std::move(claim), indexer()); }
bool Storage::put(Volume volume) { return volumes_.put(std::move(volume), indexer()); }
bool Storage::put(CsiNode node) { return csi_nodes_.put(std::move(node), indexer()); }
bool Storage::put(CsiDriver driver) { return drivers_.put(std::move(driver), indexer()); }
bool Storage::put(StorageClass storage_class) {
  return classes_.put(std::move(storage_class), indexer());
}
bool Storage::put(StorageCapacity capacity) {
  return capacities_.put(std::move(capacity), indexer());
}
bool Storage::put(VolumeAttachment attachment) {
  return attachments_.put(std::move(attachment), indexer());
}

bool Storage::erase(const Gone& gone) {
  switch (gone.kind) {
    case Kind::kVolumeClaim:
      return claims_.erase(gone.uid, indexer());
    case Kind::kVolume:
      return volumes_.erase(gone.uid, indexer());
    case Kind::kStorageClass:
      return classes_.erase(gone.uid, indexer());
    case Kind::kCsiNode:
      return csi_nodes_.erase(gone.uid, indexer());
    case Kind::kCsiDriver:
      return drivers_.erase(gone.uid, indexer());
    case Kind::kStorageCapacity:
      return capacities_.erase(gone.uid, indexer());
    case Kind::kVolumeAttachment:
      return attachments_.erase(gone.uid, indexer());
    default:
      return false;
  }
}

void Storage::index(const Claim& claim, bool present) {
  if (!claim.volume.empty()) return;
  if (present) {
    unbound_claims_.insert(claim.ref.scoped_name());
  } else {
    unbound_claims_.erase(claim.ref.scoped_name());
  }
}

void Storage::index(const Volume& volume, bool present) {
  if (volume.claim) {
    list_under(volumes_by_claim_, volume.claim->scoped_name(), &volume, present);
    return;
  }
  if (!volume.available) return;
  const std::span scope(&volume.terms.storage_class, 1);
  if (!volume.affinity) return available_volumes_.file(&volume, scope, {}, present);
  for (const NodeTerm& term : volume.affinity->terms) {
    available_volumes_.file(&volume, scope, term.on_labels, present);
  }
}

void Storage::index(const StorageCapacity& capacity, bool present) {
  capacities_by_node_.file(&capacity, std::span(&capacity.storage_class, 1),
                           capacity.nodes.requirements, present);
}

void Storage::index(const VolumeAttachment& attachment, bool present) {
  list_under(attachments_by_node_, attachment.node, &attachment, present);
}

const StorageClass* Storage::class_of(const Claim& claim) const {
  return classes_.find({{}, claim.terms.storage_class});
}

bool Storage::awaits_consumer(const Claim& claim) const {
  if (!claim.volume.empty()) return false;
  const StorageClass* storage_class = class_of(claim);
  return storage_class != nullptr && storage_class->waits_for_consumer;
}

const Volume* Storage::match(const Claim& claim, const Node& node,
                             absl::FunctionRef<bool(const Volume&)> taken) const {
  for (const Volume* volume : value_under(volumes_by_claim_, claim.ref.scoped_name())) {
    const Uid meant = volume->claim->uid;
    if ((meant == Uid() || meant == claim.ref.uid) && suits(*volume, claim)) {
      return volume->reaches(node.labels) ? volume : nullptr;
    }
  }
  const Volume* smallest = nullptr;
  available_volumes_.candidates(claim.terms.storage_class, node.labels, [&](const Volume& volume) {
    if (smallest != nullptr && !is_smaller(volume, *smallest)) return;
    if (suits(volume, claim) && (claim.terms.access & ~volume.terms.access) == 0 &&
        claim.selector.matches(volume.labels) && volume.reaches(node.labels) && !taken(volume)) {
      smallest = &volume;
    }
  });
  return smallest;
}

bool Storage::has_capacity(const Claim& claim, const Node& node) const {
  const StorageClass* storage_class = class_of(claim);
  const CsiDriver* maker = storage_class != nullptr ? driver(storage_class->provisioner) : nullptr;
  if (maker == nullptr || !maker->reports_capacity) return true;
  bool enough = false;
  capacities_by_node_.candidates(
      claim.terms.storage_class, node.labels, [&](const StorageCapacity& capacity) {
        enough = enough || (capacity.largest_volume >= claim.terms.bytes &&
                            capacity.nodes.matches(node.labels));
      });
  return enough;
}

bool Storage::reaches(const Volume& volume, const Node& node) const {
  const CsiNode* csi = volume.migrated_affinity ? csi_nodes_.find({{}, node.name}) : nullptr;
  if (csi != nullptr && std::ranges::count(csi->migrated_plugins, volume.in_tree_plugin) > 0) {
    return volume.migrated_affinity->matches(node.labels, {});
  }
  return volume.reaches(node.labels);
}

DriverVolume Storage::attached_as(const Claim& claim) const {
  if (const Volume* bound = volume(claim.volume)) return bound->attached;
  const StorageClass* storage_class = class_of(claim);
  if (storage_class == nullptr) return {};
  return {storage_class->driver, Symbol(claim.ref.name), claim.ref.ns};
}

const std::map<Symbol, int>& Storage::attach_limits(const Node& node) const {
  // A node that is starting has a CSINode before its drivers are in it, so a prediction wins.
  const CsiNode* csi = node.attach_limits.empty() ? csi_nodes_.find({{}, node.name}) : nullptr;
  return csi != nullptr ? csi->attach_limits : node.attach_limits;
}

const std::vector<const VolumeAttachment*>& Storage::attachments(const Node& node) const {
  return value_under(attachments_by_node_, node.name);
}

}  // namespace bellows
