#include "plan/buying/reluctance.h"

#include <algorithm>
#include <map>

#include <absl/container/flat_hash_map.h>

namespace bellows::buying {
namespace {

enum Reason : unsigned { kBurstable = 1, kSpot = 2, kIdleGpu = 4, kArchitecture = 8, kSystem = 16 };

const Symbol kBetaArchLabel("beta.kubernetes.io/arch");
const Symbol kBetaOsLabel("beta.kubernetes.io/os");
const Symbol kAmd64("amd64");
const Symbol kLinux("linux");

}  // namespace

Reluctance::Platform::Platform(const Problem& problem, const Symbol& key, const Symbol& beta_key,
                               const Symbol& usual) {
  for (const Offer& offer : problem.offers) {
    const Symbol* value = offer.next.front().node.labels.find(key);
    of_offer.push_back(value != nullptr ? *value : usual);
  }
  if (std::ranges::adjacent_find(of_offer, std::not_equal_to()) == of_offer.end()) return;

  absl::flat_hash_map<Shape, std::vector<Symbol>> runs_on;
  for (const Want& want : problem.wants) runs_on[want.shape];
  const Shape* const only = runs_on.size() == 1 ? &problem.wants.front().shape : nullptr;
  absl::flat_hash_map<Symbol, int> nodes;
  for (const NodeId id : problem.placement.node_ids()) {
    const Symbol* value = problem.placement.node(id).labels.find(key);
    if (value == nullptr) continue;
    ++nodes[*value];
    for (const Shape& shape : problem.placement.pods(id)) {
      if (only != nullptr && shape != *only) continue;
      const auto found = runs_on.find(shape);
      if (found != runs_on.end() && std::ranges::count(found->second, *value) == 0) {
        found->second.push_back(*value);
      }
    }
  }

  Symbol commonest = usual;
  const std::map<Symbol, int> in_order(nodes.begin(), nodes.end());
  for (const auto& [value, count] : in_order) {
    if (count > nodes[commonest]) commonest = value;
  }
  for (const Want& want : problem.wants) {
    std::vector<Symbol>& known = known_to_want.emplace_back();
    const NodeRules& rules = *want.shape->node_rules;
    if (mentions(rules, key) || mentions(rules, beta_key)) continue;
    known = runs_on[want.shape];
    if (known.empty()) known.push_back(commonest);
  }
}

bool Reluctance::Platform::is_foreign(OfferId offer, WantId want) const {
  return !known_to_want.empty() && !known_to_want[want].empty() &&
         std::ranges::count(known_to_want[want], of_offer[offer]) == 0;
}

Reluctance::Reluctance(const Problem& problem)
    : problem_(&problem),
      architecture_(problem, kArchLabel, kBetaArchLabel, kAmd64),
      system_(problem, kOsLabel, kBetaOsLabel, kLinux) {
  std::uint32_t seen = 0;
  for (WantId want = 0; want < problem.wants.size(); ++want) {
    if (!problem.wants[want].is_for_sale) continue;
    for (OfferId offer = 0; offer < problem.offers.size(); ++offer) seen |= 1U << of(offer, want);
  }
  for (unsigned level = 0; level < 2 * kSystem; ++level) {
    if ((seen >> level & 1U) != 0) levels_.push_back(level);
  }
}

unsigned Reluctance::of(OfferId offer, WantId want) const {
  unsigned level = 0;
  if (problem_->offers[offer].is_burstable) level |= kBurstable;
  if (problem_->offers[offer].is_spot) level |= kSpot;
  if (problem_->rooms[offer].gpus > 0 && problem_->wants[want].load.gpus == 0) level |= kIdleGpu;
  if (architecture_.is_foreign(offer, want)) level |= kArchitecture;
  if (system_.is_foreign(offer, want)) level |= kSystem;
  return level;
}

}  // namespace bellows::buying
