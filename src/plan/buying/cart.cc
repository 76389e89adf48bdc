#include "plan/buying/cart.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

namespace bellows::buying {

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

std::optional<Objection> Cart::limit(OfferId id) const {
  const Offer& offer = problem_->offers[id];
  if (size(id) >= offer.max_size) return Objection{offer.group, GroupFull{}};
  for (std::size_t index = 0; index < offer.quotas.size(); ++index) {
    const Quota& quota = offer.quotas[index];
    if (quota.per_node > 0 && quota.per_node > quota_left_[(*quotas_of_)[id][index]]) {
      return Objection{offer.group, QuotaExceeded{quota.name}};
    }
  }
  if (headroom(id) == 0) return Objection{offer.group, QuotaExceeded{"max-nodes-per-scaleup"}};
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

const PredictedNode& Cart::next(OfferId offer) const {
  const std::vector<PredictedNode>& nodes = problem_->offers[offer].next;
  return nodes[static_cast<std::size_t>(counts_[offer]) % nodes.size()];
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
  if (headroom(offer) == 0 || std::ranges::none_of(packer.queue(), is_wanted)) return {};
  const Trial trial(problem_->placement);
  return packer.preview(add_predicted(problem_->placement, next(offer)), is_wanted);
}

bool Cart::buy_from_smallest(std::vector<OfferId> offers, Packer& packer, Filter allowed) {
  std::ranges::stable_sort(offers, {}, [&](OfferId offer) { return size(offer); });
  for (const OfferId offer : offers) {
    const auto is_wanted = [&](WantId want) {
      return problem_->admits(offer, want) && allowed(offer, want);
    };
    if (headroom(offer) == 0 || std::ranges::none_of(packer.queue(), is_wanted)) continue;
    Trial trial(problem_->placement);
    const NodeId node = add(offer);
    if (!packer.take(node, is_wanted).pods.empty()) {
      trial.keep();
      return true;
    }
    packer.vacate(node);
    remove(node);
  }
  return false;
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
