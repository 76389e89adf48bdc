#include "plan/buying/packer.h"

#include <algorithm>
#include <cmath>

namespace bellows::buying {
namespace {

// Each pod is chosen from an even sample of about this many shapes, however many there are.
constexpr std::size_t kShortlist = 64;

bool anything(WantId) { return true; }

double share(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// Whether a resource that a Load leaves out would run short before CPU and memory do.
bool is_bound_otherwise(const Resources& requests, const Resources& all) {
  if (requests.extended.empty() && requests.ephemeral_storage == 0) return false;
  const double usual = std::max(share(requests.cpu, all.cpu), share(requests.memory, all.memory));
  const Symbol gpu = gpu_resource(requests);
  return share(requests.ephemeral_storage, all.ephemeral_storage) > usual ||
         std::ranges::any_of(requests.extended, [&](const auto& each) {
           return each.first != gpu && share(each.second, all.get(each.first)) > usual;
         });
}

// The pod that takes the most of what the node has the most left of, in every resource.
WantId choose_by_all_resources(std::span<const WantId> shortlist, const Problem& problem,
                               NodeId node) {
  const Resources& all = problem.placement.node(node).allocatable;
  const Resources free = all - problem.placement.requested(node);
  const auto along = [](std::int64_t wanted, std::int64_t left, std::int64_t whole) {
    return share(wanted, whole) * share(left, whole);
  };
  return std::ranges::max(shortlist, {}, [&](WantId want) {
    const Resources& requests = problem.wants[want].shape->requests;
    double score = along(requests.cpu, free.cpu, all.cpu) +
                   along(requests.memory, free.memory, all.memory) +
                   along(requests.ephemeral_storage, free.ephemeral_storage, all.ephemeral_storage);
    for (const auto& [name, amount] : requests.extended) {
      score += along(amount, free.get(name), all.get(name));
    }
    return score;
  });
}

}  // namespace

Packer::Packer(const Problem& problem) : problem_(&problem), is_refused_(problem.wants.size()) {
  for (const Want& want : problem.wants) left_.push_back(want.count);
  focus(anything);
}

void Packer::focus(WantFilter keep) {
  queue_.clear();
  for (const WantId want : problem_->order) {
    if (left_[want] > 0 && keep(want)) queue_.push_back(want);
  }
}

Load Packer::queued_load() const {
  Load total;
  for (const WantId want : queue_) total = total + problem_->wants[want].load * left_[want];
  return total;
}

Load Packer::least_load() const {
  Load load{INFINITY, INFINITY, INFINITY, INFINITY};
  for (const WantId want : queue_) load = least(load, problem_->wants[want].load);
  return load;
}

void Packer::place(WantId want, NodeId node) {
  problem_->placement.add_pod(node, problem_->wants[want].shape);
  seats_.push_back({want, node});
  if (--left_[want] == 0) std::erase(queue_, want);
}

void Packer::vacate(NodeId node) {
  for (const Seat& seat : seats_) left_[seat.want] += seat.node == node ? 1 : 0;
  std::erase_if(seats_, [&](const Seat& seat) { return seat.node == node; });
  std::erase(unfinished_, node);
}

Fill Packer::take(NodeId node) { return take(node, anything); }

Fill Packer::take(NodeId node, WantFilter allowed) {
  Fill taken = commit(node, allowed);
  if (taken.may_take_more) unfinished_.push_back(node);
  if (!taken.pods.empty()) revisit();
  return taken;
}

Fill Packer::preview(NodeId node, WantFilter allowed) {
  const Trial trial(problem_->placement);
  Fill taken = fill(node, allowed);
  for (const WantId want : taken.pods) ++left_[want];
  return taken;
}

Fill Packer::commit(NodeId node, WantFilter allowed) {
  Fill taken = fill(node, allowed);
  for (const WantId want : taken.pods) seats_.push_back({want, node});
  const auto is_done = [&](WantId want) { return left_[want] == 0; };
  if (std::ranges::any_of(taken.pods, is_done)) std::erase_if(queue_, is_done);
  return taken;
}

void Packer::revisit() {
  const auto can_unblock = [&](WantId want) { return problem_->wants[want].can_unblock; };
  for (std::size_t before = 0; before != seats_.size();) {
    before = seats_.size();
    std::vector<NodeId> nodes = std::exchange(unfinished_, {});
    for (const NodeId node : nodes) {
      if (commit(node, can_unblock).may_take_more) unfinished_.push_back(node);
    }
  }
}

Fill Packer::fill(NodeId node, WantFilter allowed) {
  const std::vector<Want>& wants = problem_->wants;
  const Load room = Load::free_on(problem_->placement, node);
  Load free = room;
  Fill taken;
  const auto is_refused = [&](WantId want) {
    if (problem_->fit.fits(wants[want].shape, node)) return false;
    is_refused_[want] = 1;
    taken.refused.push_back(want);
    return true;
  };
  const auto forgive = [&](WantId want) {
    if (wants[want].shape->affinity.empty()) return false;
    is_refused_[want] = 0;
    return true;
  };
  const Resources& all = problem_->placement.node(node).allocatable;
  bool weighs_all = false;
  const auto pick = [&] {
    weighs_all = weighs_all || std::ranges::any_of(shortlist_, [&](WantId want) {
                   return is_bound_otherwise(wants[want].shape->requests, all);
                 });
    return weighs_all ? choose_by_all_resources(shortlist_, *problem_, node) : choose(room, free);
  };

  for (auto tier = queue_.begin(); tier != queue_.end();) {
    const auto end = std::partition_point(
        tier, queue_.end(), [&](WantId want) { return wants[want].tier == wants[*tier].tier; });
    gather({tier, end}, free, allowed);
    if (shortlist_.empty()) {
      tier = end;
      continue;
    }
    WantId want = pick();
    if (is_refused(want)) {
      // Refusals come in crowds, and asking about all costs less than choosing again each time.
      std::erase_if(shortlist_, [&](WantId other) { return other == want || is_refused(other); });
      if (shortlist_.empty()) continue;
      want = pick();
    }
    problem_->placement.add_pod(node, wants[want].shape);
    taken.pods.push_back(want);
    --left_[want];
    free = free - wants[want].load;
    // This may be the pod that others were waiting for.
    if (std::erase_if(taken.refused, forgive) > 0) tier = queue_.begin();
  }

  for (const WantId want : taken.refused) {
    is_refused_[want] = 0;
    taken.may_take_more |= wants[want].can_unblock && free.holds(wants[want].load);
  }
  return taken;
}

void Packer::gather(std::span<const WantId> tier, const Load& free, WantFilter allowed) {
  shortlist_.clear();
  // A tier runs from the largest pod down, and none worth more than the room can fit.
  const double limit = free.value() + 1e-9;
  tier = {std::ranges::partition_point(
              tier, [&](WantId want) { return problem_->wants[want].load.value() > limit; }),
          tier.end()};
  const std::size_t stride = 1 + tier.size() / (2 * kShortlist);
  for (std::size_t first = 0; first < stride && shortlist_.size() < kShortlist / 2; ++first) {
    for (std::size_t index = first; index < tier.size(); index += stride) {
      const WantId want = tier[index];
      if (left_[want] > 0 && is_refused_[want] == 0 && free.holds(problem_->wants[want].load) &&
          allowed(want)) {
        shortlist_.push_back(want);
      }
    }
  }
}

// Prefers a large pod whose mix of CPU and memory is like that of the room that is left.
WantId Packer::choose(const Load& room, const Load& free) const {
  if (shortlist_.size() == 1) return shortlist_.front();
  const double per_core = 1 / std::max(room.cores, 1e-3);
  const double per_gib = 1 / std::max(room.gib, 1e-3);
  const double free_x = free.cores * per_core;
  const double free_y = free.gib * per_gib;

  WantId best = shortlist_.front();
  double best_score = 0;
  for (const WantId want : shortlist_) {
    const Load& load = problem_->wants[want].load;
    const double x = load.cores * per_core;
    const double y = load.gib * per_gib;
    const double along = x * free_x + y * free_y;
    const double likeness = along * along / (x * x + y * y + 1e-18);  // As the angle's cosine².
    if (const double score = load.value() * likeness * likeness; score > best_score) {
      best = want;
      best_score = score;
    }
  }
  return free.holds(problem_->wants[best].load * 3) ? best : choose_last_two(free);
}

// The larger of the two pods, or the one pod, that leaves the least of the room unused.
WantId Packer::choose_last_two(const Load& free) const {
  const std::vector<Want>& wants = problem_->wants;
  WantId best = shortlist_.front();
  double best_value = 0;
  for (std::size_t i = 0; i < shortlist_.size(); ++i) {
    const WantId first = shortlist_[i];
    const Load rest = free - wants[first].load;
    const double first_value = wants[first].load.value();
    double second_value = 0;
    for (std::size_t j = left_[first] > 1 ? i : i + 1;
         j < shortlist_.size() && 2 * first_value > best_value; ++j) {
      if (rest.holds(wants[shortlist_[j]].load)) {
        second_value = wants[shortlist_[j]].load.value();
        break;
      }
    }
    if (first_value + second_value > best_value + 1e-6) {
      best = first;
      best_value = first_value + second_value;
    }
  }
  return best;
}

}  // namespace bellows::buying
