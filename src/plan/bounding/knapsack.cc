#include "plan/bounding/knapsack.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bellows::bounding {
namespace {

constexpr int kBlends = 8;
constexpr double kRoom = 1 + 1e-9;  // Rounding must never hide an exact fit.

}  // namespace

Knapsack::Knapsack(std::vector<Item> items) : items_(std::move(items)) {
  const std::size_t resources = items_.front().shares.size();
  rates_.assign(resources, 1 / static_cast<double>(resources));
}

Knapsack::Packed Knapsack::pack(std::span<const double> worths, std::int64_t tries,
                                std::int64_t& steps) {
  candidates_.clear();
  for (std::size_t item = 0; item < items_.size(); ++item) {
    if (items_[item].most > 0 && worths[item] > 0) candidates_.push_back({item, worths[item]});
  }

  // Any blend of the resources into one gives a ceiling. Those that were overdrawn get dearer.
  double ceiling = INFINITY;
  std::vector<double> rates = rates_;
  std::vector<double> used(rates.size());
  for (int round = 0; round < kBlends; ++round) {
    if (const double worth = blend(rates, used); worth < ceiling) {
      ceiling = worth;
      rates_ = rates;
    }
    for (std::size_t r = 0; r < rates.size(); ++r) {
      rates[r] =
          std::max(rates[r], 1e-4) * std::exp(std::min(used[r] - 1, 1.0) / std::exp2(round - 1));
    }
    const double sum = std::accumulate(rates.begin(), rates.end(), 0.0);
    for (double& rate : rates) rate /= sum;
  }
  blend(rates_, used);

  free_.assign(rates.size(), kRoom);
  counts_.assign(items_.size(), 0);
  best_counts_ = counts_;
  best_worth_ = 0;
  tries_left_ = tries;
  search(0, 0, kRoom);
  steps -= tries - tries_left_ + std::ssize(items_) * 8 * (kBlends + 1);
  return {best_counts_, tries_left_ > 0 ? best_worth_ : ceiling};
}

// The worth that would fit if pods could be split and only their weight counted.
double Knapsack::blend(std::span<const double> rates, std::vector<double>& used) {
  for (Candidate& each : candidates_) {
    each.weight =
        std::inner_product(rates.begin(), rates.end(), items_[each.item].shares.begin(), 0.0);
  }
  std::ranges::stable_sort(candidates_, {},
                           [](const Candidate& each) { return each.weight / each.worth; });
  std::ranges::fill(used, 0);
  double worth = 0;
  double weight_left = kRoom;
  for (const Candidate& each : candidates_) {
    const Item& item = items_[each.item];
    const bool is_last = item.most * each.weight > weight_left;
    const double count = is_last ? weight_left / each.weight : item.most;
    worth += count * each.worth;
    weight_left -= count * each.weight;
    for (std::size_t r = 0; r < used.size(); ++r) used[r] += count * item.shares[r];
    if (is_last) break;
  }
  return worth;
}

void Knapsack::search(std::size_t from, double worth, double weight_left) {
  if (worth > best_worth_) {
    best_worth_ = worth;
    best_counts_ = counts_;
  }
  for (std::size_t next = from; next < candidates_.size() && tries_left_ > 0; ++next) {
    const Candidate& each = candidates_[next];
    if ((best_worth_ - worth) * each.weight > weight_left * each.worth) return;
    --tries_left_;
    const Item& item = items_[each.item];
    if (counts_[each.item] == item.most ||
        !std::ranges::equal(item.shares, free_, std::less_equal())) {
      continue;
    }
    std::ranges::transform(free_, item.shares, free_.begin(), std::minus());
    ++counts_[each.item];
    search(next, worth + each.worth, weight_left - each.weight);
    --counts_[each.item];
    std::ranges::transform(free_, item.shares, free_.begin(), std::plus());
  }
}

}  // namespace bellows::bounding
