#include "plan/rehearsal.h"

#include <algorithm>
#include <tuple>

namespace bellows {
namespace {

// A pod that tolerates everything fits a dead node too, but would not run there.
bool takes_pods(const Node& node) { return node.ready && !node.cordoned; }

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
    const std::optional<NodeId> host = place(shape);
    if (!host) return;
    guests_[*host].push_back(shape);
  }
}

void Rehearsal::assume_drained(NodeId id, std::span<const Pod* const> movers) {
  empty(id);
  for (const Pod* pod : movers) {
    // A ReplicaSet replaces a pod as soon as it is told to stop; other controllers wait.
    const bool replaced =
        pod->is_terminating() && pod->traits->owner_kind == WorkloadKind::kReplicaSet;
    if (!replaced) reserve(pod->shape, 1);
  }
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
  for (Move& move : moves) guests_[move.to].push_back(std::move(move.shape));
  return {};
}

void Rehearsal::empty(NodeId id) {
  close(id);
  while (!placement_.pods(id).empty()) {
    placement_.remove_pod(id, Shape(placement_.pods(id).back()));
  }
}

std::optional<NodeId> Rehearsal::place(const Shape& shape) {
  ++steps_;
  const auto is_open = [&](NodeId id) { return takes_pods(placement_.node(id)); };
  std::optional<NodeId> host =
      fit_.find(shape, [&](NodeId id) { return !spared_.contains(id) && is_open(id); }, cursor_);
  if (!host && !spared_.empty()) host = fit_.find(shape, is_open, cursor_);
  if (host) {
    placement_.add_pod(*host, shape);
    cursor_ = *host;
  }
  return host;
}

std::optional<Refusal> Rehearsal::explain(const Shape& shape) {
  std::optional<NodeId> emptiest;
  std::int64_t most_free = 0;
  for (const NodeId id : placement_.node_ids()) {
    const Node& node = placement_.node(id);
    const std::int64_t free = node.allocatable.cpu - placement_.requested(id).cpu;
    if (takes_pods(node) && (!emptiest || free > most_free)) {
      std::tie(emptiest, most_free) = std::pair(id, free);
    }
  }
  return emptiest ? fit_.refusal(shape, *emptiest) : std::nullopt;
}

}  // namespace bellows
