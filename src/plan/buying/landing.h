#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/buying/load.h"

namespace bellows::buying {

// A quick model of where kube-scheduler's default profile puts waiting pods as nodes arrive. It
// takes pods in the queue's order, spreads replicas, and then prefers the emptiest node.
class Landing {
 public:
  struct Pods {
    Load load;  // Of one.
    int count = 0;
    bool is_one_to_a_node = false;
    double cost_if_left = 0;  // For each that finds no room.
  };
  struct Kind {
    Load room;
    std::vector<char> takes;  // By position in the queue.
  };
  struct Arrival {
    std::uint32_t time = 0;  // Only the order counts.
    const Kind* kind = nullptr;
  };

  // The queue's pods from `first_late` on come once all nodes are there.
  Landing(std::vector<Pods> queue, std::size_t first_late);

  // The cost of the pods that are left. The arrivals are in order.
  double run(std::span<const Arrival> arrivals);

  std::int64_t steps_taken() const { return steps_; }

 private:
  struct Host {
    const Kind* kind;
    Load free;
  };

  void land(std::size_t pods, std::span<Host> hosts);

  std::vector<Pods> queue_;
  std::size_t first_late_;
  std::int64_t steps_ = 0;

  // Of the run under way.
  std::vector<int> left_;
  std::vector<std::size_t> waiting_;
  std::vector<Host> hosts_;
  std::vector<std::pair<double, std::size_t>> fitting_;
};

}  // namespace bellows::buying
