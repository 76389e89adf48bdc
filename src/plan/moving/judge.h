#pragma once

#include <cmath>
#include <vector>

#include "plan/moving/hosts.h"

namespace bellows::moving {

// Which nodes go, and which are bought.
struct Choice {
  std::vector<std::uint8_t> goes;   // By source.
  std::vector<std::size_t> bought;  // Sites.
};

// Weighs choices on one board, by placing the pods as the scheduler would.
class Judge {
 public:
  // What can be told of a choice without placing a pod. All money is by the hour.
  struct Sums {
    double saving = 0;
    double costs = 0;    // Of disturbing pods, and of running old and new nodes side by side.
    double inertia = 0;  // What its running timers are worth.
    double most_favour = 0;
    Load slack;  // Negative where the pods cannot possibly fit.
    bool is_lawful = true;
  };

  struct Landing {
    double favour = 0;            // What reaching preferred groups is worth, less lost headroom.
    double stranded = 0;          // The worth of the pods that found no node.
    double unwelcome = 0;         // And of those that landed where they must not be moved.
    std::vector<std::size_t> on;  // The existing nodes that took pods, with repeats.
  };

  explicit Judge(const Board& board);

  Sums sum(const Choice& choice);

  // It gives up once pods worth more than `most_astray` are stranded or unwelcome.
  const Landing& land(const Choice& choice, bool spreads_replicas, double most_astray = INFINITY);

  // The price of this much on the board's nodes.
  double worth(const Load& load) const { return load.value() * rate_; }
  std::size_t steps() const { return steps_; }

 private:
  double most_favour(const Board::Source& source) const;

  const Board& board_;
  double rate_ = 1;
  Load free_;
  std::vector<double> most_favours_;  // By source.
  std::size_t steps_ = 0;

  // Kept between calls only to spare allocations.
  std::vector<int> counts_;
  Hosts hosts_;
  Landing landing_;
};

}  // namespace bellows::moving
