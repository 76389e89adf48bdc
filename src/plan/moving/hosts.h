#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/moving/board.h"

namespace bellows::moving {

// The nodes that one choice leaves open, in columns that vector instructions scan. Pods land on
// them as the scheduler would have it, with other luck each time.
class Hosts {
 public:
  static constexpr std::size_t kMostBought = 24;

  struct Room {
    std::vector<float> cores, gib, gpus, pods;
    std::vector<float> per_core, per_gib;
  };

  explicit Hosts(const Board& board);

  // Forgets the pods that have landed.
  void open(std::span<const std::uint8_t> goes_by_source, std::span<const std::size_t> bought);

  // The site that takes the pod, if any does.
  std::optional<std::size_t> place(std::size_t kind, bool spreads_replicas);

  // How many nodes each pod is weighed against.
  std::size_t width() const { return width_; }

 private:
  const float* draw_luck();
  void put(std::size_t place, std::size_t site);

  const Board& board_;
  std::size_t standing_ = 0;  // The first places are those of the nodes that have room for a pod.
  std::size_t width_ = 0;
  std::size_t draws_ = 0;
  std::vector<std::size_t> sites_;                  // By place.
  std::vector<std::optional<std::size_t>> places_;  // By site.
  Room room_;
  Room room_at_first_;
  std::vector<std::vector<int>> siblings_;  // By kind, then by place. Negative where it is barred.
  std::vector<std::pair<int*, int>> undo_;
};

}  // namespace bellows::moving
