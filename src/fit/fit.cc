#include "fit/fit.h"

#include "fit/node_filters.h"
#include "fit/topology_filters.h"
#include "fit/volume_filters.h"
#include "model/index/indexes.h"

namespace bellows {

// All that the filters work out once for a shape, before they look at any node.
struct Fit::Filters {
  Filters(const Storage& storage, Placement& placed, Shape asked)
      : placement(placed),
        shape(std::move(asked)),
        versions(placement.version(), storage.version()),
        rules(placement.indexes().rules.verdicts(shape->node_rules)),
        topology(placement, *shape) {
    if (!shape->volumes.empty()) volumes.emplace(storage, placement, *shape);
  }

  bool fits_somewhere(Explanation why) const {
    if (!shape->unevaluable.empty()) {
      return why.is_wanted() && why.refuse(cannot_evaluate(shape->unevaluable.str()));
    }
    return !volumes || !volumes->obstacle() || why.refuse(*volumes->obstacle());
  }

  bool passes_cached_rules(NodeId id) const {
    if (!rules->known.contains(id)) {
      rules->known.set(id, true);
      rules->refused.set(id, !passes_rules(*shape->node_rules, placement.node(id), {}));
    }
    return !rules->refused.contains(id);
  }

  bool pass(NodeId id, Explanation why) const {
    const Node& node = placement.node(id);
    return (why.is_wanted() ? passes_rules(*shape->node_rules, node, why)
                            : passes_cached_rules(id)) &&
           passes_ports(*shape, placement.ports(id), why) &&
           passes_resources(shape->requests, node.allocatable, placement.requested(id), why) &&
           (!volumes || volumes->pass(id, why)) && topology.pass(id, why) &&
           passes_features(*shape, node, why);
  }

  // The nodes of a block that are worth a closer look.
  std::uint64_t candidates(std::size_t block) const {
    const std::uint64_t refused = rules->refused.block(block);
    return ~refused == 0 ? 0 : placement.with_room(block, shape->requests) & ~refused;
  }

  Placement& placement;
  Shape shape;
  std::pair<std::uint64_t, std::uint64_t> versions;
  std::shared_ptr<RuleIndex::Verdicts> rules;
  TopologyFilters topology;
  std::optional<VolumeFilters> volumes;
};

Fit::Fit(const Cluster& cluster, Placement& placement)
    : cluster_(&cluster), placement_(&placement) {}

const Fit::Filters& Fit::filters(const Shape& shape) {
  const Storage& storage = cluster_->storage();
  if (!last_ || last_->shape != shape ||
      last_->versions != std::pair(placement_->version(), storage.version())) {
    last_ = std::make_shared<const Filters>(storage, *placement_, shape);
  }
  return *last_;
}

bool Fit::fits(const Shape& shape, NodeId node) {
  // A packer mostly asks about nodes that are full, and that takes no preparation to see.
  if (!passes_resources(shape->requests, placement_->node(node).allocatable,
                        placement_->requested(node), {})) {
    return false;
  }
  const Filters& all = filters(shape);
  return all.fits_somewhere({}) && all.pass(node, {});
}

std::optional<Refusal> Fit::refusal(const Shape& shape, NodeId node) {
  const Filters& all = filters(shape);
  Refusal refusal;
  const Explanation why(refusal);
  if (all.fits_somewhere(why) && all.pass(node, why)) return std::nullopt;
  return refusal;
}

std::optional<NodeId> Fit::find(const Shape& shape, absl::FunctionRef<bool(NodeId)> allowed,
                                NodeId start, const NodeSet& skipped) {
  const std::size_t blocks = placement_->block_count();
  if (blocks == 0 || !filters(shape).fits_somewhere({})) return std::nullopt;
  const std::shared_ptr<const Filters> all = last_;  // `allowed` may ask about another shape.
  if (index_of(start) >= blocks * NodeSet::kBlockSize) start = {};

  // The block of `start` is visited twice: first from there on, and at last up to there.
  const std::uint64_t from_start = ~std::uint64_t{0} << index_of(start) % NodeSet::kBlockSize;
  std::size_t block = index_of(start) / NodeSet::kBlockSize;
  for (std::size_t step = 0; step <= blocks; ++step, block = block + 1 < blocks ? block + 1 : 0) {
    std::uint64_t bits = ~skipped.block(block);
    if (step == 0) bits &= from_start;
    if (step == blocks) bits &= ~from_start;
    if (bits != 0) bits &= all->candidates(block);
    for (; bits != 0; bits &= bits - 1) {
      const NodeId id = NodeSet::first(block, bits);
      if (allowed(id) && all->pass(id, {})) return id;
    }
  }
  return std::nullopt;
}

std::vector<NodeId> Fit::find_all(const Shape& shape) {
  const Filters& all = filters(shape);
  std::vector<NodeId> found;
  if (!all.fits_somewhere({})) return found;
  for (std::size_t block = 0; block < placement_->block_count(); ++block) {
    for (std::uint64_t bits = all.candidates(block); bits != 0; bits &= bits - 1) {
      const NodeId id = NodeSet::first(block, bits);
      if (all.pass(id, {})) found.push_back(id);
    }
  }
  return found;
}

bool daemon_runs_on(const PodShape& shape, const Node& node) {
  return shape.node_rules->selects(node) && shape.node_rules->untolerated(node) == nullptr;
}

}  // namespace bellows
