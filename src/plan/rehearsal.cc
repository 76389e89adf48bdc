#include "plan/rehearsal.h"

#include <algorithm>
#include <tuple>

#include "plan/drain_rules.h"
#include "plan/spreading.h"

namespace bellows {
namespace {

// In a large cluster the scheduler too scores only some of the nodes.
constexpr std::size_t kMostSampled = 100;
constexpr int kMostOrders = 12;

// A pod that tolerates everything fits a dead node too, but would not run there.
bool takes_pods(const Node& node) { return node.ready && !node.cordoned; }

double share(std::int64_t used, std::int64_t offered) {
  return static_cast<double>(used) / static_cast<double>(std::max<std::int64_t>(offered, 1));
}

// Replicas stand together.
std::vector<Shape> in_eviction_order(std::span<const Pod* const> movers) {
  std::vector<Shape> shapes;
  for (const Pod* pod : movers) shapes.insert(std::ranges::find(shapes, pod->shape), pod->shape);
  std::ranges::stable_sort(shapes, std::greater(),
                           [](const Shape& shape) { return eviction_key(*shape); });
  return shapes;
}

}  // namespace

std::string Stranded::text() const {
  const std::string who = pod.empty() ? "a pod that is expected on it" : "pod " + pod;
  if (!refusal) return who + " has no other node to go to";
  return fmt::format("{} fits no other node: {}{}", who, refusal->reason,
                     refusal->facts.empty() ? "" : fmt::format(" ({})", refusal->facts));
}

std::shared_ptr<const Node> closed(Node node) {
  node.cordoned = true;
  if (node.taint(kDeletionTaint) == nullptr) node.taints.push_back({.key = kDeletionTaint});
  return std::make_shared<const Node>(std::move(node));
}

Rehearsal::Rehearsal(const Cluster& cluster, Placement& placement)
    : placement_(placement), fit_(cluster, placement) {}

void Rehearsal::close(NodeId id) { placement_.replace_node(id, closed(placement_.node(id))); }

void Rehearsal::reserve(const Shape& shape, int count) {
  for (; count > 0; --count) {
    std::optional<NodeId> host = predicts_ ? place_as_scheduler(shape) : std::nullopt;
    if (!host) host = place(shape);
    if (!host) return;
    guests_[*host].push_back(shape);
  }
}

void Rehearsal::assume_drained(NodeId id, std::span<const Pod* const> movers) {
  empty(id);
  std::vector<const Pod*> staying(movers.begin(), movers.end());
  std::erase_if(staying, [](const Pod* pod) { return is_replaced(*pod); });
  for (const Shape& shape : in_eviction_order(staying)) reserve(shape, 1);
}

std::expected<void, Stranded> Rehearsal::vacate(NodeId id, std::span<const Pod* const> movers) {
  struct Move {
    Shape shape;
    const Pod* pod = nullptr;
    NodeId to{};
  };
  std::vector<Move> moves;
  for (const Pod* pod : movers) moves.push_back({pod->shape, pod});
  for (const Shape& guest : guests_[id]) moves.push_back({guest});
  std::ranges::stable_sort(moves, std::greater(), [](const Move& move) {
    return std::pair(move.shape->requests.cpu, move.shape->requests.memory);
  });

  Trial trial(placement_);
  empty(id);
  for (Move& move : moves) {
    const std::optional<NodeId> host = place(move.shape);
    if (!host) {
      return std::unexpected(
          Stranded{move.pod != nullptr ? move.pod->ref.text() : "", explain(move.shape)});
    }
    move.to = *host;
  }
  trial.keep();
  guests_.erase(id);
  vacated_.set(id, true);
  for (Move& move : moves) guests_[move.to].push_back(std::move(move.shape));
  return {};
}

std::optional<std::vector<NodeId>> Rehearsal::scatter(NodeId id,
                                                      std::span<const Pod* const> movers) {
  std::vector<Shape> shapes = in_eviction_order(movers);
  std::ranges::copy(guests_[id], std::back_inserter(shapes));
  Trial trial(placement_);
  empty(id);
  std::optional<std::vector<NodeId>> hosts = scatter_somehow(shapes);
  if (!hosts) return std::nullopt;
  trial.keep();
  guests_.erase(id);
  vacated_.set(id, true);
  for (std::size_t i = 0; i < shapes.size(); ++i) guests_[(*hosts)[i]].push_back(shapes[i]);
  return hosts;
}

std::expected<void, Stranded> Rehearsal::vacate_or_scatter(NodeId id,
                                                           std::span<const Pod* const> movers) {
  std::expected<void, Stranded> moved = vacate(id, movers);
  if (!moved && scatter(id, movers)) return {};
  return moved;
}

std::vector<const Pod*> Rehearsal::first_wave(NodeId id, std::span<const Pod* const> movers) {
  std::vector<const Pod*> wave(movers.begin(), movers.end());
  std::vector<Shape> shapes = in_eviction_order(movers);
  if (shapes.empty() || shapes.front() == shapes.back()) return wave;

  const Trial trial(placement_);
  empty(id);
  if (fits_in_any_order(shapes)) return wave;
  scatter_somehow(shapes);
  std::erase_if(wave, [&](const Pod* pod) { return pod->shape != shapes.front(); });
  return wave;
}

// Puts each shape first in turn, and leaves them in the order that worked, if one did.
std::optional<std::vector<NodeId>> Rehearsal::scatter_somehow(std::vector<Shape>& shapes) {
  if (shapes.empty()) return std::vector<NodeId>();
  int tries = 0;
  for (std::size_t i = 0; i < shapes.size() && tries < kMostOrders; ++i) {
    if (i > 0 && shapes[i] == shapes[i - 1]) continue;
    ++tries;
    std::vector<Shape> order = shapes;
    std::ranges::stable_partition(order, [&](const Shape& shape) { return shape == shapes[i]; });
    if (auto hosts = scatter_in_order(order)) {
      shapes = std::move(order);
      return hosts;
    }
  }
  return std::nullopt;
}

std::optional<std::vector<NodeId>> Rehearsal::scatter_in_order(std::span<const Shape> shapes) {
  Trial trial(placement_);
  std::vector<NodeId> hosts;
  for (const Shape& shape : shapes) {
    const std::optional<NodeId> host = place_as_scheduler(shape);
    if (!host) return std::nullopt;
    hosts.push_back(*host);
  }
  trial.keep();
  return hosts;
}

// Counts seats that would hold the largest of the pods. No pod takes more than one from another.
bool Rehearsal::fits_in_any_order(std::span<const Shape> shapes) {
  Resources seat;
  bool are_unconstrained = true;
  for (const Shape& shape : shapes) {
    seat.cpu = std::max(seat.cpu, shape->requests.cpu);
    seat.memory = std::max(seat.memory, shape->requests.memory);
    seat.ephemeral_storage = std::max(seat.ephemeral_storage, shape->requests.ephemeral_storage);
    seat.pods = 1;
    are_unconstrained &= is_unconstrained(*shape);
  }
  const auto seats_on = [&](NodeId id) {
    const Resources free = placement_.node(id).allocatable - placement_.requested(id);
    std::int64_t seats = are_unconstrained ? std::ssize(shapes) : 1;
    for (const auto amount :
         {&Resources::cpu, &Resources::memory, &Resources::ephemeral_storage, &Resources::pods}) {
      if (seat.*amount > 0) seats = std::min(seats, free.*amount / seat.*amount);
    }
    return std::max<std::int64_t>(seats, 1);
  };
  return std::ranges::all_of(shapes, [&](const Shape& shape) {
    std::int64_t seats = 0;
    for (const NodeId id : sample_hosts(shape)) seats += seats_on(id);
    return seats >= std::ssize(shapes);
  });
}

// A pod that landed on a candidate for removal would have to move again.
std::vector<NodeId> Rehearsal::sample_hosts(const Shape& shape) {
  std::vector<NodeId> hosts;
  fit_.find(
      shape,
      [&](NodeId id) {
        const Node& node = placement_.node(id);
        if (takes_pods(node) && node.taint(kCandidateTaint) == nullptr && fit_.fits(shape, id)) {
          hosts.push_back(id);
        }
        return hosts.size() >= kMostSampled;
      },
      {}, vacated_);
  return hosts;
}

std::optional<NodeId> Rehearsal::place_as_scheduler(const Shape& shape) {
  ++steps_;
  const std::vector<NodeId> hosts = sample_hosts(shape);
  if (hosts.empty()) return std::nullopt;
  std::vector<Berth> berths;
  for (const NodeId id : hosts) {
    const Node& node = placement_.node(id);
    const Resources& used = placement_.requested(id);
    const auto shuns = [&](const Taint& taint) {
      return taint.effect == Effect::kPreferNoSchedule && !shape->node_rules->tolerates(taint);
    };
    berths.push_back(
        {std::max(share(used.cpu + shape->requests.cpu, node.allocatable.cpu),
                  share(used.memory + shape->requests.memory, node.allocatable.memory)),
         static_cast<int>(std::ranges::count(placement_.pods(id), shape)),
         std::ranges::any_of(node.taints, shuns)});
  }
  const NodeId host = hosts[likeliest(berths)];
  placement_.add_pod(host, shape);
  return host;
}

// Pods first: a node's change counts each of its pods again.
void Rehearsal::empty(NodeId id) {
  while (!placement_.pods(id).empty()) {
    placement_.remove_pod(id, Shape(placement_.pods(id).back()));
  }
  close(id);
}

std::optional<NodeId> Rehearsal::place(const Shape& shape) {
  ++steps_;
  const auto is_open = [&](NodeId id) { return takes_pods(placement_.node(id)); };
  std::optional<NodeId> host = fit_.find(shape, is_open, cursor_, spared_);
  if (!host && spared_.block_count() > 0) host = fit_.find(shape, is_open, cursor_, vacated_);
  if (host) {
    placement_.add_pod(*host, shape);
    cursor_ = *host;
  }
  return host;
}

std::optional<Refusal> Rehearsal::explain(const Shape& shape) {
  std::optional<NodeId> emptiest;
  std::int64_t most_free = 0;
  std::size_t sampled = 0;
  for (std::size_t index = 0; index < placement_.block_count() * NodeSet::kBlockSize; ++index) {
    const auto id = static_cast<NodeId>(index);
    if (vacated_.contains(id) || !placement_.contains(id)) continue;
    if (emptiest && ++sampled > kMostSampled) break;
    const Node& node = placement_.node(id);
    const std::int64_t free = node.allocatable.cpu - placement_.requested(id).cpu;
    if (takes_pods(node) && (!emptiest || free > most_free)) {
      std::tie(emptiest, most_free) = std::pair(id, free);
    }
  }
  return emptiest ? fit_.refusal(shape, *emptiest) : std::nullopt;
}

}  // namespace bellows
