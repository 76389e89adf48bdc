#pragma once

#include <expected>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "fit/fit.h"

namespace bellows {

// A pod that would have nowhere to go.
struct Stranded {
  std::string pod;
  std::optional<Refusal> refusal;  // From the emptiest other node, if there is one.

  std::string text() const;
};

// Tries removals one after another on a placement: moved pods stay moved, and an emptied node
// takes no more. Run it on a snapshot or within a trial.
class Rehearsal {
 public:
  Rehearsal(const Cluster& cluster, Placement& placement);

  // The node takes no more pods.
  void close(NodeId id);

  // The node takes pods only if no other will, since it may be the next to go.
  void spare(NodeId id) { spared_.set(id, true); }

  // Room is held where the scheduler is likely to take it, rather than wherever there is some.
  void predict() { predicts_ = true; }

  // Holds room for pods that are on their way, as far as there is any.
  void reserve(const Shape& shape, int count);

  // The node's drain has begun, so it goes whether or not its pods find room.
  void assume_drained(NodeId id, std::span<const Pod* const> movers);

  // Moves the pods off the node, with any that were moved onto it, or changes nothing. The node
  // stays, tainted and empty, as the scheduler will see it when it places them.
  std::expected<void, Stranded> vacate(NodeId id, std::span<const Pod* const> movers);

  // Likewise, but each pod goes where the scheduler is likely to put it, if they are evicted in
  // the best order that was found. Returns the nodes that took them.
  std::optional<std::vector<NodeId>> scatter(NodeId id, std::span<const Pod* const> movers);

  // Tries both, since neither finds room wherever the other does.
  std::expected<void, Stranded> vacate_or_scatter(NodeId id, std::span<const Pod* const> movers);

  // The pods to evict now: all, if they find room in any order, or else replicas that should land
  // before the rest take their room. Changes nothing.
  std::vector<const Pod*> first_wave(NodeId id, std::span<const Pod* const> movers);

  // How many pods it has tried to place.
  std::size_t steps() const { return steps_; }

 private:
  void empty(NodeId id);
  std::optional<NodeId> place(const Shape& shape);
  std::vector<NodeId> sample_hosts(const Shape& shape);
  std::optional<NodeId> place_as_scheduler(const Shape& shape);
  std::optional<std::vector<NodeId>> scatter_in_order(std::span<const Shape> shapes);
  std::optional<std::vector<NodeId>> scatter_somehow(std::vector<Shape>& shapes);
  bool fits_in_any_order(std::span<const Shape> shapes);
  std::optional<Refusal> explain(const Shape& shape);

  Placement& placement_;
  Fit fit_;
  NodeSet spared_;
  NodeSet vacated_;
  std::map<NodeId, std::vector<Shape>> guests_;
  NodeId cursor_{};
  bool predicts_ = false;
  std::size_t steps_ = 0;
};

// A copy of the node that is cordoned and has the deletion taint.
std::shared_ptr<const Node> closed(Node node);

}  // namespace bellows
