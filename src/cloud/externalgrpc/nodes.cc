#include "cloud/externalgrpc/nodes.h"

namespace bellows::externalgrpc {

void Nodes::seen(const Node& node, Instant now) {
  if (!node.provider_id.empty()) known_[node.provider_id] = {node.name, now};
}

void Nodes::listed(const ProviderId& id, Instant now) {
  if (const auto found = known_.find(id); found != known_.end()) found->second.at = now;
}

void Nodes::forget_old(Instant now) {
  std::erase_if(known_, [&](const auto& entry) { return entry.second.at + 1h < now; });
}

Task<Result<std::optional<NodeFacts>>> Nodes::find(ProviderId id) {
  const auto found = known_.find(id);
  if (found == known_.end()) co_return std::nullopt;
  const std::string name = found->second.name.str();
  const Result<Json> node = co_await read_(name);
  if (!node && node.error().kind != ErrorKind::kNotFound) {
    co_return within("reading Node " + name, node.error());
  }
  if (!node || text_at(*node, {"spec", "providerID"}) != id.str()) co_return std::nullopt;
  co_return NodeFacts{id, name, strings_at(*node, {"metadata", "labels"}),
                      strings_at(*node, {"metadata", "annotations"})};
}

void copy_gpu_label(const Symbol& label, Labels& labels) {
  if (const Symbol* type = labels.find(label)) labels.set(kGpuLabel, *type);
}

NodeTemplate template_of(const Node& node) {
  NodeTemplate made{.capacity = node.capacity, .taints = node.taints};
  for (const auto& [name, amount] : node.allocatable.non_zero()) {
    made.capacity.set(name, std::max(amount, node.capacity.get(name)));
    made.reserved.set(name, made.capacity.get(name) - amount);
  }
  // Many plug-ins make up a new name for each answer.
  for (const auto& [key, value] : node.labels) {
    if (key != kHostnameLabel && (value.empty() || value != node.name)) made.labels.set(key, value);
  }
  if (made.capacity.cpu > 0) {
    made.machine_type = fmt::format("{} {}m {}", node.labels.get(kInstanceTypeLabel),
                                    made.capacity.cpu, made.capacity.memory);
  }
  return made;
}

}  // namespace bellows::externalgrpc
