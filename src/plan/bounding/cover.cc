#include "plan/bounding/cover.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace bellows::bounding {
namespace {

constexpr double kNothing = 1e-9;

template <typename T>
double dot(const std::vector<double>& a, const std::vector<T>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_times(std::vector<double>& sum, double factor, const std::vector<double>& row) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * row[i];
}

}  // namespace

bool Cover::Packing::pays_at(const std::vector<double>& worths) const {
  return dot(worths, counts) > price * (1 + 1e-6) + kNothing;
}

Cover::Cover(const std::vector<int>& counts, const std::vector<Packing>& alone) {
  for (std::size_t item = 0; item < counts.size(); ++item) {
    const double each = 1.0 / alone[item].counts[item];
    inverse_.emplace_back(counts.size())[item] = each;
    amounts_.push_back(counts[item] * each);
    prices_.push_back(alone[item].price);
    worths_.push_back(alone[item].price * each);
    // Room for more than there are is free.
    packings_.emplace_back(std::vector<int>(counts.size())).counts[item] = -1;
  }
}

const std::vector<double>& Cover::solve(std::int64_t& steps) {
  const std::int64_t items = std::ssize(worths_);
  for (bool has_improved = true; has_improved && steps > 0;) {
    has_improved = false;
    for (auto packing = packings_.rbegin(); packing != packings_.rend() && steps > 0; ++packing) {
      steps -= 1 + items / 4;
      if (!packing->pays_at(worths_)) continue;
      has_improved |= bring_in(*packing);
      steps -= items * items / 2;
    }
  }
  return worths_;
}

bool Cover::bring_in(const Packing& packing) {
  std::vector<double> displaced;
  std::optional<std::size_t> out;
  for (std::size_t row = 0; row < inverse_.size(); ++row) {
    displaced.push_back(dot(inverse_[row], packing.counts));
    if (displaced[row] > 1e-7 &&
        (!out || amounts_[row] * displaced[*out] < amounts_[*out] * displaced[row])) {
      out = row;
    }
  }
  if (!out) return false;

  for (double& entry : inverse_[*out]) entry /= displaced[*out];
  amounts_[*out] /= displaced[*out];
  prices_[*out] = packing.price;
  add_times(worths_, packing.price - dot(worths_, packing.counts), inverse_[*out]);
  for (std::size_t row = 0; row < inverse_.size(); ++row) {
    if (row == *out || displaced[row] == 0) continue;
    add_times(inverse_[row], -displaced[row], inverse_[*out]);
    amounts_[row] = std::max(0.0, amounts_[row] - displaced[row] * amounts_[*out]);
  }
  return true;
}

double Cover::price() const { return dot(amounts_, prices_); }

}  // namespace bellows::bounding
