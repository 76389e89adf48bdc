#include "model/index/label_index.h"

#include <algorithm>

#include "model/index/catalog.h"

namespace bellows {
namespace {

// Every pod change pays for each column, so the oldest makes way.
constexpr std::size_t kMaxColumns = 32;

// Looking through this many nodes is cheaper than indexing one more key.
constexpr std::size_t kFewNodes = 64;

}  // namespace

void LabelIndex::Column::count_pod(NodeId id, const PodShape& shape, int delta) {
  const Symbol* value = key.empty() ? &key : shape.labels.find(key);
  if (value == nullptr) return;
  const auto bucket =
      nodes.try_emplace({by_namespace ? &shape.ns.str() : nullptr, &value->str()}).first;
  const int count = bucket->second[id] += delta;
  if (count == 0) bucket->second.erase(id);
  if (bucket->second.empty()) nodes.erase(bucket);
}

void LabelIndex::count_pod(NodeId id, const PodShape& shape, int delta) {
  for (Column& each : columns_) each.count_pod(id, shape, delta);
}

const LabelIndex::Column& LabelIndex::column(const Placement& placement, const Symbol& key,
                                             bool by_namespace) {
  for (const Column& each : columns_) {
    if (each.key == key && each.by_namespace == by_namespace) return each;
  }
  if (columns_.size() == kMaxColumns) columns_.erase(columns_.begin());
  columns_.push_back({.key = key, .by_namespace = by_namespace});
  for (const NodeId id : placement.node_ids()) {
    for (const Shape& shape : placement.pods(id)) columns_.back().count_pod(id, *shape, 1);
  }
  return columns_.back();
}

std::vector<NodeId> LabelIndex::nodes_with(const Placement& placement, const PodQuery& query,
                                           const Requirement& requirement) {
  const Column& pods = column(placement, requirement.key, !query.namespace_selector);
  NodeSet found;
  const auto look_in = [&](const std::string* ns) {
    for (const Symbol& value : requirement.values) {
      for (const auto& [id, count] : value_under(pods.nodes, {ns, &value.str()})) {
        found.set(id, true);
      }
    }
  };
  if (pods.by_namespace) {
    for (const Symbol& ns : query.namespaces) look_in(&ns.str());
  } else {
    look_in(nullptr);
  }
  return found.ids();
}

std::vector<NodeId> LabelIndex::nodes_for(const Placement& placement, const PodQuery& query) {
  if (query.selector.is_null) return {};
  std::optional<std::vector<NodeId>> fewest;
  for (const Requirement& requirement : query.selector.requirements) {
    if (requirement.op != Requirement::Operator::kIn) continue;
    std::vector<NodeId> nodes = nodes_with(placement, query, requirement);
    if (!fewest || nodes.size() < fewest->size()) fewest = std::move(nodes);
    if (fewest->size() <= kFewNodes) break;
  }
  return fewest ? *std::move(fewest) : nodes_with(placement, query, {.values = {Symbol()}});
}

}  // namespace bellows
