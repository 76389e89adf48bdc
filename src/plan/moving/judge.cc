#include "plan/moving/judge.h"

#include <algorithm>

namespace bellows::moving {
namespace {

// Each is a share of a node's price.
constexpr double kOverlap = 0.02;  // A new node runs beside the old for a while.
constexpr double kInertia = 0.01;
constexpr double kFavour = 0.5;  // How much dearer a group may be for being preferred.

// Headroom that pods take is bought again, and never fits them exactly.
constexpr double kRebuying = 1.25;

// Besides one for each node that the pod is weighed against.
constexpr std::size_t kStepsForAPod = 32;
constexpr std::size_t kStepsForASource = 4;

bool is_smaller(const Load& bought, const Load& sold) {
  return bought.cores <= sold.cores && bought.gib <= sold.gib && bought.gpus <= sold.gpus &&
         (bought.cores < sold.cores || bought.gib < sold.gib);
}

}  // namespace

Judge::Judge(const Board& board) : board_(board), hosts_(board) {
  double price = 0;
  double value = 0;
  for (std::size_t site = 0; site < board.node_count; ++site) {
    free_ = free_ + board.sites[site].free;
    price += board.sites[site].terms.price;
    value += board.sites[site].capacity.value();
  }
  if (price > 0 && value > 0) rate_ = price / value;
  for (const Board::Source& source : board.sources) most_favours_.push_back(most_favour(source));
}

double Judge::most_favour(const Board::Source& source) const {
  if (source.role == Role::kLeaving || source.pods.empty() ||
      std::ranges::count(source.welcomes, Welcome::kPreferred) == 0) {
    return 0;
  }
  return source.disturbance + kFavour * board_.sites[source.site].terms.price;
}

Judge::Sums Judge::sum(const Choice& choice) {
  steps_ += kStepsForASource * board_.sources.size();
  Sums sums{.slack = free_};
  Load sold;
  Load bought;
  bool are_priced = true;
  bool are_ranked = true;
  const auto trade = [&](const Board::Site& site, Load& total) {
    total = total + site.capacity;
    are_priced &= site.terms.grade.is_priced;
    are_ranked &= site.terms.grade.rank.has_value();
  };

  counts_.assign(board_.spare.size(), 0);
  for (std::size_t index = 0; index < board_.sources.size(); ++index) {
    if (choice.goes[index] == 0) continue;
    const Board::Source& source = board_.sources[index];
    const Board::Site& site = board_.sites[source.site];
    sums.slack = sums.slack - site.free;
    if (source.role == Role::kLeaving) continue;
    sums.slack = sums.slack - source.load;
    sums.saving += site.terms.price;
    sums.costs += source.disturbance;
    sums.most_favour += most_favours_[index];
    if (source.is_timed) sums.inertia += kInertia * site.terms.price;
    sums.is_lawful &= ++counts_[site.terms.group] <= board_.spare[site.terms.group];
    trade(site, sold);
  }
  for (const std::size_t index : choice.bought) {
    const Board::Site& site = board_.sites[index];
    sums.slack = sums.slack + site.free;
    sums.saving -= site.terms.price;
    sums.costs += kOverlap * site.terms.price;
    // A group that loses nodes gains none.
    auto& lost = counts_[site.terms.group];
    const bool may_gain = lost <= 0;
    if (may_gain) --lost;
    sums.is_lawful &= may_gain && -lost <= site.in_stock;
    trade(site, bought);
  }
  // List prices and estimates miss reservations, so on their word alone nothing may grow.
  sums.is_lawful &= choice.bought.empty() || are_priced || are_ranked || is_smaller(bought, sold);
  sums.is_lawful &= choice.bought.size() <= Hosts::kMostBought;
  return sums;
}

const Judge::Landing& Judge::land(const Choice& choice, bool spreads_replicas, double most_astray) {
  hosts_.open(choice.goes, choice.bought);
  steps_ += board_.kinds.size() * (1 + choice.bought.size());
  landing_.favour = landing_.stranded = landing_.unwelcome = 0;
  landing_.on.clear();
  for (std::size_t index = 0; index < board_.sources.size(); ++index) {
    if (choice.goes[index] == 0) continue;
    const Board::Source& source = board_.sources[index];
    if (landing_.stranded + landing_.unwelcome > most_astray) break;
    steps_ += source.pods.size() * (kStepsForAPod + hosts_.width());
    for (const std::size_t kind : source.pods) {
      const std::optional<std::size_t> site = hosts_.place(kind, spreads_replicas);
      if (source.role == Role::kLeaving) continue;
      if (!site) {
        landing_.stranded += worth(board_.kinds[kind].load);
        continue;
      }
      if (*site < board_.node_count) landing_.on.push_back(*site);
      const Terms& terms = board_.sites[*site].terms;
      if (terms.keeps_headroom && terms.group != board_.sites[source.site].terms.group) {
        landing_.favour -= kRebuying * worth(board_.kinds[kind].load);
      }
      if (source.welcomes[*site] == Welcome::kForbidden) {
        landing_.unwelcome += worth(board_.kinds[kind].load);
      } else if (source.welcomes[*site] == Welcome::kPreferred) {
        landing_.favour += most_favours_[index] / static_cast<double>(source.pods.size());
      }
    }
  }
  return landing_;
}

}  // namespace bellows::moving
