#include "kube/decode/storage.h"

#include <algorithm>

#include "base/text.h"
#include "kube/decode/common.h"
#include "kube/decode/storage_disks.h"

namespace bellows {
namespace {

constexpr Field kPhase{1, "phase"};

std::optional<std::string_view> annotation(const Reader& metadata, std::string_view wanted) {
  std::optional<std::string_view> found;
  metadata.each_pair(kAnnotations, [&](std::string_view key, std::string_view value) {
    if (key == wanted) found = value;
  });
  return found;
}

std::int64_t read_bytes(const Reader& parent, Field field) {
  return read_resources(parent, field).get(Symbol("storage"));
}

// Claims and volumes give the same fields different numbers.
struct TermFields {
  std::uint32_t access = 0;
  std::uint32_t storage_class = 0;
  std::uint32_t mode = 0;
  std::uint32_t attributes_class = 0;
};

VolumeTerms read_terms(const Reader& metadata, const Reader& spec, TermFields fields,
                       std::int64_t bytes) {
  VolumeTerms terms{
      .storage_class = Symbol(annotation(metadata, "volume.beta.kubernetes.io/storage-class")
                                  .value_or(spec.text({fields.storage_class, "storageClassName"}))),
      .attributes_class = spec.symbol({fields.attributes_class, "volumeAttributesClassName"}),
      .bytes = bytes,
      .access = 0,
      .is_block = spec.text({fields.mode, "volumeMode"}) == "Block"};
  spec.each_text({fields.access, "accessModes"}, [&](std::string_view mode) {
    if (mode == "ReadWriteOnce") terms.access |= VolumeTerms::kReadWriteOnce;
    if (mode == "ReadOnlyMany") terms.access |= VolumeTerms::kReadOnlyMany;
    if (mode == "ReadWriteMany") terms.access |= VolumeTerms::kReadWriteMany;
    if (mode == "ReadWriteOncePod") terms.access |= VolumeTerms::kReadWriteOncePod;
  });
  return terms;
}

Claim read_claim(const ApiObject& object) {
  const Reader& metadata = object.metadata;
  const Reader spec = object.body.child(kSpec);
  Claim claim{
      .ref = object.ref,
      .terms = read_terms(metadata, spec,
                          {.access = 1, .storage_class = 5, .mode = 6, .attributes_class = 9},
                          read_bytes(spec.child({2, "resources"}), {2, "requests"})),
      .selector = read_selector(spec, {4, "selector"}),
      .volume = spec.symbol({3, "volumeName"}),
      .selected_node =
          NodeName(annotation(metadata, "volume.kubernetes.io/selected-node").value_or("")),
      .bind_completed = annotation(metadata, "pv.kubernetes.io/bind-completed").has_value(),
      .lost = object.body.child(kStatus).text(kPhase) == "Lost",
      .terminating = metadata.has(kDeletionTimestamp)};
  claim.selector.is_null = false;  // Here, no selector means any volume.
  if (const std::optional<Controller> owner = read_controller(metadata)) {
    claim.controller = Uid::parse(owner->uid).value_or(Uid());
  }
  return claim;
}

// The scheduler matches it against a node's labels alone, so what it says of names always holds.
std::optional<NodeSelector> read_volume_affinity(const Reader& spec) {
  auto affinity = read_node_selector(spec.child({9, "nodeAffinity"}), {1, "required"});
  if (!affinity) return std::nullopt;
  for (NodeTerm& term : affinity->terms) {
    if (term.on_labels.empty() && !term.on_name.empty()) return std::nullopt;
    term.on_name.clear();
  }
  return affinity;
}

Volume read_volume(const ApiObject& object) {
  const Reader spec = object.body.child(kSpec);
  Volume volume{
      .ref = object.ref,
      .terms = read_terms(object.metadata, spec,
                          {.access = 3, .storage_class = 6, .mode = 8, .attributes_class = 10},
                          read_bytes(spec, {1, "capacity"})),
      .labels = read_labels(object.metadata, kLabels),
      .affinity = read_volume_affinity(spec),
      .available = object.body.child(kStatus).text(kPhase) == "Available",
      .terminating = object.metadata.has(kDeletionTimestamp)};
  if (constexpr Field kClaimRef{4, "claimRef"}; spec.has(kClaimRef)) {
    const Reader claim = spec.child(kClaimRef);
    const std::string_view uid = claim.text({4, "uid"});
    constexpr Uid kNobody{.low = 1};
    volume.claim = {uid.empty() ? Uid() : Uid::parse(uid).value_or(kNobody),
                    claim.symbol({2, "namespace"}), std::string(claim.text({3, "name"}))};
  }
  const Reader source = spec.embedded(2);
  const Reader csi = source.child({22, "csi"});
  volume.attached = {csi.symbol({1, "driver"}), csi.symbol({2, "volumeHandle"})};
  read_in_tree_disk(source, volume);
  return volume;
}

StorageClass read_class(const ApiObject& object) {
  const Reader& body = object.body;
  const Symbol provisioner = body.symbol({2, "provisioner"});
  StorageClass read{
      .ref = object.ref,
      .provisioner = provisioner == "kubernetes.io/no-provisioner" ? Symbol() : provisioner,
      .waits_for_consumer = body.text({7, "volumeBindingMode"}) == "WaitForFirstConsumer"};
  read.driver = driver_for(read.provisioner);
  body.each({8, "allowedTopologies"}, [&](const Reader& topology) {
    if (!read.allowed_topologies) read.allowed_topologies = NodeSelector{};
    NodeTerm& term = read.allowed_topologies->terms.emplace_back();
    topology.each({1, "matchLabelExpressions"}, [&](const Reader& each) {
      term.on_labels.push_back(
          {.key = each.symbol({1, "key"}), .values = read_symbols(each, {2, "values"})});
    });
  });
  return read;
}

CsiNode read_csi_node(const ApiObject& object) {
  CsiNode node{.ref = object.ref};
  object.body.child(kSpec).each({1, "drivers"}, [&](const Reader& driver) {
    const auto count = driver.child({4, "allocatable"}).int32({1, "count"});
    // A limit that cannot be read is no reason to think that there is none.
    if (count || driver.has_fault())
      node.attach_limits[driver.symbol({1, "name"})] = count.value_or(0);
  });
  if (const auto plugins =
          annotation(object.metadata, "storage.alpha.kubernetes.io/migrated-plugins")) {
    for (const std::string_view name : split(*plugins, ',')) {
      node.migrated_plugins.emplace_back(name);
    }
  }
  return node;
}

CsiDriver read_driver(const ApiObject& object) {
  const Reader spec = object.body.child(kSpec);
  CsiDriver driver{object.ref, spec.flag({4, "storageCapacity"})};
  // Whether and when the driver will be installed on a new node cannot be foreseen.
  constexpr Field kMustBeInstalled{11, "preventPodSchedulingIfMissing"};
  if (spec.flag(kMustBeInstalled)) driver.unevaluable = Symbol(kMustBeInstalled.name);
  if (spec.has_fault()) driver.unevaluable = Symbol(kUnreadableField);
  return driver;
}

StorageCapacity read_capacity(const ApiObject& object) {
  const Reader& body = object.body;
  std::optional<Quantity> largest = body.quantity({5, "maximumVolumeSize"});
  if (!largest) largest = body.quantity({4, "capacity"});
  return {.ref = object.ref,
          .storage_class = body.symbol({3, "storageClassName"}),
          .nodes = read_selector(body, {2, "nodeTopology"}),
          .largest_volume = largest ? std::optional(largest->units()) : std::nullopt};
}

VolumeAttachment read_attachment(const ApiObject& object) {
  const Reader spec = object.body.child(kSpec);
  return {.ref = object.ref,
          .node = NodeName(spec.text({3, "nodeName"})),
          .driver = spec.symbol({1, "attacher"}),
          .volume = spec.child({2, "source"}).symbol({1, "persistentVolumeName"})};
}

}  // namespace

Change read_storage(Kind kind, const ApiObject& object) {
  // What could give a pod a place is left out when unreadable. What restricts one is kept.
  const auto if_readable = [&](Change change) {
    return object.body.has_fault() ? Gone{kind, object.ref.uid} : std::move(change);
  };
  switch (kind) {
    case Kind::kVolumeClaim:
      return if_readable(read_claim(object));
    case Kind::kVolume:
      return if_readable(read_volume(object));
    case Kind::kStorageClass:
      return if_readable(read_class(object));
    case Kind::kStorageCapacity:
      return if_readable(read_capacity(object));
    case Kind::kCsiNode:
      return read_csi_node(object);
    case Kind::kCsiDriver:
      return read_driver(object);
    default:
      return read_attachment(object);
  }
}

PodVolumes read_pod_volumes(const PodSource& pod) {
  PodVolumes volumes;
  pod.spec.each({1, "volumes"}, [&](const Reader& volume) {
    constexpr Field kClaim{10, "persistentVolumeClaim"};
    const Reader source = volume.embedded(2);
    if (source.has(kClaim)) {
      const ClaimUse use{source.child(kClaim).symbol({1, "claimName"})};
      if (std::ranges::count(volumes.claims, use) == 0) volumes.claims.push_back(use);
    } else if (!source.has({29, "ephemeral"})) {
      read_inline_disks(source, volumes.disks);
    } else if (!pod.is_template) {  // A pod that is yet to be has no claim to look at.
      const ObjectRef self = read_ref(pod.metadata);
      volumes.claims.push_back(
          {Symbol(fmt::format("{}-{}", self.name, volume.text({1, "name"}))), self.uid});
    }
  });
  return volumes;
}

}  // namespace bellows
