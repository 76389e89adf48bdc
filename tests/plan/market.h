#pragma once

#include <array>
#include <map>
#include <random>

#include "fit/fit.h"
#include "plan/anticipation.h"
#include "plan/price_floor.h"
#include "tests/support/builders.h"

// A cluster with groups for sale and pods waiting, for the tests and the benchmarks of buying.
namespace bellows::test {

struct Market {
  Cluster cluster;
  std::vector<Offer> offers;
  std::vector<Demand> demands;
  std::vector<Demand> expected;
  PurchasePolicy policy;

  // At its list price, with the label pool=<name> unless the labels are given.
  Offer& sell(std::string_view name, int cores, int gib, const std::optional<Labels>& labels = {}) {
    Node node{.labels = labels.value_or(Labels{{"pool", name}}),
              .capacity = {.cpu = cores * std::int64_t{1000}, .memory = gib * kGiB, .pods = 110},
              .ready = true};
    node.allocatable = node.capacity;
    return offers.emplace_back(Offer{.group = GroupId(name),
                                     .next = {{node}},
                                     .max_size = 1000,
                                     .hourly_price = estimate_hourly_price(node.capacity)});
  }

  // Groups named <prefix>a, <prefix>b and <prefix>c, alike but for their zones.
  void sell_in_zones(std::string_view prefix, int cores, int gib) {
    for (const std::string_view zone : {"a", "b", "c"}) {
      sell(fmt::format("{}{}", prefix, zone), cores, gib, Labels{{kZoneLabel.str(), zone}});
    }
  }

  // One group in the zones a, b and c, which have this many of its nodes.
  Offer& sell_across_zones(std::string_view name, int cores, int gib,
                           std::array<int, 3> peers = {}) {
    Offer& offer = sell(name, cores, gib);
    const Node node = offer.next[0].node;
    offer.next = {{in_zone(node, "a"), {}, peers[0]},
                  {in_zone(node, "b"), {}, peers[1]},
                  {in_zone(node, "c"), {}, peers[2]}};
    return offer;
  }

  void want(const PodShape& shape, int count) { demands.push_back({Shape(shape), count}); }

  // A node of the offer with no room left.
  NodeId add_full_node(Offer& offer) {
    const NodeId node = add_predicted(cluster.placement(), offer.next.front());
    const Resources free = offer.next.front().free();
    cluster.placement().add_pod(node, Shape(make_shape("old", free.cpu, free.memory)));
    ++offer.size;
    return node;
  }

  Purchase plan() {
    const Trial trial(cluster.placement());
    return plan_purchase(cluster, demands, offers, policy, expected);
  }

  double floor_of(const Purchase& purchase, std::int64_t steps = 1'000'000) {
    return price_floor(cluster, demands, offers, policy, purchase, steps);
  }

  Offer& offer_of(const GroupId& group) { return *std::ranges::find(offers, group, &Offer::group); }

  // Takes the orders off the offers, and returns the nodes that they bring, shuffled.
  std::vector<PredictedNode> order(const Purchase& purchase, std::mt19937& random) {
    std::vector<PredictedNode> nodes;
    for (const auto& [group, count] : purchase.orders) {
      Offer& offer = offer_of(group);
      for (int n = 0; n < count; ++n) {
        PredictedNode& emptiest = *std::ranges::min_element(offer.next, {}, &PredictedNode::peers);
        nodes.push_back(emptiest);
        ++emptiest.peers;
        ++offer.size;
      }
    }
    std::ranges::shuffle(nodes, random);
    return nodes;
  }

  double price_of(const Purchase& purchase) {
    double price = 0;
    for (const auto& [group, nodes] : purchase.orders) {
      price += nodes * offer_of(group).hourly_price;
    }
    return price;
  }

  double price_of_requests() const {
    double price = 0;
    for (const auto& [shape, count] : demands) {
      price += count * estimate_hourly_price(shape->requests);
    }
    return price;
  }
};

inline int between(std::mt19937& random, int low, int high) {
  return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
}

// Up to 3 cores, at 1 to 8 GiB a core.
inline PodShape random_app(std::mt19937& random, int number, int least_millicores) {
  const std::int64_t millicores = between(random, least_millicores / 50, 60) * std::int64_t{50};
  return make_shape(fmt::format("app{}", number), millicores,
                    millicores * between(random, 1024, 8192) / 1000 * kMiB);
}

inline PodShape one_to_a_node(const PodShape& shape) {
  return with_anti_affinity(shape, shape.labels.get(Symbol("app")).str(), kHostnameLabel);
}

}  // namespace bellows::test
