#include "plan/buying/auction.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace bellows::buying {
namespace {

constexpr int kRestRounds = 16;
constexpr int kMaxPreviews = 32;

// A node this full counts as full. The scheduler would not reproduce a finer packing.
constexpr double kFull = 0.97;

// The scheduler does not sort pods as a plan does. It gives each node something like an average
// sample and leaves a gap, so part of a node's worth is judged by what that would put on it.
constexpr double kChanceWeight = 0.6;
constexpr double kGapInPods = 0.7;

double worth_by_chance(const Load& room, const Load& queued) {
  if (room.holds(queued)) return queued.value();
  double share = std::min(1.0, room.pods / queued.pods);
  if (queued.cores > 0) share = std::min(share, room.cores / queued.cores);
  if (queued.gib > 0) share = std::min(share, room.gib / queued.gib);
  return queued.value() * std::max(0.0, share - kGapInPods / queued.pods);
}

// `ceiling` is the most that any fill of the node could be worth.
double worth_of(const Fill& fill, const Packer& packer, const Load& room, double ceiling,
                double queued_value) {
  const std::vector<Want>& wants = packer.problem().wants;
  Load load;
  for (const WantId want : fill.pods) load = load + wants[want].load;

  double nodes_needed = 1;
  for (const WantId id : fill.refused) {
    const auto taken = static_cast<int>(std::ranges::count(fill.pods, id));
    const Want& want = wants[id];
    if (taken == 0) continue;
    if (want.domains <= 1) {
      nodes_needed = std::max(nodes_needed, static_cast<double>(packer.left(id)) / taken);
      continue;
    }
    // The rest of this zone's share follows once the other zones have caught up.
    const int share = (packer.left(id) + want.domains - 1) / want.domains;
    for (int n = taken; n < share && room.holds(load + want.load); ++n) load = load + want.load;
  }

  // Where pods that keep apart need many nodes anyway, the others can fill only so much of each.
  const double worth = load.value() >= kFull * ceiling ? ceiling : load.value();
  return std::min(worth, queued_value / nodes_needed);
}

int urgency_of(std::span<const WantId> pods, const Problem& problem) {
  if (problem.is_in_order()) return -static_cast<int>(std::ranges::min(pods));
  return static_cast<int>(
      std::ranges::count_if(pods, [&](WantId want) { return problem.wants[want].is_companion; }));
}

}  // namespace

std::optional<std::size_t> Auction::winner(const Packer& packer,
                                           absl::FunctionRef<Fill(std::size_t)> preview) {
  if (packer.queue().empty()) return std::nullopt;
  ++round_;
  const Problem& problem = packer.problem();
  const Load queued = packer.queued_load();
  const Load smallest = packer.least_load();
  int top_urgency = urgency_of(packer.queue().first(1), problem);
  if (top_urgency > 0) top_urgency = std::numeric_limits<int>::max();

  // On equal scores the larger node wins: it strands fewer pods when the scheduler deviates.
  using Rank = std::tuple<Score, double, int, std::ptrdiff_t>;
  const auto rank = [&](std::size_t index, Score score) {
    return Rank(score, bidders[index].price, -bidders[index].size,
                -static_cast<std::ptrdiff_t>(index));
  };
  const auto index_in = [](const Rank& each) {
    return static_cast<std::size_t>(-std::get<3>(each));
  };

  const auto for_price = [&](double worth, const Bidder& bidder) {
    if (packer.queue().size() > 1) {
      worth -= kChanceWeight * std::max(0.0, worth - worth_by_chance(bidder.room, queued));
    }
    return static_cast<float>(worth / std::max(bidder.price, 1e-9));
  };

  std::vector<Rank> hopes;
  for (std::size_t index = 0; index < bidders.size(); ++index) {
    const Bidder& bidder = bidders[index];
    if (bidder.is_out || !bidder.room.holds(smallest)) continue;
    Score hope{top_urgency, for_price(least(bidder.room, queued).value(), bidder)};
    if (round_ < bidder.rests_until) hope = std::min(hope, bidder.last_score);
    hopes.push_back(rank(index, hope));
  }

  std::optional<Rank> best;
  std::ranges::make_heap(hopes);
  for (int previews = 0; !hopes.empty() && (!best || hopes.front() > *best);) {
    if (previews >= kMaxPreviews && std::get<0>(*best).urgency >= top_urgency) break;
    const std::size_t index = index_in(hopes.front());
    std::ranges::pop_heap(hopes);
    hopes.pop_back();

    Bidder& bidder = bidders[index];
    const Fill fill = preview(index);
    if (fill.pods.empty()) {
      bidder.is_out = !fill.may_take_more;
      continue;
    }
    ++previews;
    const double worth =
        worth_of(fill, packer, bidder.room, least(bidder.room, queued).value(), queued.value());
    bidder.last_score = {urgency_of(fill.pods, problem), for_price(worth / fill.nodes, bidder)};
    bidder.rests_until = round_ + kRestRounds;
    best = std::max(best, std::optional(rank(index, bidder.last_score)));
  }
  return best ? std::optional(index_in(*best)) : std::nullopt;
}

}  // namespace bellows::buying
