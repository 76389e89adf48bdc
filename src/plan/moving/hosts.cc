#include "plan/moving/hosts.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <random>

#include "plan/spreading.h"

namespace bellows::moving {
namespace {

constexpr std::size_t kLanes = 8;
constexpr int kBarred = -1;

// Errs towards yes, so that rounding never hides an exact fit.
constexpr double kSlack = 4e-4;

// Positive floats sort as their bits do. So a demerit carries its place in these, and one minimum
// finds both.
constexpr int kPlaceBits = 1023;

struct Request {
  float cores, gib, gpus, pods;
};

std::size_t in_whole_lanes(std::size_t count) { return (count + kLanes - 1) / kLanes * kLanes; }

// Negative if the pod fits nowhere.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
int likeliest_place(const Hosts::Room& room, const int* siblings, const float* luck,
                    std::size_t count, Request pod, bool spreads_replicas) {
  const auto fits = [&](std::size_t at) {
    return int{room.cores[at] >= pod.cores} & int{room.gib[at] >= pod.gib} &
           int{room.gpus[at] >= pod.gpus} & int{room.pods[at] >= pod.pods} &
           int{siblings[at] != kBarred};
  };
  const std::size_t width = in_whole_lanes(count);
  int most = 0;
#pragma clang loop vectorize_width(kLanes) interleave_count(1)
  for (std::size_t at = 0; at < width; ++at) most = std::max(most, -fits(at) & (siblings[at] + 1));
  if (most == 0) return -1;

  const auto each = static_cast<float>(spreads_replicas ? demerit_per_sibling(most - 1) : 0);
  int least = INT_MAX;
#pragma clang loop vectorize_width(kLanes) interleave_count(1)
  for (std::size_t at = 0; at < width; ++at) {
    const float by_cores = (room.cores[at] - pod.cores) * room.per_core[at];
    const float by_gib = (room.gib[at] - pod.gib) * room.per_gib[at];
    const float demerit = luck[at] - (by_cores < by_gib ? by_cores : by_gib) +
                          each * static_cast<float>(siblings[at]);
    const int key = (std::bit_cast<int>(demerit) & ~kPlaceBits) | static_cast<int>(at);
    least = std::min(least, fits(at) != 0 ? key : INT_MAX);
  }
  return least & kPlaceBits;
}

// The scheduler's scores are whole percents, and it breaks ties at random. So a demerit starts from
// one of these, which also keep it positive.
const std::vector<float> kLuck = [] {
  constexpr float kSpread = 0.015;
  std::vector<float> luck(std::size_t{2} * (kPlaceBits + 1));
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): plans must repeat.
  for (float& one : luck) one = 2 + kSpread * static_cast<float>(random() % 1000) / 1000;
  return luck;
}();

}  // namespace

const float* Hosts::draw_luck() { return &kLuck[(draws_ += 37) & kPlaceBits]; }

Hosts::Hosts(const Board& board)
    : board_(board), sites_(in_whole_lanes(board.node_count + kMostBought)) {
  const std::vector<float> closed(sites_.size(), -1);
  room_ = {closed, closed, closed, closed, closed, closed};
  siblings_.assign(board.kinds.size(), std::vector<int>(sites_.size()));
  places_.resize(board.node_count);
  for (std::size_t site = 0; site < board.node_count; ++site) {
    const auto fits = [&](const Board::Kind& kind) {
      return board.sites[site].free.holds(kind.load);
    };
    if (std::ranges::none_of(board.kinds, fits)) continue;
    places_[site] = standing_;
    put(standing_++, site);
  }
  room_at_first_ = room_;
}

void Hosts::put(std::size_t place, std::size_t site) {
  const Board::Site& node = board_.sites[site];
  sites_[place] = site;
  room_.cores[place] = static_cast<float>(node.free.cores + kSlack);
  room_.gib[place] = static_cast<float>(node.free.gib + kSlack);
  room_.gpus[place] = static_cast<float>(node.free.gpus);
  room_.pods[place] = static_cast<float>(node.free.pods);
  room_.per_core[place] = static_cast<float>(1 / std::max(node.allocatable.cores, 1e-3));
  room_.per_gib[place] = static_cast<float>(1 / std::max(node.allocatable.gib, 1e-3));
  for (std::size_t index = 0; index < board_.kinds.size(); ++index) {
    const Board::Kind& kind = board_.kinds[index];
    const bool is_barred = kind.admits[site] == 0 || (kind.is_solitary && kind.running[site] > 0);
    siblings_[index][place] = is_barred ? kBarred : kind.running[site];
  }
}

void Hosts::open(std::span<const std::uint8_t> goes_by_source,
                 std::span<const std::size_t> bought) {
  for (; !undo_.empty(); undo_.pop_back()) *undo_.back().first = undo_.back().second;
  room_ = room_at_first_;
  for (std::size_t index = 0; index < goes_by_source.size(); ++index) {
    const std::optional<std::size_t> place = places_[board_.sources[index].site];
    if (place && goes_by_source[index] != 0) room_.pods[*place] = -1;
  }
  width_ = standing_;
  for (const std::size_t site : bought) put(width_++, site);
}

std::optional<std::size_t> Hosts::place(std::size_t kind, bool spreads_replicas) {
  const Load& load = board_.kinds[kind].load;
  const Request pod{static_cast<float>(load.cores), static_cast<float>(load.gib),
                    static_cast<float>(load.gpus), static_cast<float>(load.pods)};
  const int place =
      likeliest_place(room_, siblings_[kind].data(), draw_luck(), width_, pod, spreads_replicas);
  if (place < 0) return std::nullopt;
  room_.cores[place] -= pod.cores;
  room_.gib[place] -= pod.gib;
  room_.gpus[place] -= pod.gpus;
  room_.pods[place] -= pod.pods;
  int& siblings = siblings_[kind][place];
  undo_.emplace_back(&siblings, siblings);
  siblings = board_.kinds[kind].is_solitary ? kBarred : siblings + 1;
  return sites_[place];
}

}  // namespace bellows::moving
