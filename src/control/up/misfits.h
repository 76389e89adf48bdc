#pragma once

#include <map>
#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "plan/purchase.h"

namespace bellows {

// Pods that no group's node suits may wait for days, and the objections to them take longer to word
// than a plan takes to make. This passes them from one plan to the next while the groups are alike.
class Misfits {
 public:
  struct Verdict {
    Purchase::Outcome outcome;
    std::string why;
  };

  // Keeps the verdict only if nothing but a change to the groups could alter it.
  void keep(const Shape& shape, Verdict verdict);

  // Before each plan, with the reasons for which other groups do not sell.
  void check(std::span<const Offer> offers, std::map<std::string, int> absentees);

  std::optional<Verdict> take(const Shape& shape);
  void clear() { verdicts_.clear(); }

 private:
  absl::flat_hash_map<Shape, Verdict> verdicts_;
  std::vector<Offer> offers_;
  std::map<std::string, int> absentees_;
};

}  // namespace bellows
