#include "plan/price_floor.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "plan/bounding/cover.h"
#include "plan/bounding/knapsack.h"
#include "plan/buying/reluctance.h"

// Give each pod a worth. If no node can hold more worth than its price, no purchase costs less than
// the worth of all pods, and any worths can be scaled until that is so. The best ones are the duals
// of the linear programme in Cover. The floor holds however far from solved that is.
namespace bellows {
namespace {

using bounding::Cover;
using bounding::Knapsack;
using buying::OfferId;
using buying::Problem;
using buying::WantId;

constexpr std::size_t kMostItems = 200;  // The programme's work grows with the cube of this.
constexpr double kCloseEnough = 0.999;
constexpr double kSteadiness = 0.7;  // The pull of the best worths so far on the next to try.

// Pods that are alike, and the kinds of node that they may go to.
struct Item {
  Resources requests;
  bool is_one_to_a_node = false;
  std::vector<char> may_use;
  int count = 0;
};

struct NodeKind {
  OfferId offer = 0;
  double price = 0;
  Resources room;
};

struct Worths {
  std::vector<double> each;
  double sum = 0;
};

std::vector<NodeKind> kinds_of(std::span<const Offer> offers) {
  std::vector<NodeKind> kinds;
  for (OfferId offer = 0; offer < offers.size(); ++offer) {
    const std::size_t first = kinds.size();
    for (const PredictedNode& zone : offers[offer].next) {
      const Resources room = zone.free();
      if (kinds.size() == first || kinds.back().room != room) {
        kinds.push_back({offer, offers[offer].hourly_price, room});
      }
    }
  }
  return kinds;
}

// Pods that a free node takes are left out.
std::vector<Item> items_of(const Problem& problem, std::span<const NodeKind> kinds,
                           const Purchase& purchase) {
  const buying::Reluctance reluctance(problem);
  absl::flat_hash_map<GroupId, OfferId> offer_of;
  for (const NodeKind& kind : kinds) offer_of[problem.offers[kind.offer].group] = kind.offer;

  std::vector<Item> items;
  absl::flat_hash_map<std::tuple<Resources, bool, std::vector<char>>, std::size_t> positions;
  for (WantId id = 0; id < purchase.outcomes.size(); ++id) {
    const std::vector<GroupId>& bought = purchase.outcomes[id].bought;
    if (bought.empty()) continue;
    unsigned worst = problem.policy.expanders.empty() ? 0 : ~0U;
    for (const GroupId& group : bought) worst = std::max(worst, reluctance.of(offer_of[group], id));

    Item item{problem.wants[id].shape->requests, problem.wants[id].is_one_to_a_node};
    bool is_free = false;
    for (const NodeKind& kind : kinds) {
      const bool may_use = problem.allows(kind.offer, id) && kind.room.covers(item.requests) &&
                           reluctance.of(kind.offer, id) <= worst;
      item.may_use.push_back(may_use ? 1 : 0);
      is_free |= may_use && kind.price <= 0;
    }
    if (is_free || std::ranges::count(item.may_use, 1) == 0) continue;
    const auto [at, is_new] =
        positions.try_emplace({item.requests, item.is_one_to_a_node, item.may_use}, items.size());
    if (is_new) items.push_back(std::move(item));
    items[at->second].count += static_cast<int>(bought.size());
  }
  return items;
}

class Floor {
 public:
  Floor(std::vector<Item> items, std::vector<NodeKind> kinds)
      : items_(std::move(items)), kinds_(std::move(kinds)) {
    for (const Item& item : items_) {
      for (const auto& [name, amount] : item.requests.non_zero()) resources_.insert(name);
      counts_.push_back(item.count);
    }
    price_by(estimate_hourly_price);
    for (const Symbol& name : resources_) {
      price_by([&](const Resources& all) { return static_cast<double>(all.get(name)); });
    }
    price_by_scarcity();
  }

  double tighten(std::int64_t steps) {
    if (items_.size() > kMostItems) return best_.sum;
    stock();
    const std::int64_t tries = std::clamp<std::int64_t>(steps / 20'000, 2000, 200'000);
    Cover cover(counts_, packings_alone());
    for (double steadiness = kSteadiness; steps > 0;) {
      const std::vector<double>& duals = cover.solve(steps);
      if (best_.sum >= kCloseEnough * cover.price()) break;
      std::vector<double> worths;
      worths.reserve(duals.size());
      for (std::size_t item = 0; item < duals.size(); ++item) {
        worths.push_back(std::max(0.0, std::lerp(duals[item], best_.each[item], steadiness)));
      }

      double excess = 0;
      bool has_found = false;
      for (auto& [price, knapsack] : stock_) {
        if (steps <= 0) return best_.sum;
        auto [counts, ceiling] = knapsack.pack(worths, tries, steps);
        excess = std::max(excess, ceiling / price);
        Cover::Packing packing{std::move(counts), price};
        if (!packing.pays_at(duals)) continue;
        has_found = true;
        cover.add(std::move(packing));
      }
      if (excess > 0) consider(std::move(worths), excess);
      if (!has_found && steadiness == 0) break;
      steadiness = has_found ? kSteadiness : 0;
    }
    return best_.sum;
  }

 private:
  // Worths in proportion to one measure of size, at the best rate open to each pod.
  void price_by(absl::FunctionRef<double(const Resources&)> size_of) {
    std::vector<double> rates;
    for (const NodeKind& kind : kinds_) {
      const double size = size_of(kind.room);
      rates.push_back(size > 0 ? kind.price / size : 0);
    }
    std::vector<double> worths;
    for (const Item& item : items_) {
      double rate = INFINITY;
      for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        if (item.may_use[kind] != 0) rate = std::min(rate, rates[kind]);
      }
      worths.push_back(rate * size_of(item.requests));
    }
    consider(std::move(worths), 1);
  }

  // The same programme with each resource as an item, as if pods could be split, says what a unit
  // of each is worth. This sees that CPU cannot be bought without memory.
  void price_by_scarcity() {
    constexpr double kUnits = 10'000;  // In the largest room.
    std::vector<double> scales;
    std::vector<int> needed;
    std::vector<Cover::Packing> alone;
    std::vector<Cover::Packing> nodes;
    nodes.reserve(kinds_.size());
    for (const NodeKind& kind : kinds_) nodes.push_back({.price = kind.price});
    const double dearest = std::ranges::max(nodes, {}, &Cover::Packing::price).price;
    for (const Symbol& name : resources_) {
      const auto amount = [&](const Resources& all) {
        return std::max(0.0, static_cast<double>(all.get(name)));
      };
      double largest = 1;
      for (const NodeKind& kind : kinds_) largest = std::max(largest, amount(kind.room));
      const double scale = scales.emplace_back(kUnits / largest);
      for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        nodes[kind].counts.push_back(static_cast<int>(scale * amount(kinds_[kind].room)));
      }
      double sum = 0;
      for (const Item& item : items_) sum += item.count * amount(item.requests);
      alone.emplace_back(std::vector<int>(resources_.size()), dearest).counts[needed.size()] = 1;
      needed.push_back(static_cast<int>(std::min(scale * sum, 1e9)));
    }

    Cover cover(needed, alone);
    for (Cover::Packing& node : nodes) cover.add(std::move(node));
    std::int64_t steps = 100'000;
    const std::vector<double>& rates = cover.solve(steps);
    price_by([&](const Resources& all) {
      double size = 0;
      for (std::size_t index = 0; const Symbol& name : resources_) {
        size += std::max(0.0, rates[index] * scales[index]) *
                std::max(0.0, static_cast<double>(all.get(name)));
        ++index;
      }
      return size;
    });
  }

  // No node holds more of these worths than `excess` times its price.
  void consider(std::vector<double> worths, double excess) {
    for (double& worth : worths) worth /= excess;
    const double sum = std::inner_product(worths.begin(), worths.end(), counts_.begin(), 0.0);
    if (sum >= best_.sum) best_ = {std::move(worths), sum};
  }

  // A knapsack for each kind that some pod may use, unless an earlier one is the same.
  void stock() {
    absl::flat_hash_set<std::tuple<double, Resources, std::vector<char>>> seen;
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      const NodeKind& kind = kinds_[index];
      std::vector<char> users;
      users.reserve(items_.size());
      for (const Item& item : items_) users.push_back(item.may_use[index]);
      if (std::ranges::count(users, 1) == 0 || !seen.emplace(kind.price, kind.room, users).second) {
        continue;
      }
      std::vector<Knapsack::Item> fitted;
      fitted.reserve(items_.size());
      for (const Item& item : items_) fitted.push_back(fit(item, index));
      stock_.emplace_back(kind.price, Knapsack(std::move(fitted)));
    }
  }

  Knapsack::Item fit(const Item& item, std::size_t kind) const {
    std::int64_t most = item.may_use[kind] == 0 ? 0 : item.is_one_to_a_node ? 1 : item.count;
    std::vector<double> shares;
    for (const Symbol& name : resources_) {
      const std::int64_t amount = item.requests.get(name);
      const std::int64_t room = std::max<std::int64_t>(kinds_[kind].room.get(name), 1);
      shares.push_back(static_cast<double>(amount) / static_cast<double>(room));
      if (amount > 0) most = std::min(most, room / amount);
    }
    return {std::move(shares), static_cast<int>(most)};
  }

  std::vector<Cover::Packing> packings_alone() const {
    std::vector<Cover::Packing> packings;
    for (std::size_t item = 0; item < items_.size(); ++item) {
      const auto& [price, knapsack] = *std::ranges::max_element(
          stock_, {}, [&](const auto& each) { return each.second.item(item).most / each.first; });
      packings.emplace_back(std::vector<int>(items_.size()), price).counts[item] =
          knapsack.item(item).most;
    }
    return packings;
  }

  std::vector<Item> items_;
  std::vector<NodeKind> kinds_;
  std::vector<int> counts_;
  std::set<Symbol> resources_;
  std::vector<std::pair<double, Knapsack>> stock_;  // Each with its price.
  Worths best_;
};

}  // namespace

double price_floor(Cluster& cluster, std::span<const Demand> demands, std::span<const Offer> offers,
                   const PurchasePolicy& policy, const Purchase& purchase, std::int64_t steps) {
  std::vector<NodeKind> kinds = kinds_of(offers);
  std::vector<Item> items = items_of(Problem(cluster, demands, offers, policy), kinds, purchase);
  return items.empty() ? 0 : Floor(std::move(items), std::move(kinds)).tighten(steps);
}

}  // namespace bellows
