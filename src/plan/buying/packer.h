#pragma once

#include <optional>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "plan/buying/problem.h"

namespace bellows::buying {

using WantFilter = absl::FunctionRef<bool(WantId)>;

// The pods that one node takes.
struct Fill {
  std::vector<WantId> pods;
  std::vector<WantId> refused;  // They had the room, and a filter said no.
  bool may_take_more = false;   // Once other pods have found their places.
  int nodes = 1;                // With those that the cloud must first add in other zones.
};

struct Seat {
  WantId want;
  NodeId node;
};

// Puts waiting pods on nodes, one node at a time. Its choices depend on what a node is like and
// never on its name or ID, so the same pods fall on the same kinds of node in the same way again.
class Packer {
 public:
  explicit Packer(const Problem& problem);

  // Leaves out of every fill the wants that do not pass, until the next call.
  void focus(WantFilter keep);

  // Fills the node, and then the earlier nodes that were waiting for pods to land elsewhere.
  Fill take(NodeId node, WantFilter allowed);
  Fill take(NodeId node);

  // What the node would take. Nothing changes.
  Fill preview(NodeId node, WantFilter allowed);

  void place(WantId want, NodeId node);
  void vacate(NodeId node);  // Its pods wait again. The caller removes the node.

  const Problem& problem() const { return *problem_; }
  int left(WantId want) const { return left_[want]; }
  std::span<const WantId> queue() const { return queue_; }  // In focus, with pods left.
  std::span<const Seat> seats() const { return seats_; }
  Load queued_load() const;
  Load least_load() const;  // No queued pod needs less of anything.

 private:
  Fill fill(NodeId node, WantFilter allowed);
  Fill commit(NodeId node, WantFilter allowed);
  void revisit();

  void gather(std::span<const WantId> tier, const Load& free, WantFilter allowed);
  WantId choose(const Load& room, const Load& free) const;
  WantId choose_last_two(const Load& free) const;

  const Problem* problem_;
  std::vector<int> left_;
  std::vector<WantId> queue_;
  std::vector<Seat> seats_;
  std::vector<NodeId> unfinished_;

  // Of the fill under way.
  std::vector<WantId> shortlist_;
  std::vector<char> is_refused_;
};

}  // namespace bellows::buying
