#include "plan/moving/board.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include "fit/fit.h"
#include "fit/node_filters.h"
#include "plan/spreading.h"

namespace bellows::moving {
namespace {

// A node that wastes less than this share of its price is as good as nodes get.
constexpr double kLeastWaste = 0.04;

// On top of the user's saving for each pod, a move must save a share of what the pods request. It
// is this much on a full node, where a gain is small and soon overtaken, and falls quickly below.
constexpr double kShareOfWorth = 0.15;

// A pod that shares no node with its replicas is as hard to place as one this many times its size.
constexpr double kSolitude = 4;

Board::Site site_of(const Terms& terms, const Node& node, Load free, int in_stock) {
  return {terms, Load::of(node.capacity), Load::of(node.allocatable), free, in_stock};
}

double rate_of(const Board::Site& site) {
  return site.terms.price / std::max(site.capacity.value(), 1e-9);
}

double share_of_worth(const Board::Site& site) {
  const double fullness = 1 - site.free.value() / std::max(site.allocatable.value(), 1e-9);
  return kShareOfWorth * std::min(1.0, fullness * fullness);
}

bool could_do_better(const Board::Site& site, const Board::Source& source,
                     std::span<const Board::Site> sites) {
  const double used = (site.capacity - site.free).value();
  for (std::size_t other = 0; other < sites.size(); ++other) {
    const bool is_cheaper = used * rate_of(sites[other]) < (1 - kLeastWaste) * site.terms.price;
    if (source.welcomes[other] == Welcome::kPreferred ||
        (source.welcomes[other] == Welcome::kAllowed && is_cheaper)) {
      return true;
    }
  }
  return false;
}

// How large the pods are that make up most of the node's load.
double coarseness(const Board::Source& source, std::span<const Board::Kind> kinds) {
  double squares = 0;
  for (const std::size_t kind : source.pods) {
    const double value = kinds[kind].load.value();
    squares += value * value * (kinds[kind].is_solitary ? kSolitude : 1);
  }
  return source.pods.empty() ? INFINITY : squares / source.load.value();
}

bool is_solitary(const PodShape& shape, const Placement& placement) {
  return !shape.host_ports.empty() ||
         std::ranges::any_of(shape.anti_affinity, [&](const AffinityTerm& term) {
           return placement.matches(*term.pods, shape);
         });
}

// Fills in where each kind runs, and where it could if there were room.
void survey_kinds(Board& board, Cluster& cluster, std::span<const Shape> shapes,
                  const absl::flat_hash_map<Shape, std::size_t>& kind_of,
                  std::span<const Holding> holdings, std::span<const Stock> stock) {
  Placement& placement = cluster.placement();
  const Trial trial(placement);
  std::vector<NodeId> ids;
  for (const Holding& holding : holdings) {
    for (const Shape& shape : placement.pods(holding.id)) {
      const auto found = kind_of.find(shape);
      if (found == kind_of.end()) continue;
      std::uint8_t& count = board.kinds[found->second].running[ids.size()];
      if (count < INT8_MAX) ++count;
    }
    ids.push_back(holding.id);
  }
  for (const Stock& one : stock) ids.push_back(add_predicted(placement, *one.node));

  Fit fit(cluster, placement);
  absl::flat_hash_map<Interned<NodeRules>, std::size_t> first_with_rules;
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    const Shape& shape = shapes[index];
    Board::Kind& kind = board.kinds[index];
    if (is_unconstrained(*shape)) {
      const auto [first, is_new] = first_with_rules.try_emplace(shape->node_rules, index);
      if (!is_new) {
        kind.admits = board.kinds[first->second].admits;
        continue;
      }
      for (const NodeId id : ids) {
        kind.admits.push_back(passes_rules(*shape->node_rules, placement.node(id), {}) ? 1 : 0);
      }
      continue;
    }
    // The pods that may move must not stand in their own way.
    const Trial lifted(placement);
    for (const Board::Source& source : board.sources) {
      for (int n = kind.running[source.site]; n > 0; --n) {
        placement.remove_pod(ids[source.site], shape);
      }
    }
    for (const NodeId id : ids) kind.admits.push_back(fit.fits(shape, id) ? 1 : 0);
    kind.is_solitary = is_solitary(*shape, placement);
  }
}

}  // namespace

Board::Board(Cluster& cluster, std::span<const Holding> holdings, std::span<const Stock> stock,
             std::vector<int> spare_by_group)
    : node_count(holdings.size()), spare(std::move(spare_by_group)) {
  const Placement& placement = cluster.placement();
  for (const Holding& holding : holdings) {
    sites.push_back(site_of(holding.terms, placement.node(holding.id),
                            Load::free_on(placement, holding.id), 0));
  }
  for (const Stock& one : stock) {
    sites.push_back(site_of(one.terms, one.node->node, Load::of(one.node->free()), one.count));
  }

  std::vector<Shape> shapes;
  std::vector<std::pair<bool, double>> keys;
  absl::flat_hash_map<Shape, std::size_t> kind_of;
  for (std::size_t site = 0; site < holdings.size(); ++site) {
    const Holding& holding = holdings[site];
    if (holding.role == Role::kHost) continue;
    Source source{.site = site, .role = holding.role, .is_timed = holding.is_timed};
    for (const Site& to : sites) {
      source.welcomes.push_back(welcome(holding.terms.grade, to.terms.grade));
    }
    if (holding.role == Role::kMovable && !could_do_better(sites[site], source, sites)) continue;

    for (const Pod* pod : holding.movers) {
      const auto [entry, is_new] = kind_of.try_emplace(pod->shape, kinds.size());
      if (is_new) {
        shapes.push_back(pod->shape);
        keys.push_back(eviction_key(*pod->shape));
        kinds.push_back({.load = Load::of(pod->shape->requests),
                         .running = std::vector<std::uint8_t>(sites.size())});
      }
      source.pods.push_back(entry->second);
      source.load = source.load + kinds[entry->second].load;
    }
    std::ranges::sort(source.pods, std::greater(),
                      [&](std::size_t kind) { return std::pair(keys[kind], kind); });
    source.disturbance = holding.saving_per_pod * static_cast<double>(source.pods.size()) +
                         share_of_worth(sites[site]) * source.load.value() * rate_of(sites[site]);
    sources.push_back(std::move(source));
  }
  if (!kinds.empty()) survey_kinds(*this, cluster, shapes, kind_of, holdings, stock);

  // Underused nodes have the shorter notice. Small pods go last, when only small gaps are left.
  std::ranges::stable_sort(sources, std::greater(), [&](const Source& source) {
    return std::pair(source.role, coarseness(source, kinds));
  });
}

std::size_t Board::fingerprint() const {
  std::size_t hash = 0;
  for (const Site& site : sites) {
    const Terms& terms = site.terms;
    hash = absl::HashOf(hash, terms.price, terms.group, terms.grade.rank, terms.grade.is_priced,
                        terms.keeps_headroom, site.free.cores, site.free.gib, site.free.gpus,
                        site.free.pods, site.in_stock);
  }
  for (const Kind& kind : kinds) hash = absl::HashOf(hash, kind.admits, kind.is_solitary);
  for (const Source& source : sources) {
    hash = absl::HashOf(hash, source.site, source.role, source.pods, source.disturbance,
                        source.welcomes, spare[sites[source.site].terms.group]);
  }
  return hash;
}

}  // namespace bellows::moving
