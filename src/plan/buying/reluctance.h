#pragma once

#include <vector>

#include "plan/buying/problem.h"

namespace bellows::buying {

// How unwilling we are to send a pod to a group for its price alone: 0 for not at all, and higher
// the more harm it could do. A level is tried only for pods that the lower ones cannot take.
class Reluctance {
 public:
  explicit Reluctance(const Problem& problem);

  unsigned of(OfferId offer, WantId want) const;
  const std::vector<unsigned>& levels() const { return levels_; }  // Ascending.

 private:
  // The architecture, or the operating system.
  struct Platform {
    std::vector<Symbol> of_offer;
    std::vector<std::vector<Symbol>> known_to_want;  // Empty if the offers leave no choice.

    Platform(const Problem& problem, const Symbol& key, const Symbol& usual);
    bool is_foreign(OfferId offer, WantId want) const;
  };

  const Problem* problem_;
  Platform architecture_;
  Platform system_;
  std::vector<unsigned> levels_;
};

}  // namespace bellows::buying
