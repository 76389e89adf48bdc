#include "plan/purchase.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "plan/anticipation.h"
#include "plan/buying/buyers.h"
#include "plan/buying/revision.h"
#include "plan/buying/seating.h"

namespace bellows {
namespace {

using buying::Cart;
using buying::OfferId;
using buying::Packer;
using buying::Problem;
using buying::Reluctance;
using buying::Seat;
using buying::WantId;

constexpr int kMaxDrafts = 32;

struct Draft {
  Packer packer;
  Cart cart;
};

// Returns whether there were any. With `keep_zones`, a node stays if a later one that is used would
// land in another zone without it.
bool drop_unused_nodes(const Problem& problem, Draft& draft, bool keep_zones) {
  absl::flat_hash_set<NodeId> used;
  for (const Seat& seat : draft.packer.seats()) used.insert(seat.node);
  absl::flat_hash_set<OfferId> is_kept;
  const std::vector items(draft.cart.items().rbegin(), draft.cart.items().rend());
  for (const auto& [offer, node] : items) {
    if (!used.contains(node)) {
      if (!is_kept.contains(offer)) draft.cart.remove(node);
    } else if (keep_zones && problem.offers[offer].next.size() > 1) {
      is_kept.insert(offer);
    }
  }
  return items.size() != draft.cart.items().size();
}

// Each draft starts as the next plan will: with the last draft's nodes there and empty. The one
// that then needs no more nodes, and no fewer, is stable. It is left in the placement.
Draft settle(const Problem& problem, const std::optional<Reluctance>& reluctance,
             std::vector<OfferId> ordered = {}) {
  // A lone pod is known to fit no node by now, and cannot miss the one bought for it.
  const bool is_lone = problem.pod_count == 1 && ordered.empty();
  bool has_detoured = false;
  for (int drafts = 1;; ++drafts) {
    Trial trial(problem.placement);
    Draft draft{Packer(problem), Cart(problem)};
    for (const OfferId offer : ordered) draft.cart.add(offer);
    if (!is_lone) seat(draft.packer);

    const std::size_t seated = draft.packer.seats().size();
    draft.packer.focus([&](WantId want) { return problem.wants[want].is_for_sale; });
    if (reluctance) {
      buy_cheapest(draft.packer, draft.cart, *reluctance);
    } else {
      buy_by_expanders(draft.packer, draft.cart);
    }

    const bool has_bought = draft.packer.seats().size() > seated;
    const bool is_last = is_lone || drafts == kMaxDrafts;
    has_detoured |= draft.cart.has_detoured();
    const bool has_dropped =
        (!has_bought || is_last) && drop_unused_nodes(problem, draft, has_detoured || is_last);
    if (is_last || (!has_bought && !has_dropped)) {
      trial.keep();
      return draft;
    }
    ordered.clear();
    for (const Cart::Item& item : draft.cart.items()) ordered.push_back(item.offer);
  }
}

// The draft, or one that serves the same pods and should cost less under the real scheduler.
Draft revise(const Problem& problem, const std::optional<Reluctance>& reluctance, Draft draft) {
  const bool is_foregone = problem.pod_count == 1 && problem.wants.size() == problem.demand_count;
  const auto seeks_others = [&](const Seat& seat) {
    return !problem.wants[seat.want].shape->affinity.empty();
  };
  if (!reluctance || is_foregone || draft.cart.items().empty() ||
      std::ranges::any_of(draft.packer.seats(), seeks_others)) {
    return draft;
  }
  Trial trial(problem.placement);
  buying::Revision revision(draft.packer, draft.cart, *reluctance);
  std::optional<std::vector<OfferId>> nodes = revision.search();
  if (!nodes) return draft;
  Draft revised = settle(problem, reluctance, *std::move(nodes));
  const auto is_served = [&](WantId want) {
    return revised.packer.left(want) <= draft.packer.left(want);
  };
  if (!std::ranges::all_of(problem.order, is_served) || !revision.is_better(revised.cart)) {
    return draft;
  }
  trial.keep();
  return revised;
}

bool is_short(const Problem& problem, const Draft& draft) {
  return std::ranges::any_of(problem.order, [&](WantId want) {
    return problem.wants[want].is_for_sale && draft.packer.left(want) > 0;
  });
}

// Whether a demand may have gone short because later ones took its room or its allowance.
bool is_out_of_order(const Problem& problem, const Draft& draft) {
  WantId last_served = 0;
  for (const Seat& seat : draft.packer.seats()) last_served = std::max(last_served, seat.want);
  std::vector<WantId> short_ones;
  for (WantId want = 0; want < last_served; ++want) {
    if (draft.packer.left(want) > 0) short_ones.push_back(want);
  }
  if (short_ones.empty()) return false;

  const Trial trial(problem.placement);
  for (const Seat& seat : draft.packer.seats()) {
    if (seat.want <= short_ones.front()) continue;
    problem.placement.remove_pod(seat.node, problem.wants[seat.want].shape);
  }
  return std::ranges::any_of(short_ones, [&](WantId want) {
    for (OfferId offer = 0; offer < problem.offers.size(); ++offer) {
      if (!problem.admits(offer, want) || draft.cart.items().empty()) continue;
      const auto limit = draft.cart.limit(offer);
      if (limit && std::holds_alternative<QuotaExceeded>(limit->why)) return true;
    }
    const auto is_open = [&](NodeId id) { return !problem.placement.node(id).cordoned; };
    return problem.fit.find(problem.wants[want].shape, is_open).has_value();
  });
}

void add_objections(const Problem& problem, const Draft& draft, Purchase& purchase) {
  std::vector<WantId> unmet;
  for (WantId want = 0; want < problem.wants.size(); ++want) {
    if (draft.packer.left(want) == 0) continue;
    unmet.push_back(want);
    purchase.outcomes[want].unmet.reserve(problem.offers.size());
  }
  if (unmet.empty()) return;

  for (OfferId offer = 0; offer < problem.offers.size(); ++offer) {
    const GroupId& group = problem.offers[offer].group;
    for (const int nodes : draft.cart.distances(offer)) {
      const Trial trial(problem.placement);
      const NodeId node = add_predicted(problem.placement, draft.cart.next(offer, nodes - 1));
      const auto limit = draft.cart.limit(offer, nodes);
      for (const WantId want : unmet) {
        std::vector<Objection>& objections = purchase.outcomes[want].unmet;
        const bool has_objected = !objections.empty() && objections.back().group == group;
        if (auto refusal = problem.fit.refusal(problem.wants[want].shape, node)) {
          if (!has_objected) objections.push_back({group, std::move(*refusal)});
        } else if (limit) {
          // What keeps the pod from a zone that suits it says more than another zone's refusal.
          if (has_objected) objections.pop_back();
          objections.push_back(*limit);
        }
      }
    }
  }
}

Purchase describe(const Problem& problem, const Draft& draft) {
  Purchase purchase{.question = problem.question, .is_vetoed = problem.is_vetoed};
  for (OfferId offer = 0; offer < problem.offers.size(); ++offer) {
    const int nodes = draft.cart.count(offer);
    if (nodes > 0) purchase.orders.push_back({problem.offers[offer].group, nodes});
  }

  absl::flat_hash_map<NodeId, OfferId> sellers;
  for (const Cart::Item& item : draft.cart.items()) sellers[item.node] = item.offer;
  purchase.outcomes.resize(problem.demand_count);
  for (const Seat& seat : draft.packer.seats()) {
    Purchase::Outcome& outcome = purchase.outcomes[seat.want];
    if (const auto seller = sellers.find(seat.node); seller != sellers.end()) {
      outcome.bought.push_back(problem.offers[seller->second].group);
    } else {
      ++outcome.on_existing;
    }
  }
  add_objections(problem, draft, purchase);
  return purchase;
}

}  // namespace

Purchase plan_purchase(Cluster& cluster, std::span<const Demand> demands,
                       std::span<const Offer> offers, const PurchasePolicy& policy) {
  return plan_purchase(cluster, demands, offers, policy, {});
}

Purchase plan_purchase(Cluster& cluster, std::span<const Demand> demands,
                       std::span<const Offer> offers, const PurchasePolicy& policy,
                       std::span<const Demand> expected) {
  const Problem problem(cluster, demands, offers, policy, expected);
  if (seat_all_quickly(problem)) {
    Purchase purchase;
    for (const auto& want : problem.wants) purchase.outcomes.push_back({.on_existing = want.count});
    purchase.outcomes.resize(demands.size());
    return purchase;
  }
  std::optional<Reluctance> reluctance;
  if (policy.expanders.empty()) reluctance.emplace(problem);

  bool must_serve_in_order = false;
  {
    Trial trial(problem.placement);
    const Draft draft = revise(problem, reluctance, settle(problem, reluctance));
    must_serve_in_order = is_out_of_order(problem, draft);
    if (!must_serve_in_order && (draft.cart.items().empty() || !is_short(problem, draft))) {
      trial.keep();
      return describe(problem, draft);
    }
  }
  {
    // The nodes on their way may have been bought in order, and then they are enough.
    Problem in_order = problem;
    in_order.serve_in_order();
    Trial trial(problem.placement);
    const Draft draft = settle(in_order, reluctance);
    if (must_serve_in_order || draft.cart.items().empty()) {
      trial.keep();
      return describe(in_order, draft);
    }
  }
  return describe(problem, settle(problem, reluctance));
}

}  // namespace bellows
