#pragma once

#include <map>
#include <optional>

#include "control/options.h"
#include "control/turn.h"

namespace bellows {

// Keeps our taints and cordons as they should be, with one write at a time for each node.
class Marks {
 public:
  using Mark = MarkNode::Mark;

  Marks(const Cluster& cluster, Turn& turn, const Options& options);

  void want(const Node& node, Mark mark, Instant since);

  // The node's machine is going, so its marks stay as they are.
  void abandon(const NodeName& node) { entries_.erase(node); }

  // The node is neither going nor a candidate, so any mark is lifted, such as an earlier process's.
  void sweep(const Node& node);

  // The outcome of writing the deletion taint, once there is one.
  std::optional<Result<>> deletion_taint(const NodeName& node) const;

  void write();

 private:
  struct Entry {
    ObjectRef node;
    Mark wanted = Mark::kNone;
    Instant since;
    std::optional<Mark> written;  // By the last write that succeeded.
    std::optional<Error> failure;
    bool is_writing = false;
    bool is_leftover = false;
    Instant rewrite_at;  // Until then the watch may still show the node as it was.
  };

  void send(const NodeName& name, Entry& entry, bool is_soft);

  const Cluster& cluster_;
  Turn& turn_;
  const Options& options_;
  std::map<NodeName, Entry> entries_;
  int soft_writes_ = 0;
};

}  // namespace bellows
