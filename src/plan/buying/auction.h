#pragma once

#include <optional>
#include <vector>

#include "plan/buying/packer.h"

namespace bellows::buying {

// Decides which kind of node to fill next: the one whose pods are worth the most for its price.
// New nodes and empty ones go through the same auction, so that a later plan retraces this one.
class Auction {
 public:
  struct Score {
    int urgency = 0;  // What matters more than price.
    float worth_for_price = 0;

    auto operator<=>(const Score&) const = default;
  };

  struct Bidder {
    Load room;
    double price = 0;
    int size = 0;  // The smaller wins a tie.
    bool is_out = false;

    // A bidder that did badly is not tried again for a while.
    Score last_score;
    int rests_until = 0;
  };

  // `preview` fills a bidder's next node. None wins if none takes a pod.
  std::optional<std::size_t> winner(const Packer& packer,
                                    absl::FunctionRef<Fill(std::size_t)> preview);

  std::vector<Bidder> bidders;

 private:
  int round_ = 0;
};

}  // namespace bellows::buying
