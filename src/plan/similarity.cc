#include "plan/similarity.h"

#include <algorithm>
#include <array>

namespace bellows {
namespace {

const Symbol kMemory("memory");
const std::array kAlwaysIgnored = {kHostnameLabel,
                                   kZoneLabel,
                                   kRegionLabel,
                                   kBetaZoneLabel,
                                   kBetaRegionLabel,
                                   Symbol("beta.kubernetes.io/fluentd-ds-ready"),
                                   Symbol("kops.k8s.io/instancegroup")};

bool are_close(const Resources& a, const Resources& b, double ratio, double memory_ratio) {
  const auto holds_from = [&](const Resources& one, const Resources& other) {
    return std::ranges::all_of(one.non_zero(), [&](const auto& amount) {
      const auto x = static_cast<double>(amount.second);
      const auto y = static_cast<double>(other.get(amount.first));
      const double allowed = amount.first == kMemory ? memory_ratio : ratio;
      return x == y || std::abs(x - y) <= allowed * std::max(x, y);
    });
  };
  return a == b || (holds_from(a, b) && holds_from(b, a));
}

template <typename Ignored>
std::strong_ordering compare_except(const Labels& a, const Labels& b, Ignored is_ignored) {
  for (auto x = a.begin(), y = b.begin();; ++x, ++y) {
    while (x != a.end() && is_ignored(x->first)) ++x;
    while (y != b.end() && is_ignored(y->first)) ++y;
    if (x == a.end() || y == b.end()) return (x != a.end()) <=> (y != b.end());
    if (*x != *y) return *x <=> *y;
  }
}

}  // namespace

bool are_similar(const PredictedNode& a, const PredictedNode& b, const Similarity& rules) {
  const Labels& ours = a.node.labels;
  const Labels& theirs = b.node.labels;
  const auto is_shared = [&](const Symbol& key) {
    const Symbol* x = ours.find(key);
    const Symbol* y = theirs.find(key);
    return x != nullptr && y != nullptr && *x == *y;
  };
  const auto names_one_pool = [&](const Symbol& key) {
    return is_shared(key) && !ours.get(key).empty();
  };
  const auto is_ignored = [&](const Symbol& key) {
    return std::ranges::count(kAlwaysIgnored, key) + std::ranges::count(rules.ignored_labels, key) >
           0;
  };

  if (!rules.only_labels.empty()) return std::ranges::all_of(rules.only_labels, is_shared);
  if (std::ranges::any_of(rules.same_pool_labels, names_one_pool)) return true;
  return a.node.capacity.cpu == b.node.capacity.cpu &&
         std::is_eq(compare_except(ours, theirs, is_ignored)) &&
         are_close(a.node.capacity, b.node.capacity, 0, rules.memory_ratio) &&
         are_close(a.node.allocatable, b.node.allocatable, rules.allocatable_ratio,
                   rules.allocatable_ratio) &&
         are_close(a.free(), b.free(), rules.free_ratio, rules.free_ratio);
}

std::strong_ordering compare_labels(const Node& a, const Node& b) {
  return compare_except(a.labels, b.labels,
                        [](const Symbol& key) { return key == kHostnameLabel; });
}

}  // namespace bellows
