#include <algorithm>

#include "plan/buying/auction.h"
#include "plan/buying/buyers.h"

namespace bellows::buying {
namespace {

constexpr std::size_t kLastNodes = 6;

bool buy_one(Auction& auction, Packer& packer, Cart& cart, Cart::Filter allowed) {
  const Problem& problem = packer.problem();
  for (OfferId offer = 0; offer < problem.offers.size(); ++offer) {
    auction.bidders[offer].size = cart.size(offer);
  }
  const auto winner =
      auction.winner(packer, [&](OfferId offer) { return cart.preview(offer, packer, allowed); });
  if (!winner) return false;

  const auto is_eligible = [&](OfferId other) {
    return cart.size(other) < cart.size(*winner) && may_share_order(problem, *winner, other);
  };
  return cart.buy_from_smallest(with_partners(*winner, packer, allowed, is_eligible), packer,
                                allowed);
}

// Replaces the last `count` nodes with one that takes all their pods for less, if there is one.
bool merge_last(std::size_t count, Packer& packer, Cart& cart, const Reluctance& reluctance) {
  const Problem& problem = packer.problem();
  const std::vector last(cart.items().end() - static_cast<std::ptrdiff_t>(count),
                         cart.items().end());
  double price = 0;
  Load load;
  std::vector<std::pair<WantId, unsigned>> pods;  // Each with the reluctance that it has now.
  for (const Cart::Item& item : last) {
    price += problem.offers[item.offer].hourly_price;
    for (const Seat& seat : packer.seats()) {
      if (seat.node != item.node) continue;
      pods.emplace_back(seat.want, reluctance.of(item.offer, seat.want));
      load = load + problem.wants[seat.want].load;
    }
  }

  std::vector<std::tuple<double, int, OfferId>> cheaper;
  for (OfferId offer = 0; offer < problem.offers.size(); ++offer) {
    const auto is_welcome = [&](const auto& pod) {
      return problem.admits(offer, pod.first) && reluctance.of(offer, pod.first) <= pod.second;
    };
    if (problem.offers[offer].hourly_price < (1 - kSamePrice) * price &&
        problem.rooms[offer].holds(load) && std::ranges::all_of(pods, is_welcome)) {
      cheaper.emplace_back(problem.offers[offer].hourly_price, cart.size(offer), offer);
    }
  }
  std::ranges::sort(cheaper);

  for (const auto& [offer_price, size, offer] : cheaper) {
    Trial trial(problem.placement);
    Packer new_packer = packer;
    Cart new_cart = cart;
    for (const Cart::Item& item : last) {
      new_packer.vacate(item.node);
      new_cart.remove(item.node);
    }
    if (new_cart.headroom(offer) == 0) continue;
    const NodeId node = new_cart.add(offer);
    const auto moves = [&](const auto& pod) {
      if (!problem.fit.fits(problem.wants[pod.first].shape, node)) return false;
      new_packer.place(pod.first, node);
      return true;
    };
    if (!std::ranges::all_of(pods, moves)) continue;
    trial.keep();
    packer = std::move(new_packer);
    cart = std::move(new_cart);
    return true;
  }
  return false;
}

}  // namespace

void buy_cheapest(Packer& packer, Cart& cart, const Reluctance& reluctance) {
  const Problem& problem = packer.problem();
  const std::size_t before = cart.items().size();

  std::vector<Auction> auctions(reluctance.levels().size());
  for (std::size_t step = 0; step < auctions.size() && !packer.queue().empty();) {
    std::vector<Auction::Bidder>& bidders = auctions[step].bidders;
    for (OfferId offer = bidders.size(); offer < problem.offers.size(); ++offer) {
      bidders.push_back({problem.rooms[offer], problem.offers[offer].hourly_price});
    }
    const auto allowed = [&](OfferId offer, WantId want) {
      return reluctance.of(offer, want) <= reluctance.levels()[step];
    };
    // A reluctant purchase may unblock a spread, so the willing ones are asked again.
    step = buy_one(auctions[step], packer, cart, allowed) ? 0 : step + 1;
  }

  // Taking the fullest node each time can end on several where one would do.
  for (std::size_t count = std::min(kLastNodes, cart.items().size() - before); count > 1; --count) {
    if (merge_last(count, packer, cart, reluctance)) break;
  }
}

}  // namespace bellows::buying
