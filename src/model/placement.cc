#include "model/placement.h"

#include <algorithm>

#include "model/index/indexes.h"

namespace bellows {
namespace {

// A request of nothing fits even an overcommitted node.
std::int64_t least_free(std::int64_t request) { return request > 0 ? request : INT64_MIN; }

// A bit for each of a block's amounts. On x86-64, which of the two forms runs is settled at launch;
// Arm always has the vector instructions that this needs.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
std::uint64_t at_least(const std::int64_t* amounts, std::int64_t least) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < NodeSet::kBlockSize; ++i)
    bits |= std::uint64_t{amounts[i] >= least} << i;
  return bits;
}

}  // namespace

Placement::Placement() : indexes_(std::make_unique<Indexes>()) {
  state_.namespaces = std::make_shared<absl::flat_hash_map<Symbol, Labels>>();
}
Placement::Placement(const Placement& other)
    : state_(other.state_), indexes_(std::make_unique<Indexes>()), version_(other.version_) {}
Placement::Placement(Placement&& other) noexcept = default;
Placement::~Placement() = default;

Placement& Placement::operator=(Placement other) noexcept {
  std::swap(state_, other.state_);
  std::swap(indexes_, other.indexes_);
  version_ = std::max(version_, other.version_) + 1;
  return *this;
}

NodeId Placement::add_node(std::shared_ptr<const Node> node) {
  const auto free_in = [&](std::size_t index) {
    return ~(state_.live.block(index) | removed_in_trial_.block(index));
  };
  std::size_t block = 0;
  while (free_in(block) == 0) ++block;
  const NodeId id = NodeSet::first(block, free_in(block));

  if (const std::size_t size = (block + 1) * NodeSet::kBlockSize; size > state_.slots.size()) {
    state_.slots.resize(size);
    state_.free_cpu.resize(size);
    state_.free_memory.resize(size);
    state_.free_pods.resize(size);
  }
  record(set_node(id, std::move(node)));
  return id;
}

void Placement::replace_node(NodeId id, std::shared_ptr<const Node> node) {
  record(set_node(id, std::move(node)));
}

void Placement::remove_node(NodeId id) {
  while (!pods(id).empty()) record(erase_pod(id, pods(id).size() - 1));
  record(set_node(id, nullptr));
  if (open_trials_ > 0) removed_in_trial_.set(id, true);
}

void Placement::add_pod(NodeId id, const Shape& shape) {
  record(insert_pod(id, shape, pods(id).size()));
}

void Placement::remove_pod(NodeId id, const Shape& shape) {
  for (std::size_t position = pods(id).size(); position-- > 0;) {
    if (pods(id)[position] == shape) return record(erase_pod(id, position));
  }
}

void Placement::label_namespace(const Symbol& name, const Labels& labels) {
  auto& namespaces = state_.namespaces;
  if (namespaces.use_count() > 1) {
    namespaces = std::make_shared<absl::flat_hash_map<Symbol, Labels>>(*namespaces);
  }
  if (labels.empty()) {
    namespaces->erase(name);
  } else {
    (*namespaces)[name] = labels;
  }
  indexes_->topology.namespaces_changed();
  ++version_;
}

bool Placement::matches(const PodQuery& query, const PodShape& shape) const {
  const bool listed = std::ranges::find(query.namespaces, shape.ns) != query.namespaces.end();
  if (!listed && !query.namespace_selector) return false;
  return query.selector.matches(shape.labels) &&
         (listed || query.namespace_selector->matches(value_under(*state_.namespaces, shape.ns)));
}

std::uint64_t Placement::with_room(std::size_t block, const Resources& requests) const {
  const std::uint64_t live = state_.live.block(block);
  if (live == 0) return 0;
  const auto enough = [&](const std::vector<std::int64_t>& free, std::int64_t wanted) {
    return at_least(&free[block * NodeSet::kBlockSize], least_free(wanted));
  };
  const std::uint64_t with_cpu = live & enough(state_.free_cpu, requests.cpu);
  if (with_cpu == 0) return 0;
  return with_cpu & enough(state_.free_memory, requests.memory) &
         enough(state_.free_pods, requests.pods);
}

Placement::Undo Placement::set_node(NodeId id, std::shared_ptr<const Node> node) {
  Slot& place = state_.slots[index_of(id)];
  TopologyIndex& topology = indexes_->topology;
  const bool same_domains = place.node && node && place.node->labels == node->labels &&
                            place.node->taints == node->taints;
  if (place.node && !same_domains) {
    for (const Shape& shape : place.pods) topology.count_pod(*this, id, *shape, -1);
    topology.remove_node(id);
  }

  std::swap(place.node, node);
  state_.node_count += (place.node ? 1 : 0) - (node ? 1 : 0);
  state_.live.set(id, place.node != nullptr);
  indexes_->rules.node_changed(id);
  ++version_;

  if (place.node && !same_domains) {
    topology.add_node(id, *place.node);
    for (const Shape& shape : place.pods) topology.count_pod(*this, id, *shape, 1);
  }
  if (place.node) refresh_free(id);
  return {.step = Undo::Step::kRestoreNode, .id = id, .node = std::move(node)};
}

Placement::Undo Placement::insert_pod(NodeId id, Shape shape, std::size_t position) {
  Slot& place = state_.slots[index_of(id)];
  place.requested += shape->requests;
  place.ports.insert(place.ports.end(), shape->host_ports.begin(), shape->host_ports.end());
  if (!shape->volumes.empty()) place.with_volumes.push_back(shape);
  indexes_->topology.count_pod(*this, id, *shape, 1);
  indexes_->claims.count_pod(id, *shape, 1);
  place.pods.insert(place.pods.begin() + static_cast<std::ptrdiff_t>(position), std::move(shape));
  refresh_free(id);
  ++version_;
  return {.step = Undo::Step::kRemovePod, .id = id, .position = position};
}

Placement::Undo Placement::erase_pod(NodeId id, std::size_t position) {
  Slot& place = state_.slots[index_of(id)];
  Shape shape = std::move(place.pods[position]);
  place.pods.erase(place.pods.begin() + static_cast<std::ptrdiff_t>(position));
  if (place.requested.is_saturated()) {
    place.requested = {};
    for (const Shape& each : place.pods) place.requested += each->requests;
  } else {
    place.requested -= shape->requests;
  }
  for (const HostPort& port : shape->host_ports) {
    place.ports.erase(std::ranges::find(place.ports, port));
  }
  if (!shape->volumes.empty()) {
    place.with_volumes.erase(std::ranges::find(place.with_volumes, shape));
  }
  indexes_->topology.count_pod(*this, id, *shape, -1);
  indexes_->claims.count_pod(id, *shape, -1);
  refresh_free(id);
  ++version_;
  return {
      .step = Undo::Step::kInsertPod, .id = id, .shape = std::move(shape), .position = position};
}

void Placement::refresh_free(NodeId id) {
  const auto free = [&](std::int64_t Resources::* amount) {
    return std::max<std::int64_t>(node(id).allocatable.*amount, 0) -
           std::max<std::int64_t>(requested(id).*amount, 0);
  };
  state_.free_cpu[index_of(id)] = free(&Resources::cpu);
  state_.free_memory[index_of(id)] = free(&Resources::memory);
  state_.free_pods[index_of(id)] = free(&Resources::pods);
}

void Placement::record(Undo undo) {
  if (open_trials_ > 0) undo_.push_back(std::move(undo));
}

void Placement::undo_to(std::size_t mark) {
  for (; undo_.size() > mark; undo_.pop_back()) {
    Undo& undo = undo_.back();
    switch (undo.step) {
      case Undo::Step::kRestoreNode:
        set_node(undo.id, std::move(undo.node));
        removed_in_trial_.set(undo.id, false);
        break;
      case Undo::Step::kRemovePod:
        erase_pod(undo.id, undo.position);
        break;
      case Undo::Step::kInsertPod:
        insert_pod(undo.id, std::move(undo.shape), undo.position);
        break;
    }
  }
}

Trial::Trial(Placement& placement) : placement_(placement), mark_(placement.undo_.size()) {
  ++placement_.open_trials_;
}

Trial::~Trial() {
  if (!kept_) placement_.undo_to(mark_);
  if (--placement_.open_trials_ > 0) return;
  placement_.undo_ = std::vector<Placement::Undo>();
  placement_.removed_in_trial_ = {};
}

}  // namespace bellows
