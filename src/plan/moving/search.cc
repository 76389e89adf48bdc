#include "plan/moving/search.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bellows::moving {
namespace {

constexpr double kAnything = -std::numeric_limits<double>::infinity();
constexpr double kEpsilon = 1e-6;

// A small board has few choices, and is soon done.
constexpr std::size_t kTriesPerPair = 60;

// When this many nodes have found no room for their pods, fuller ones are left to the annealing.
constexpr int kMostMisses = 8;

// Among thousands of choices, some work only by luck.
constexpr int kConfirmations = 10;

// The search may pass through choices that strand pods, at this many times the pods' worth.
constexpr double kPenalty = 2;

// The temperature, as a share of a typical node's price.
constexpr double kFirstHeat = 0.15;
constexpr double kLastHeat = 0.01;

Load shortfall(const Load& slack) { return least(slack, {}) * -1; }

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): the same board must get the same plan.
Search::Search(Board board, const std::optional<Plan>& standing, std::size_t most_steps)
    : board_(std::move(board)), judge_(board_), most_steps_(most_steps) {
  for (std::size_t index = 0; index < board_.sources.size(); ++index) {
    const Board::Source& source = board_.sources[index];
    if (source.role == Role::kLeaving) continue;
    movable_.push_back(index);
    typical_price_ += board_.sites[source.site].terms.price;
  }
  best_.choice = by_removal_.choice = nothing();
  if (movable_.empty()) return;
  typical_price_ /= static_cast<double>(movable_.size());
  for (std::size_t site = board_.node_count; site < board_.sites.size(); ++site) {
    const auto is_served = [&](std::size_t index) {
      const Board::Source& source = board_.sources[index];
      return source.welcomes[site] != Welcome::kForbidden &&
             std::ranges::any_of(source.pods, [&](std::size_t kind) {
               return board_.kinds[kind].admits[site] != 0;
             });
    };
    if (std::ranges::any_of(movable_, is_served)) on_sale_.push_back(site);
  }
  most_tries_ = kTriesPerPair * movable_.size() * (on_sale_.size() + 1);

  Choice& removal = by_removal_.choice;
  remove_greedily(removal, Role::kUnderused);
  const Judge::Sums sums = judge_.sum(removal);
  by_removal_.benefit = sums.saving + judge_.land(removal, true).favour;
  by_removal_.gain = by_removal_.benefit - sums.costs;
  if (standing) uphold(*standing);
  consider(removal, kAnything);
  Choice further = removal;
  for (std::vector<std::size_t> taken = remove_greedily(further, Role::kMovable); !taken.empty();
       taken.pop_back()) {
    const double before = best_.score;
    consider(further, before);
    if (best_.score > before) break;
    further.goes[taken.back()] = 0;
  }

  Choice timed = nothing();
  for (const std::size_t index : movable_)
    timed.goes[index] = board_.sources[index].is_timed ? 1 : 0;
  consider(timed, kAnything);
  current_ = best_.choice;
  current_score_ = best_.score;
}

Choice Search::nothing() const {
  Choice choice;
  for (const Board::Source& source : board_.sources) {
    choice.goes.push_back(source.role == Role::kLeaving ? 1 : 0);
  }
  return choice;
}

void Search::uphold(const Plan& standing) {
  Choice choice{nothing().goes, standing.bought};
  for (const std::size_t index : movable_) {
    choice.goes[index] = std::ranges::count(standing.going, board_.sources[index].site);
  }
  const Judge::Sums sums = judge_.sum(choice);
  const double benefit = sums.saving + judge_.land(choice, true).favour;
  if (!sums.is_lawful || benefit <= sums.costs) return;
  has_upheld_ = true;
  best_ = {choice, benefit, benefit - sums.costs, benefit - sums.costs + sums.inertia};
}

// As removal alone takes them: the empty, those whose timers run, and then the least used. Returns
// the sources that it took.
std::vector<std::size_t> Search::remove_greedily(Choice& choice, Role role) {
  std::vector<std::size_t> order = movable_;
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const Board::Source& source = board_.sources[index];
    return std::tuple(!source.pods.empty(), !source.is_timed,
                      source.load.value() / board_.sites[source.site].allocatable.value());
  });
  std::vector<std::size_t> taken;
  int misses = 0;
  for (const std::size_t index : order) {
    const Board::Source& source = board_.sources[index];
    if (source.role != role) continue;
    if (role == Role::kMovable && misses > kMostMisses) break;
    choice.goes[index] = 1;
    const Judge::Sums sums = judge_.sum(choice);
    const bool may_go =
        sums.is_lawful && sums.slack.holds({}) &&
        (role == Role::kUnderused || source.disturbance < board_.sites[source.site].terms.price);
    if (may_go && judge_.land(choice, true, 0).stranded == 0) {
      taken.push_back(index);
    } else {
      choice.goes[index] = 0;
      misses += may_go ? 1 : 0;
    }
  }
  return taken;
}

// Keeps the choice if it is the best yet. Returns its score, if that is high enough.
std::optional<double> Search::consider(const Choice& choice, double least_score) {
  const Judge::Sums sums = judge_.sum(choice);
  const double base = sums.saving - sums.costs + sums.inertia;
  // The current choice may strand pods, and so score more than the best.
  const double at_most = base + sums.most_favour - kPenalty * judge_.worth(shortfall(sums.slack));
  if (!sums.is_lawful || at_most < std::min(least_score, best_.score)) return std::nullopt;

  const Judge::Landing& landing =
      judge_.land(choice, true, std::max(0.0, (base + sums.most_favour - least_score) / kPenalty));
  const double favour = landing.favour;
  double astray = landing.stranded + landing.unwelcome;
  if (astray == 0 && base + favour > best_.score + kEpsilon) {
    for (int round = 0; round < kConfirmations && astray == 0; ++round) {
      // Even in a cluster that does not spread replicas, no pod may land where it is unwelcome.
      const bool spreads = round > 0;
      const Judge::Landing& again = judge_.land(choice, spreads);
      astray = again.unwelcome + (spreads ? again.stranded : 0);
    }
    const double benefit = sums.saving + favour;
    if (astray == 0 && benefit > sums.costs) {
      best_ = {choice, benefit, benefit - sums.costs, base + favour};
    }
  }
  const double score =
      base + favour - (astray > 0 ? kPenalty * astray + kLastHeat * typical_price_ : 0);
  return score >= least_score ? std::optional(score) : std::nullopt;
}

bool Search::advance(std::size_t steps) {
  const auto share = [](std::size_t part, std::size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  Choice choice;
  for (const std::size_t until = judge_.steps() + steps; judge_.steps() < until; ++tries_) {
    if (tries_ >= most_tries_ || judge_.steps() >= most_steps_) return true;
    const double done = std::max(share(tries_, most_tries_), share(judge_.steps(), most_steps_));
    const double heat = typical_price_ * kFirstHeat * std::pow(kLastHeat / kFirstHeat, done);
    const double tolerance = -heat * std::log(share(random_(), std::minstd_rand::max()));
    choice = current_;
    vary(choice);
    if (const auto score = consider(choice, current_score_ - tolerance)) {
      std::swap(current_, choice);
      current_score_ = *score;
    }
  }
  return false;
}

void Search::vary(Choice& choice) {
  for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
    const std::size_t edit = below(4);
    if (edit == 0 && !on_sale_.empty()) {
      choice.bought.push_back(on_sale_[below(on_sale_.size())]);
    } else if (edit == 1 && !choice.bought.empty()) {
      std::swap(choice.bought[below(choice.bought.size())], choice.bought.back());
      choice.bought.pop_back();
    } else {
      choice.goes[movable_[below(movable_.size())]] ^= 1U;
    }
  }
  if (below(2) == 0) buy_enough(choice);
  if (below(3) == 0) give_up_more(choice);
}

// Of a few offers drawn at random, takes the one that makes up most of the lack for its price.
void Search::buy_enough(Choice& choice) {
  Load slack = judge_.sum(choice).slack;
  while (!on_sale_.empty() && !slack.holds({}) && choice.bought.size() < Hosts::kMostBought) {
    const auto merit = [&](std::size_t site) {
      return least(board_.sites[site].free, shortfall(slack)).value() /
             (board_.sites[site].terms.price + kEpsilon);
    };
    std::size_t best = on_sale_[below(on_sale_.size())];
    for (std::size_t draws = below(4); draws > 0; --draws) {
      const std::size_t other = on_sale_[below(on_sale_.size())];
      if (merit(other) > merit(best)) best = other;
    }
    choice.bought.push_back(best);
    slack = slack + board_.sites[best].free;
  }
}

// A large node pays only once several small ones have gone for it.
void Search::give_up_more(Choice& choice) {
  Load slack = judge_.sum(choice).slack;
  const std::size_t start = below(movable_.size());
  for (std::size_t step = 0; step < movable_.size(); ++step) {
    const std::size_t index = movable_[(start + step) % movable_.size()];
    const Board::Source& source = board_.sources[index];
    const Load loss = source.load + board_.sites[source.site].free;
    if (choice.goes[index] != 0 || !slack.holds(loss)) continue;
    choice.goes[index] = 1;
    slack = slack - loss;
    if (below(4) == 0) return;
  }
}

std::optional<Plan> Search::plan() {
  if (best_.gain <= 0 || best_.gain < by_removal_.gain + kEpsilon ||
      best_.benefit < by_removal_.benefit + kEpsilon) {
    return std::nullopt;
  }
  Plan plan{.bought = best_.choice.bought, .receiving = judge_.land(best_.choice, true).on};
  for (const std::size_t index : movable_) {
    if (best_.choice.goes[index] != 0) plan.going.push_back(board_.sources[index].site);
  }
  std::ranges::sort(plan.receiving);
  plan.receiving.erase(std::ranges::unique(plan.receiving).begin(), plan.receiving.end());
  return plan;
}

}  // namespace bellows::moving
