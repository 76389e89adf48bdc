#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace bellows::bounding {

// One kind of node, and how much worth it can hold when each kind of pod is given a worth.
class Knapsack {
 public:
  struct Item {
    std::vector<double> shares;  // Of the node's room, by resource.
    int most = 0;                // On one node.
  };
  struct Packed {
    std::vector<int> counts;  // The best packing found, by item.
    double ceiling = 0;       // No packing is worth more.
  };

  explicit Knapsack(std::vector<Item> items);

  const Item& item(std::size_t index) const { return items_[index]; }

  // Tries at most `tries` packings, and takes its work off `steps`.
  Packed pack(std::span<const double> worths, std::int64_t tries, std::int64_t& steps);

 private:
  struct Candidate {
    std::size_t item = 0;
    double worth = 0;
    double weight = 0;  // Its shares, blended into one.
  };

  double blend(std::span<const double> rates, std::vector<double>& used);
  void search(std::size_t from, double worth, double weight_left);

  std::vector<Item> items_;
  std::vector<double> rates_;  // Of the blend that last gave the lowest ceiling.

  // Of the search under way.
  std::vector<Candidate> candidates_;  // By falling worth for weight.
  std::vector<double> free_;
  std::vector<int> counts_;
  std::vector<int> best_counts_;
  double best_worth_ = 0;
  std::int64_t tries_left_ = 0;
};

}  // namespace bellows::bounding
