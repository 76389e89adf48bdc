#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/node.h"
#include "model/node_set.h"
#include "model/shape.h"

namespace bellows {

struct Indexes;

// Which shapes stand on which nodes, indexed for the filters. A copy is an independent snapshot
// with the same node IDs.
class Placement {
 public:
  Placement();
  Placement(const Placement& other);
  Placement(Placement&& other) noexcept;
  Placement& operator=(Placement other) noexcept;  // No trial may be open on this one.
  ~Placement();

  // Takes the lowest free ID. That of a node removed in a trial is not free until the trial ends.
  NodeId add_node(std::shared_ptr<const Node> node);
  void replace_node(NodeId id, std::shared_ptr<const Node> node);  // Its pods stay.
  void remove_node(NodeId id);                                     // Its pods go with it.
  void add_pod(NodeId id, const Shape& shape);
  void remove_pod(NodeId id, const Shape& shape);  // Does nothing if the node has no such pod.

  bool contains(NodeId id) const { return state_.live.contains(id); }
  std::vector<NodeId> node_ids() const { return state_.live.ids(); }  // Ascending.
  std::size_t node_count() const { return state_.node_count; }
  const Node& node(NodeId id) const { return *slot(id).node; }
  const Resources& requested(NodeId id) const { return slot(id).requested; }
  std::span<const Shape> pods(NodeId id) const { return slot(id).pods; }

  // Namespaces' labels, which queries select by. A trial does not undo this.
  void label_namespace(const Symbol& name, const Labels& labels);
  bool matches(const PodQuery& query, const PodShape& shape) const;

  // The rest is for the filters.
  std::span<const HostPort> ports(NodeId id) const { return slot(id).ports; }
  std::span<const Shape> pods_with_volumes(NodeId id) const { return slot(id).with_volumes; }

  // The nodes of one block that have the CPU, memory and pod count for the requests.
  std::uint64_t with_room(std::size_t block, const Resources& requests) const;
  std::size_t block_count() const { return state_.live.block_count(); }

  std::uint64_t version() const { return version_; }  // Grows with every change.
  Indexes& indexes() { return *indexes_; }

 private:
  friend class Trial;

  struct Slot {
    std::shared_ptr<const Node> node;
    std::vector<Shape> pods;
    Resources requested;
    std::vector<HostPort> ports;
    std::vector<Shape> with_volumes;
  };

  // What a copy takes.
  struct State {
    std::vector<Slot> slots;
    NodeSet live;
    std::size_t node_count = 0;
    std::vector<std::int64_t> free_cpu;
    std::vector<std::int64_t> free_memory;
    std::vector<std::int64_t> free_pods;
    std::shared_ptr<absl::flat_hash_map<Symbol, Labels>> namespaces;  // Copied on write.
  };

  struct Undo {
    enum class Step : std::uint8_t { kRestoreNode, kRemovePod, kInsertPod };

    Step step;
    NodeId id;
    std::shared_ptr<const Node> node;  // Null if there was none.
    Shape shape;
    std::size_t position = 0;
  };

  const Slot& slot(NodeId id) const { return state_.slots[index_of(id)]; }

  // The three changes that all others are made of. Each returns its opposite.
  Undo set_node(NodeId id, std::shared_ptr<const Node> node);
  Undo insert_pod(NodeId id, Shape shape, std::size_t position);
  Undo erase_pod(NodeId id, std::size_t position);

  void refresh_free(NodeId id);
  void record(Undo undo);
  void undo_to(std::size_t mark);

  State state_;
  std::unique_ptr<Indexes> indexes_;
  std::uint64_t version_ = 0;

  int open_trials_ = 0;
  std::vector<Undo> undo_;
  NodeSet removed_in_trial_;
};

// Undoes every change made to a placement during its life, unless told to keep them. Trials nest:
// what an inner one keeps, the outer one still undoes.
class Trial {
 public:
  explicit Trial(Placement& placement);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  void keep() { kept_ = true; }

 private:
  Placement& placement_;
  std::size_t mark_;
  bool kept_ = false;
};

}  // namespace bellows
