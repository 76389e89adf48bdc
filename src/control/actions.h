#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/identity.h"
#include "model/node.h"
#include "model/orders.h"
#include "model/pod.h"

namespace bellows {

// Leaves the node with exactly this mark of ours, on a fresh read and in one conditional write.
// Fails with kNotFound if the node is gone or has another UID.
struct MarkNode {
  enum class Mark {
    kNone,       // Neither taint, and no cordon unless it is someone else's.
    kCandidate,  // As kNone, plus the soft taint.
    kDeleting,   // The deletion taint, and a record of whose the cordon is.
  };

  ObjectRef node;
  Mark mark = Mark::kNone;
  Instant since;  // The taint's value.

  // Whether the deletion taint comes with a cordon. When a deletion taint that has no record is
  // lifted, it is upstream's, and this says whether the cordon goes with it.
  bool cordon = false;
};

// Reads the node's unfinished pods from the API server's store, not from a cache.
struct ListPods {
  NodeName node;
};

// Through the eviction API, on condition of the UID. A pod that is already gone is a success;
// a budget's refusal is kThrottled, and is not retried by the shell.
struct EvictPod {
  ObjectRef pod;
  Duration grace;
};

// Asks the grpc expander which options to keep. Its Advice is observed before this succeeds, as a
// group is reported before its order ends.
struct AskExpander {
  struct Option {
    GroupId group;
    int nodes = 0;
    Node node;
    std::vector<int> pods;  // Places in the list below.
  };

  std::vector<Option> options;
  std::vector<std::vector<Pod>> pods;  // By shape.
};

enum class ActionId : std::uint64_t {};

struct Action {
  ActionId id{};
  std::variant<GrowGroup, RemoveInstances, WithdrawOrders, MarkNode, ListPods, EvictPod,
               AskExpander>
      what;
};

// The pods are those that a ListPods found.
using Outcome = Result<std::vector<Pod>>;

}  // namespace bellows
