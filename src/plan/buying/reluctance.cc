#include "plan/buying/reluctance.h"

#include <algorithm>
#include <array>
#include <map>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

namespace bellows::buying {
namespace {

enum Reason : unsigned { kBurstable = 1, kSpot = 2, kIdleGpu = 4, kArchitecture = 8, kSystem = 16 };

const Symbol kBetaArchLabel("beta.kubernetes.io/arch");
const Symbol kBetaOsLabel("beta.kubernetes.io/os");
const Symbol kAmd64("amd64");
const Symbol kLinux("linux");

// These differ between the pods, revisions or runs of one workload.
const std::array kPassingLabels = {Symbol("pod-template-hash"),
                                   Symbol("controller-revision-hash"),
                                   Symbol("statefulset.kubernetes.io/pod-name"),
                                   Symbol("apps.kubernetes.io/pod-index"),
                                   Symbol("batch.kubernetes.io/job-completion-index"),
                                   Symbol("batch.kubernetes.io/job-name"),
                                   Symbol("batch.kubernetes.io/controller-uid"),
                                   Symbol("job-name"),
                                   Symbol("controller-uid"),
                                   Symbol("app.kubernetes.io/version"),
                                   Symbol("version"),
                                   Symbol("helm.sh/chart"),
                                   Symbol("chart")};

using Values = std::vector<Symbol>;

void add(Values& values, const Symbol& value) {
  if (std::ranges::count(values, value) == 0) values.push_back(value);
}

// To rule a platform out, or to ask for any, says nothing of which others the pod runs on.
Values named_by(const NodeRules& rules, const Symbol& key) {
  Values named;
  for (const Symbol& label : {key, key == kArchLabel ? kBetaArchLabel : kBetaOsLabel}) {
    if (const Symbol* value = rules.node_selector.find(label)) add(named, *value);
    if (!rules.affinity) continue;
    for (const NodeTerm& term : rules.affinity->terms) {
      for (const Requirement& each : term.on_labels) {
        if (each.key != label || each.op != Requirement::Operator::kIn) continue;
        for (const Symbol& value : each.values) add(named, value);
      }
    }
  }
  return named;
}

// For each want, the label's values on the nodes that run pods of its workload.
std::vector<Values> in_use(const Problem& problem, const Symbol& key) {
  // Pods without labels are kin only if they are identical.
  using Kin = std::tuple<Symbol, Labels, Shape>;
  const auto kin_of = [](const Shape& shape) {
    Labels labels = shape->labels;
    for (const Symbol& label : kPassingLabels) labels.erase(label);
    return Kin(shape->ns, labels, labels.empty() ? shape : Shape());
  };
  absl::flat_hash_map<Kin, Values> by_kin;
  absl::flat_hash_set<Symbol> namespaces;
  for (const Want& want : problem.wants) {
    by_kin[kin_of(want.shape)];
    namespaces.insert(want.shape->ns);
  }

  absl::flat_hash_map<Shape, Values*> by_shape;
  for (const NodeId id : problem.placement.node_ids()) {
    const Symbol* value = problem.placement.node(id).labels.find(key);
    if (value == nullptr) continue;
    for (const Shape& shape : problem.placement.pods(id)) {
      if (!namespaces.contains(shape->ns)) continue;
      const auto [known, is_new] = by_shape.try_emplace(shape);
      if (is_new) {
        if (const auto kin = by_kin.find(kin_of(shape)); kin != by_kin.end()) {
          known->second = &kin->second;
        }
      }
      if (known->second != nullptr) add(*known->second, *value);
    }
  }
  std::vector<Values> values;
  values.reserve(problem.wants.size());
  for (const Want& want : problem.wants) values.push_back(by_kin[kin_of(want.shape)]);
  return values;
}

// Among the nodes that the scheduler could give the pod as it is, unless one is of the usual kind.
Symbol commonest(const Placement& placement, const PodShape& shape, const Symbol& key,
                 const Symbol& usual) {
  std::map<Symbol, int> nodes;
  for (const NodeId id : placement.node_ids()) {
    const Symbol* value = placement.node(id).labels.find(key);
    if (value != nullptr && daemon_runs_on(shape, placement.node(id))) ++nodes[*value];
  }
  if (nodes.contains(usual)) return usual;
  std::pair best(usual, 0);
  for (const auto& each : nodes) {
    if (each.second > best.second) best = each;
  }
  return best.first;
}

}  // namespace

Reluctance::Platform::Platform(const Problem& problem, const Symbol& key, const Symbol& usual) {
  for (const Offer& offer : problem.offers) {
    const Symbol* value = offer.next.front().node.labels.find(key);
    of_offer.push_back(value != nullptr ? *value : usual);
  }
  if (std::ranges::adjacent_find(of_offer, std::not_equal_to()) == of_offer.end()) return;

  known_to_want = in_use(problem, key);
  std::map<std::size_t, Symbol> guesses;  // By rules.
  for (WantId id = 0; id < problem.wants.size(); ++id) {
    const Want& want = problem.wants[id];
    Values& known = known_to_want[id];
    // A pod that strayed elsewhere for lack of room may be crashing there.
    if (std::ranges::count(known, usual) > 0) known = {usual};
    for (const Symbol& value : named_by(*want.shape->node_rules, key)) add(known, value);
    if (!known.empty()) continue;
    // A Windows pod says that it is one, however many Windows nodes there are.
    const auto [guess, is_new] = guesses.try_emplace(want.rules, usual);
    if (is_new && key != kOsLabel) {
      guess->second = commonest(problem.placement, *want.shape, key, usual);
    }
    known.push_back(guess->second);
  }
}

bool Reluctance::Platform::is_foreign(OfferId offer, WantId want) const {
  return !known_to_want.empty() && std::ranges::count(known_to_want[want], of_offer[offer]) == 0;
}

Reluctance::Reluctance(const Problem& problem)
    : problem_(&problem),
      architecture_(problem, kArchLabel, kAmd64),
      system_(problem, kOsLabel, kLinux) {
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
