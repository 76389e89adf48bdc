#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/node.h"
#include "model/shape.h"

namespace bellows {

// A dense index. It is reused once its node has gone.
enum class NodeId : std::uint32_t {};

// Which shapes stand on which nodes, indexed for the filters. A copy is an independent snapshot
// with the same node IDs.
class Placement {
 public:
  NodeId add_node(std::shared_ptr<const Node> node);
  void replace_node(NodeId id, std::shared_ptr<const Node> node);  // Its pods stay.
  void remove_node(NodeId id);                                     // Its pods go with it.
  void add_pod(NodeId id, const Shape& shape);
  void remove_pod(NodeId id, const Shape& shape);

  bool contains(NodeId id) const;
  std::vector<NodeId> node_ids() const;  // Ascending.
  std::size_t node_count() const;
  const Node& node(NodeId id) const;
  const Resources& requested(NodeId id) const;
  std::span<const Shape> pods(NodeId id) const;
};

// Undoes every change made to a placement during its life, unless told to keep them. Trials nest:
// what an inner one keeps, the outer one still undoes.
class Trial {
 public:
  explicit Trial(Placement& placement);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  void keep();
};

}  // namespace bellows
