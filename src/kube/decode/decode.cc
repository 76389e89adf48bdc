#include "kube/decode/decode.h"

#include "kube/decode/common.h"
#include "kube/decode/kinds.h"
#include "kube/decode/objects.h"
#include "kube/decode/storage.h"

namespace bellows {
namespace {

std::optional<Change> read_object(Kind kind, ApiObject object) {
  switch (kind) {
    case Kind::kPod:
      return read_pod(std::move(object));
    case Kind::kNode:
      return read_node(object);
    case Kind::kBudget:
      return read_budget(std::move(object));
    case Kind::kNamespace:
      return Namespace{std::move(object.ref), read_labels(object.metadata, kLabels)};
    case Kind::kDaemonSet:
      return read_workload(std::move(object), WorkloadKind::kDaemonSet);
    case Kind::kReplicaSet:
      return read_workload(std::move(object), WorkloadKind::kReplicaSet);
    case Kind::kReplicationController:
      return read_workload(std::move(object), WorkloadKind::kReplicationController);
    case Kind::kStatefulSet:
      return read_workload(std::move(object), WorkloadKind::kStatefulSet);
    case Kind::kJob:
      return read_workload(std::move(object), WorkloadKind::kJob);
    default:
      return read_storage(kind, object);
  }
}

}  // namespace

Decoded decode(Kind kind, Wire wire, std::string_view bytes) {
  Decoded decoded;
  std::string name = "object";
  const Result<> outcome = Reader::read(wire, bytes, [&](const Reader& body) {
    const Reader metadata = body.child(kMetadata);
    ObjectRef ref = read_ref(metadata);
    decoded.uid = ref.uid;
    decoded.resource_version = metadata.text(kResourceVersion);
    if (ref.uid != Uid{}) decoded.change = read_object(kind, {body, metadata, std::move(ref)});
    if (body.has_fault()) name = read_ref(metadata).text();
  });
  if (!outcome) {
    decoded.fault =
        within(fmt::format("{} {}", kind_info(kind).name, name), outcome.error()).error();
  }
  return decoded;
}

Decoded decode_gone(Kind kind, Wire wire, std::string_view bytes) {
  Decoded decoded;
  const Result<> outcome = Reader::read(wire, bytes, [&](const Reader& body) {
    const Reader metadata = body.child(kMetadata);
    decoded.resource_version = metadata.text(kResourceVersion);
    if (const Result<Uid> uid = Uid::parse(metadata.text(kUid))) {
      decoded.uid = *uid;
      decoded.change = Gone{kind, *uid};
    }
  });
  if (!outcome) decoded.fault = within(kind_info(kind).name, outcome.error()).error();
  return decoded;
}

}  // namespace bellows
