#include "plan/buying/seating.h"

#include <algorithm>

#include "plan/buying/auction.h"

namespace bellows::buying {
namespace {

struct Room {
  NodeId id;
  const Node* node;
  Load free;
  std::size_t pods;
};

// Rooms that compare equal are interchangeable, as far as can be told at a glance.
std::partial_ordering compare(const Room& a, const Room& b) {
  if (a.free != b.free) return a.free <=> b.free;
  if (a.pods != b.pods) return a.pods <=> b.pods;
  if (const auto order = compare_labels(*a.node, *b.node); std::is_neq(order)) return order;
  return std::lexicographical_compare_three_way(
      a.node->taints.begin(), a.node->taints.end(), b.node->taints.begin(), b.node->taints.end(),
      [](const Taint& x, const Taint& y) {
        return std::tie(x.key, x.value, x.effect) <=> std::tie(y.key, y.value, y.effect);
      });
}

std::optional<NodeId> find_seat(const Problem& problem, WantId want, NodeId start = {}) {
  return problem.fit.find(
      problem.wants[want].shape, [&](NodeId id) { return !problem.placement.node(id).cordoned; },
      start);
}

// Returns how many found a node.
int seat_first_fit(const Problem& problem, WantId want, int count) {
  std::optional<NodeId> node = NodeId{};
  for (int seated = 0; seated < count; ++seated) {
    node = find_seat(problem, want, *node);
    if (!node) return seated;
    problem.placement.add_pod(*node, problem.wants[want].shape);
  }
  return count;
}

std::vector<Room> usable_rooms(const Placement& placement, const Load& smallest) {
  std::vector<Room> rooms;
  for (const NodeId id : placement.node_ids()) {
    const Node& node = placement.node(id);
    const Load free = Load::free_on(placement, id);
    if (!node.cordoned && free.holds(smallest)) {
      rooms.push_back({id, &node, free, placement.pods(id).size()});
    }
  }
  std::ranges::stable_sort(rooms, [](const Room& a, const Room& b) { return compare(a, b) < 0; });
  return rooms;
}

// What the node was bought for, if an offer still tells.
double price_of(const Node& node, std::span<const Offer> offers) {
  for (const Offer& offer : offers) {
    for (const PredictedNode& next : offer.next) {
      if (next.node.allocatable.memory == node.allocatable.memory &&
          next.node.allocatable == node.allocatable &&
          std::is_eq(compare_labels(next.node, node))) {
        return offer.hourly_price;
      }
    }
  }
  return estimate_hourly_price(node.capacity);
}

// Fills the nodes in the order in which a purchase would have chosen them.
void seat_by_auction(Packer& packer, std::span<const Room> rooms) {
  Auction auction;
  std::vector<std::span<const Room>> kinds;
  while (!rooms.empty()) {
    const Room& first = rooms.front();
    const auto end =
        std::ranges::find_if(rooms, [&](const Room& room) { return compare(first, room) != 0; });
    kinds.emplace_back(rooms.begin(), end);
    auction.bidders.push_back({first.free, price_of(*first.node, packer.problem().offers)});
    rooms = {end, rooms.end()};
  }

  const auto preview = [&](std::size_t kind) {
    return packer.preview(kinds[kind].front().id, [](WantId) { return true; });
  };
  while (const auto kind = auction.winner(packer, preview)) {
    packer.take(kinds[*kind].front().id);
    kinds[*kind] = kinds[*kind].subspan(1);
    ++auction.bidders[*kind].size;
    auction.bidders[*kind].is_out = kinds[*kind].empty();
  }

  // Nodes of one kind may still differ in their pods, or be asked for by name.
  for (const std::span<const Room> unused : kinds) {
    for (const Room& room : unused) packer.take(room.id);
  }
}

}  // namespace

bool seat_all_quickly(const Problem& problem) {
  Trial trial(problem.placement);
  for (const WantId want : problem.order) {
    const int count = problem.wants[want].count;
    if (seat_first_fit(problem, want, count) < count) return false;
  }
  trial.keep();
  return true;
}

void seat(Packer& packer) {
  const Problem& problem = packer.problem();
  packer.focus(
      [&](WantId want) { return problem.wants[want].can_unblock || find_seat(problem, want); });
  if (packer.queue().empty()) return;

  // The gaps on busy nodes are used up first, smallest first.
  std::vector<Room> mostly_empty;
  for (const Room& room : usable_rooms(problem.placement, packer.least_load())) {
    if (is_mostly_empty(problem.placement, room.id)) {
      mostly_empty.push_back(room);
    } else {
      packer.take(room.id);
    }
  }
  seat_by_auction(packer, mostly_empty);
}

bool is_mostly_empty(const Placement& placement, NodeId node) {
  return 2 * Load::free_on(placement, node).value() >
         Load::of(placement.node(node).allocatable).value();
}

std::vector<std::pair<WantId, int>> expected_without_room(const Problem& problem) {
  const Trial trial(problem.placement);
  std::vector<std::pair<WantId, int>> left;
  for (WantId want = problem.demand_count; want < problem.wants.size(); ++want) {
    const int count = problem.wants[want].expected;
    const int seated = seat_first_fit(problem, want, count);
    if (seated < count) left.emplace_back(want, count - seated);
  }
  return left;
}

}  // namespace bellows::buying
