#pragma once

#include <cstdint>
#include <vector>

namespace bellows::bounding {

// The linear programme that covers all pods with packed nodes, in fractions of a node, for the
// least. It knows only the packings that it has been given, and is solved by the simplex method.
class Cover {
 public:
  struct Packing {
    std::vector<int> counts;  // By item.
    double price = 0;

    bool pays_at(const std::vector<double>& worths) const;
  };

  // `alone` has, for each item, a packing of nothing else.
  Cover(const std::vector<int>& counts, const std::vector<Packing>& alone);

  void add(Packing packing) { packings_.push_back(std::move(packing)); }

  // What one more of each item would add to the price. It takes its work off `steps`, and stops
  // short of the optimum when they run out.
  const std::vector<double>& solve(std::int64_t& steps);

  double price() const;

 private:
  bool bring_in(const Packing& packing);

  std::vector<Packing> packings_;
  std::vector<double> worths_;

  // Of the packings in use.
  std::vector<std::vector<double>> inverse_;
  std::vector<double> amounts_;
  std::vector<double> prices_;
};

}  // namespace bellows::bounding
