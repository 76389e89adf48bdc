#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/cluster.h"
#include "plan/buying/load.h"
#include "plan/moving/grade.h"

namespace bellows::moving {

using buying::Load;

// Nodes of a later role are drained sooner.
enum class Role : std::uint8_t {
  kHost,       // It stays, and may take pods.
  kMovable,    // It may go if that pays.
  kUnderused,  // Likewise, and it goes anyway if its pods fit the other nodes.
  kLeaving,    // Its drain has begun.
};

// What a node and a group's offer of one have in common.
struct Terms {
  std::size_t group = 0;  // A position in the board's `spare`.
  double price = 0;
  Grade grade;
  bool keeps_headroom = false;  // Room that other groups' pods take there is bought again.
};

struct Holding {
  NodeId id{};
  Terms terms;
  Role role = Role::kHost;
  std::vector<const Pod*> movers;
  double saving_per_pod = 0;  // What each eviction must save.
  bool is_timed = false;      // Its timer runs, which a change of plan would waste.
};

struct Stock {
  const PredictedNode* node = nullptr;
  Terms terms;
  int count = 0;
};

// A few dozen nodes and the groups that could replace them, in flat arrays on which thousands of
// plans can be tried. It points to nothing, and knows fewer rules than Fit, which has the last
// word.
struct Board {
  // A node, or what a group sells.
  struct Site {
    Terms terms;
    Load capacity;
    Load allocatable;
    Load free;
    int in_stock = 0;
  };

  // Pods of one shape.
  struct Kind {
    Load load;
    bool is_solitary = false;           // No two share a node.
    std::vector<std::uint8_t> admits;   // By site.
    std::vector<std::uint8_t> running;  // By site.
  };

  // A node that may go.
  struct Source {
    std::size_t site = 0;
    Role role = Role::kMovable;
    std::vector<std::size_t> pods;  // Kinds, in the order of eviction.
    Load load;
    double disturbance = 0;  // What moving its pods must save.
    bool is_timed = false;
    std::vector<Welcome> welcomes;  // By site.
  };

  // The sites are the holdings and then the stock, in their order.
  Board(Cluster& cluster, std::span<const Holding> holdings, std::span<const Stock> stock,
        std::vector<int> spare_by_group);

  // Equal for boards that have the same best plan.
  std::size_t fingerprint() const;

  std::vector<Site> sites;
  std::size_t node_count = 0;
  std::vector<Kind> kinds;
  std::vector<Source> sources;  // In the order of draining.
  std::vector<int> spare;       // How many nodes each group may lose.
};

}  // namespace bellows::moving
