#include "kube/encode.h"

#include <protozero/pbf_writer.hpp>

#include "kube/decode/common.h"

namespace bellows {
namespace {

void add_resources(ProtoMessage& parent, std::uint32_t field, const Resources& resources) {
  for (const auto& [name, amount] : resources.non_zero()) {
    const std::string quantity = fmt::format("{}{}", amount, name == "cpu" ? "m" : "");
    parent.pair(field, name.str(), ProtoMessage().text(1, quantity).bytes());
  }
}

ProtoMessage container_with(Resources requests) {
  requests.pods = 0;
  ProtoMessage resources;
  add_resources(resources, 2, requests);
  return ProtoMessage().text(1, "all").child(8, resources);
}

ProtoMessage encode(const Toleration& toleration) {
  return ProtoMessage()
      .text(1, toleration.key.str())
      .text(2, toleration.op == Toleration::Operator::kExists ? "Exists" : "Equal")
      .text(3, toleration.value.str())
      .text(4, toleration.effect ? effect_name(*toleration.effect) : "");
}

}  // namespace

ProtoMessage& ProtoMessage::text(std::uint32_t field, std::string_view bytes) {
  protozero::pbf_writer(bytes_).add_bytes(field, bytes.data(), bytes.size());
  return *this;
}

ProtoMessage& ProtoMessage::integer(std::uint32_t field, std::int64_t value) {
  protozero::pbf_writer(bytes_).add_int64(field, value);
  return *this;
}

ProtoMessage& ProtoMessage::real(std::uint32_t field, double value) {
  protozero::pbf_writer(bytes_).add_double(field, value);
  return *this;
}

ProtoMessage& ProtoMessage::child(std::uint32_t field, const ProtoMessage& message) {
  return text(field, message.bytes_);
}

ProtoMessage& ProtoMessage::pair(std::uint32_t field, std::string_view key,
                                 std::string_view value) {
  return child(field, ProtoMessage().text(1, key).text(2, value));
}

ProtoMessage& ProtoMessage::labels(std::uint32_t field, const Labels& labels) {
  for (const auto& [key, value] : labels) pair(field, key.str(), value.str());
  return *this;
}

std::string encode(const Node& node) {
  ProtoMessage metadata;
  metadata.text(kName.number, node.name.str()).labels(kLabels.number, node.labels);
  ProtoMessage spec;
  for (const Taint& taint : node.taints) {
    spec.child(5, ProtoMessage()
                      .text(1, taint.key.str())
                      .text(2, taint.value.str())
                      .text(3, effect_name(taint.effect)));
  }
  ProtoMessage status;
  add_resources(status, 1, node.capacity);
  add_resources(status, 2, node.allocatable);
  return ProtoMessage()
      .child(kMetadata.number, metadata)
      .child(kSpec.number, spec)
      .child(kStatus.number, status)
      .bytes();
}

std::string encode(const Pod& pod) {
  ProtoMessage metadata;
  metadata.text(kName.number, pod.ref.name)
      .text(kNamespace.number, pod.ref.ns.str())
      .text(kUid.number, pod.ref.uid.text())
      .labels(kLabels.number, pod.shape->labels);
  const NodeRules& rules = *pod.shape->node_rules;
  ProtoMessage spec;
  spec.child(2, container_with(pod.shape->requests)).labels(7, rules.node_selector);
  for (const Toleration& toleration : rules.tolerations) {
    if (toleration.op != Toleration::Operator::kOther) spec.child(22, encode(toleration));
  }
  if (pod.traits->priority) spec.integer(25, *pod.traits->priority);
  return ProtoMessage().child(kMetadata.number, metadata).child(kSpec.number, spec).bytes();
}

}  // namespace bellows
