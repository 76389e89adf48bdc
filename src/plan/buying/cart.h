#pragma once

#include <optional>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "plan/buying/packer.h"

namespace bellows::buying {

// The nodes that a plan buys, held within every limit and kept in step with the placement.
class Cart {
 public:
  struct Item {
    OfferId offer;
    NodeId node;
  };
  using Filter = absl::FunctionRef<bool(OfferId, WantId)>;

  explicit Cart(const Problem& problem);

  // What forbids so many more nodes of the offer, if anything does.
  std::optional<Objection> limit(OfferId offer, int nodes = 1) const;
  int headroom(OfferId offer) const;

  int count(OfferId offer) const { return counts_[offer]; }
  int size(OfferId offer) const { return problem_->offers[offer].size + counts_[offer]; }
  std::span<const Item> items() const { return items_; }
  const PredictedNode& next(OfferId offer, int ahead = 0) const;

  // For each of the offer's zones, nearest first: how many more nodes it takes to get one there.
  absl::InlinedVector<int, 4> distances(OfferId offer) const;
  bool has_detoured() const { return has_detoured_; }  // It bought a node only to reach a zone.

  NodeId add(OfferId offer);
  void remove(NodeId node);

  // What the offer's next node would take or, if nothing, its next in another zone.
  Fill preview(OfferId offer, Packer& packer, Filter allowed) const;

  // Buys and fills one node, from the smallest of these groups whose node takes a pod. Failing
  // that, buys the fewest nodes that bring one to a zone where it does.
  bool buy_from_smallest(const std::vector<OfferId>& offers, Packer& packer, Filter allowed);

 private:
  void charge(OfferId offer, int nodes);

  const Problem* problem_;
  std::vector<Item> items_;
  std::vector<int> counts_;
  bool has_detoured_ = false;
  std::vector<std::int64_t> quota_left_;
  std::shared_ptr<const std::vector<std::vector<std::size_t>>> quotas_of_;  // By offer.
};

inline constexpr double kSamePrice = 0.001;  // As a share.

// Whether the cheapest mix lets a similar group sell a node in the offer's place.
bool may_share_order(const Problem& problem, OfferId offer, OfferId other);

// The offer, and those that may share its order: similar ones that admit the same waiting pods.
std::vector<OfferId> with_partners(OfferId offer, const Packer& packer, Cart::Filter allowed,
                                   absl::FunctionRef<bool(OfferId)> is_eligible);

}  // namespace bellows::buying
