#include "plan/buying/revision.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "plan/buying/seating.h"

namespace bellows::buying {
namespace {

constexpr std::int64_t kSteps = 4'000'000;
constexpr int kTries = 800;
constexpr int kFewestTries = 15;  // With steps for fewer, it is not worth starting.
constexpr double kLeastGain = 0.002;

// What a stranded pod will cost, over the price of its requests. It packs badly, and must also
// wait.
constexpr double kStrandedMarkup = 1.3;

// The ways in which nodes may arrive. In a cloud they mostly come one by one, in any order. In the
// last two ways they come group by group, and all together.
constexpr int kOneByOne = 6;
constexpr int kWays = kOneByOne + 2;

// A node keeps its time when others are added or taken away, so that carts compare fairly.
std::uint32_t time_of(int way, std::size_t kind, int node) {
  if (way == kWays - 1) return 0;
  std::uint64_t bits =
      (kind + 1) << 40 | static_cast<std::uint64_t>(way < kOneByOne ? node : 0) << 8 | way;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
  return static_cast<std::uint32_t>(bits >> 32) | 1U << 31;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): the same question must get the same plan.
Revision::Revision(const Packer& packer, const Cart& cart, const Reluctance& reluctance)
    : problem_(packer.problem()) {
  take_out(packer, cart);
  if (!is_affordable(cart)) return;
  sort_offers(reluctance);
  drafted_ = counts_of(cart);
  landing_ = make_landing();
  drafted_cost_ = cost_of(drafted_);
}

bool Revision::is_affordable(const Cart& cart) const {
  const std::int64_t shapes = std::ssize(queue_);
  const std::int64_t nodes = std::ssize(cart.items()) + std::ssize(rooms_);
  return shapes * nodes * kWays * kFewestTries <= kSteps &&
         shapes * std::ssize(problem_.offers) <= kSteps / 16;
}

// Pods in the gaps of busy nodes are left out of the model.
void Revision::take_out(const Packer& packer, const Cart& cart) {
  Placement& placement = problem_.placement;
  for (const Cart::Item& item : cart.items()) placement.remove_node(item.node);
  const std::vector<std::pair<WantId, int>> expected = expected_without_room(problem_);

  std::map<NodeId, bool> is_modelled;
  for (const auto& [want, node] : packer.seats()) {
    if (!placement.contains(node)) continue;
    placement.remove_pod(node, problem_.wants[want].shape);
    is_modelled[node] = false;
  }
  for (auto& [node, is_in] : is_modelled) is_in = is_mostly_empty(placement, node);

  std::map<WantId, int> counts;
  for (const auto& [want, node] : packer.seats()) {
    if (placement.contains(node) && !is_modelled[node]) continue;
    ++counts[want];
    queued_ = queued_ + problem_.wants[want].load;
  }
  queue_.assign(counts.begin(), counts.end());
  first_expected_ = queue_.size();
  queue_.insert(queue_.end(), expected.begin(), expected.end());

  for (const auto& [node, is_in] : is_modelled) {
    if (is_in) rooms_.push_back({Load::free_on(placement, node), std::vector<char>(queue_.size())});
  }
  if (!is_affordable(cart)) return;
  for (std::size_t pods = 0; pods < first_expected_; ++pods) {
    const Want& want = problem_.wants[queue_[pods].first];
    auto room = rooms_.begin();
    for (const auto& [node, is_in] : is_modelled) {
      if (!is_in) continue;
      const bool takes = want.can_unblock ? daemon_runs_on(*want.shape, placement.node(node))
                                          : problem_.fit.fits(want.shape, node);
      (room++)->takes[pods] = takes ? 1 : 0;
    }
  }
}

void Revision::sort_offers(const Reluctance& reluctance) {
  const Cart empty(problem_);
  std::vector<unsigned> least(queue_.size(), ~0U);
  std::vector<Kind> each(problem_.offers.size());
  for (OfferId offer = 0; offer < each.size(); ++offer) {
    Kind& kind = each[offer];
    kind.room = problem_.rooms[offer];
    kind.price = problem_.offers[offer].hourly_price;
    kind.headroom = empty.headroom(offer);
    const Resources free = problem_.offers[offer].next.front().free();
    for (std::size_t pods = 0; pods < queue_.size(); ++pods) {
      const WantId want = queue_[pods].first;
      const bool takes = kind.headroom > 0 && problem_.allows(offer, want) &&
                         free.covers(problem_.wants[want].shape->requests) &&
                         (pods < first_expected_ || reluctance.of(offer, want) == 0);
      kind.takes.push_back(takes ? 1 : 0);
      if (takes) least[pods] = std::min(least[pods], reluctance.of(offer, want));
    }
  }

  std::map<std::tuple<Load, double, bool, std::vector<char>>, std::size_t> positions;
  for (OfferId offer = 0; offer < each.size(); ++offer) {
    Kind& kind = each[offer];
    for (std::size_t pods = 0; pods < first_expected_; ++pods) {
      if (kind.takes[pods] == 0) continue;
      kind.may_grow = reluctance.of(offer, queue_[pods].first) == least[pods];
      if (!kind.may_grow) break;
    }
    const auto [at, is_new] =
        positions.try_emplace({kind.room, kind.price, kind.may_grow, kind.takes}, kinds_.size());
    if (is_new && kind.may_grow) growing_.push_back(at->second);
    if (is_new) {
      kinds_.push_back(std::move(kind));
    } else {
      kinds_[at->second].headroom =
          std::min(kinds_[at->second].headroom + kind.headroom, problem_.policy.max_nodes);
    }
    kinds_[at->second].offers.push_back(offer);
    kind_of_.push_back(at->second);
  }
}

// Pods without room are priced at the best rate on sale to them.
Landing Revision::make_landing() const {
  std::vector<Landing::Pods> queue;
  for (std::size_t pods = 0; pods < queue_.size(); ++pods) {
    const Want& want = problem_.wants[queue_[pods].first];
    double rate = INFINITY;
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      const Kind& kind = kinds_[index];
      if (kind.takes[pods] != 0 && (kind.may_grow || drafted_[index] > 0)) {
        rate = std::min(rate, kind.price / kind.room.value());
      }
    }
    const double markup = pods < first_expected_ ? kStrandedMarkup : 1;
    queue.push_back({want.load, queue_[pods].second, want.is_one_to_a_node,
                     std::isinf(rate) ? 0 : markup * rate * want.load.value()});
  }
  return {std::move(queue), first_expected_};
}

Revision::Counts Revision::counts_of(const Cart& cart) const {
  Counts counts(kinds_.size());
  for (const Cart::Item& item : cart.items()) ++counts[kind_of_[item.offer]];
  return counts;
}

std::optional<std::vector<OfferId>> Revision::search() {
  if (!landing_ || growing_.empty()) return std::nullopt;
  Counts best = drafted_;
  double least = drafted_cost_;
  std::set<Counts> tried{best};
  for (int tries = 0; tries < kTries && landing_->steps_taken() < kSteps; ++tries) {
    Counts counts = best;
    if (!vary(counts) || !tried.insert(counts).second) continue;
    if (const double cost = cost_of(counts); cost < least) {
      least = cost;
      best = std::move(counts);
    }
  }
  if (least >= (1 - kLeastGain) * drafted_cost_) return std::nullopt;
  return share_out(best);
}

// Trades a few nodes, or all of one kind, for about their price in another. False if the result is
// not allowed, or plainly too small.
bool Revision::vary(Counts& counts) {
  std::vector<std::size_t> nodes;
  for (std::size_t kind = 0; kind < counts.size(); ++kind)
    nodes.insert(nodes.end(), counts[kind], kind);
  const bool takes_whole_kind = random_() % 6 == 0;
  double freed = 0;
  for (auto left = takes_whole_kind ? 1 : random_() % 4; left > 0 && !nodes.empty(); --left) {
    const std::size_t kind = nodes[random_() % nodes.size()];
    const int taken = takes_whole_kind ? counts[kind] : std::min(counts[kind], 1);
    counts[kind] -= taken;
    freed += taken * kinds_[kind].price;
  }
  const auto add = [&](double budget, double more) {
    const std::size_t kind = growing_[random_() % growing_.size()];
    const double wanted = budget / std::max(kinds_[kind].price, 1e-9) + more;
    counts[kind] +=
        static_cast<int>(std::min<double>(wanted, kinds_[kind].headroom - counts[kind]));
  };
  add(freed, static_cast<double>(random_() % 100) / 80);
  if (random_() % 3 == 0) add(0, 1);

  Load room;
  int total = 0;
  for (const Landing::Kind& each : rooms_) room = room + each.room;
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    room = room + kinds_[kind].room * counts[kind];
    total += counts[kind];
  }
  return total > 0 && total <= problem_.policy.max_nodes && room.holds(queued_);
}

double Revision::cost_of(const Counts& counts) {
  double cost = 0;
  std::vector<Landing::Arrival> arrivals;
  for (int way = 0; way < kWays; ++way) {
    arrivals.clear();
    // Nodes that were ordered earlier come first.
    for (std::size_t room = 0; room < rooms_.size(); ++room) {
      arrivals.push_back({time_of(way, kinds_.size(), static_cast<int>(room)) >> 1, &rooms_[room]});
    }
    for (std::size_t kind = 0; kind < counts.size(); ++kind) {
      for (int node = 0; node < counts[kind]; ++node) {
        arrivals.push_back({time_of(way, kind, node), &kinds_[kind]});
      }
    }
    std::ranges::stable_sort(arrivals, {}, &Landing::Arrival::time);
    cost += landing_->run(arrivals) / kWays;
  }
  for (std::size_t kind = 0; kind < counts.size(); ++kind)
    cost += counts[kind] * kinds_[kind].price;
  return cost;
}

bool Revision::is_better(const Cart& other) {
  const Counts counts = counts_of(other);
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] > drafted_[kind] && !kinds_[kind].may_grow) return false;
  }
  return cost_of(counts) < (1 - kLeastGain) * drafted_cost_;
}

// Each node goes to the smallest of the groups that could sell it, as in a draft.
std::vector<OfferId> Revision::share_out(const Counts& counts) const {
  const Trial trial(problem_.placement);
  const Packer packer(problem_);
  Cart cart(problem_);
  std::vector<OfferId> nodes;
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] == 0) continue;
    std::vector<OfferId> sellers = kinds_[kind].offers;
    for (const OfferId partner : with_partners(
             sellers.front(), packer, [](OfferId, WantId) { return true; },
             [&](OfferId other) {
               return kinds_[kind_of_[other]].may_grow == kinds_[kind].may_grow &&
                      may_share_order(problem_, sellers.front(), other);
             })) {
      sellers.push_back(partner);
    }
    for (int node = 0; node < counts[kind]; ++node) {
      std::erase_if(sellers, [&](OfferId offer) { return cart.headroom(offer) == 0; });
      if (sellers.empty()) break;
      nodes.push_back(
          std::ranges::min(sellers, {}, [&](OfferId offer) { return cart.size(offer); }));
      cart.add(nodes.back());
    }
  }
  return nodes;
}

}  // namespace bellows::buying
