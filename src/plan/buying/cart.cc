#include "plan/buying/cart.h"

#include <algorithm>
#include <cmath>

#include <absl/container/flat_hash_map.h>

namespace bellows::buying {
namespace {

// A zone that is further ahead than this is not worth the idle nodes that it takes to reach.
constexpr int kLongestDetour = 10;

}  // namespace

Cart::Cart(const Problem& problem) : problem_(&problem), counts_(problem.offers.size()) {
  absl::flat_hash_map<absl::string_view, std::size_t> by_name;
  std::vector<std::vector<std::size_t>> quotas_of(problem.offers.size());
  for (OfferId offer = 0; offer < problem.offers.size(); ++offer) {
    for (const Quota& quota : problem.offers[offer].quotas) {
      const std::size_t index = by_name.try_emplace(quota.name, quota_left_.size()).first->second;
      if (index == quota_left_.size()) quota_left_.push_back(quota.remaining);
      quota_left_[index] = std::min(quota_left_[index], quota.remaining);
      quotas_of[offer].push_back(index);
    }
  }
  quotas_of_ = std::make_shared<const decltype(quotas_of)>(std::move(quotas_of));
}

std::optional<Objection> Cart::limit(OfferId id, int nodes) const {
  const Offer& offer = problem_->offers[id];
  if (size(id) > offer.max_size - nodes) return Objection{offer.group, GroupFull{}};
  for (std::size_t index = 0; index < offer.quotas.size(); ++index) {
    const Quota& quota = offer.quotas[index];
    if (quota.per_node > 0 && quota_left_[(*quotas_of_)[id][index]] / quota.per_node < nodes) {
      return Objection{offer.group, QuotaExceeded{quota.name}};
    }
  }
  if (headroom(id) < nodes) return Objection{offer.group, QuotaExceeded{"max-nodes-per-scaleup"}};
  return std::nullopt;
}

int Cart::headroom(OfferId id) const {
  const Offer& offer = problem_->offers[id];
  std::int64_t nodes = std::min<std::int64_t>(std::int64_t{offer.max_size} - size(id),
                                              problem_->policy.max_nodes - std::ssize(items_));
  for (std::size_t index = 0; index < offer.quotas.size(); ++index) {
    const std::int64_t per_node = offer.quotas[index].per_node;
    if (per_node > 0) nodes = std::min(nodes, quota_left_[(*quotas_of_)[id][index]] / per_node);
  }
  return static_cast<int>(std::max<std::int64_t>(nodes, 0));
}

const PredictedNode& Cart::next(OfferId offer, int ahead) const {
  const std::vector<PredictedNode>& zones = problem_->offers[offer].next;
  return zones[next_zone(zones, counts_[offer] + ahead)];
}

absl::InlinedVector<int, 4> Cart::distances(OfferId offer) const {
  absl::InlinedVector<int, 4> found;
  for (const PredictedNode& zone : problem_->offers[offer].next) {
    int ahead = 0;
    while (ahead < kLongestDetour && &next(offer, ahead) != &zone) ++ahead;
    if (ahead < kLongestDetour) found.push_back(ahead + 1);
  }
  std::ranges::sort(found);
  return found;
}

void Cart::charge(OfferId offer, int nodes) {
  counts_[offer] += nodes;
  const std::vector<Quota>& quotas = problem_->offers[offer].quotas;
  for (std::size_t index = 0; index < quotas.size(); ++index) {
    quota_left_[(*quotas_of_)[offer][index]] -= nodes * quotas[index].per_node;
  }
}

NodeId Cart::add(OfferId offer) {
  items_.push_back({offer, add_predicted(problem_->placement, next(offer))});
  charge(offer, 1);
  return items_.back().node;
}

void Cart::remove(NodeId node) {
  const auto item = std::ranges::find(items_, node, &Item::node);
  charge(item->offer, -1);
  items_.erase(item);
  problem_->placement.remove_node(node);
}

Fill Cart::preview(OfferId offer, Packer& packer, Filter allowed) const {
  const auto is_wanted = [&](WantId want) {
    return problem_->admits(offer, want) && allowed(offer, want);
  };
  Fill nothing;
  if (headroom(offer) == 0 || std::ranges::none_of(packer.queue(), is_wanted)) return nothing;
  const Trial trial(problem_->placement);
  int added = 0;
  for (const int nodes : distances(offer)) {
    if (nodes > headroom(offer)) break;
    NodeId last{};
    while (added < nodes) last = add_predicted(problem_->placement, next(offer, added++));
    Fill fill = packer.preview(last, is_wanted);
    fill.nodes = nodes;
    if (!fill.pods.empty()) return fill;
    nothing.may_take_more |= fill.may_take_more;
  }
  return nothing;
}

bool Cart::buy_from_smallest(const std::vector<OfferId>& offers, Packer& packer, Filter allowed) {
  std::vector<std::pair<int, OfferId>> choices;
  for (const OfferId offer : offers) {
    for (const int nodes : distances(offer)) {
      if (nodes <= headroom(offer)) choices.emplace_back(nodes, offer);
    }
  }
  std::ranges::stable_sort(choices, {}, [&](const auto& choice) {
    return std::pair(choice.first, size(choice.second));
  });
  for (const auto& [nodes, offer] : choices) {
    const auto is_wanted = [&](WantId want) {
      return problem_->admits(offer, want) && allowed(offer, want);
    };
    if (std::ranges::none_of(packer.queue(), is_wanted)) continue;
    Trial trial(problem_->placement);
    const std::size_t before = items_.size();
    for (int n = 0; n < nodes; ++n) add(offer);
    if (!packer.take(items_.back().node, is_wanted).pods.empty()) {
      // A spread may now have a use for the nodes on the way.
      for (std::size_t n = before; n + 1 < items_.size(); ++n)
        packer.take(items_[n].node, is_wanted);
      has_detoured_ |= nodes > 1;
      trial.keep();
      return true;
    }
    packer.vacate(items_.back().node);
    while (items_.size() > before) remove(items_.back().node);
  }
  return false;
}

bool may_share_order(const Problem& problem, OfferId offer, OfferId other) {
  const double price = problem.offers[offer].hourly_price;
  return problem.policy.balance ||
         std::abs(problem.offers[other].hourly_price - price) <= kSamePrice * price;
}

std::vector<OfferId> with_partners(OfferId offer, const Packer& packer, Cart::Filter allowed,
                                   absl::FunctionRef<bool(OfferId)> is_eligible) {
  const Problem& problem = packer.problem();
  const auto takes = [&](OfferId seller, WantId want) {
    return problem.admits(seller, want) && allowed(seller, want);
  };
  std::vector<OfferId> partners = {offer};
  for (OfferId other = 0; other < problem.offers.size(); ++other) {
    if (other != offer && is_eligible(other) &&
        are_similar(problem.offers[offer].next.front(), problem.offers[other].next.front(),
                    problem.policy.similarity) &&
        std::ranges::all_of(packer.queue(), [&](WantId want) {
          return takes(other, want) || !takes(offer, want);
        })) {
      partners.push_back(other);
    }
  }
  return partners;
}

}  // namespace bellows::buying
