#pragma once

#include <optional>
#include <random>
#include <vector>

#include "plan/moving/judge.h"

namespace bellows::moving {

// All three are sites of the board.
struct Plan {
  std::vector<std::size_t> going;  // In the order of draining.
  std::vector<std::size_t> bought;
  std::vector<std::size_t> receiving;
};

// Looks for the nodes to give up and to buy that gain the most, by simulated annealing. Choosing
// them all at once lets each pod move once. The same board always gives the same plan.
class Search {
 public:
  // The standing plan is known to work, so only a better one replaces it.
  Search(Board board, const std::optional<Plan>& standing, std::size_t most_steps);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  // Works for about this many steps. Returns whether it has finished.
  bool advance(std::size_t steps);
  std::size_t steps() const { return judge_.steps(); }

  // Whether the standing plan still pays back.
  bool has_upheld() const { return has_upheld_; }

  // None unless it pays back, and does better than removing underused nodes alone would.
  std::optional<Plan> plan();

 private:
  struct Scored {
    Choice choice;
    double benefit = 0;
    double gain = 0;  // The benefit less the costs.
    double score = 0;
  };

  Choice nothing() const;
  void uphold(const Plan& standing);
  std::vector<std::size_t> remove_greedily(Choice& choice, Role role);
  std::optional<double> consider(const Choice& choice, double least_score);
  void vary(Choice& choice);
  void buy_enough(Choice& choice);
  void give_up_more(Choice& choice);
  std::size_t below(std::size_t bound) { return random_() % bound; }

  Board board_;
  Judge judge_;
  std::vector<std::size_t> movable_;  // Sources.
  std::vector<std::size_t> on_sale_;  // Sites.
  std::size_t most_steps_ = 0;
  std::size_t most_tries_ = 0;
  std::size_t tries_ = 0;
  double typical_price_ = 0;
  std::minstd_rand random_;

  bool has_upheld_ = false;
  Scored by_removal_;
  Scored best_;
  Choice current_;
  double current_score_ = 0;
};

}  // namespace bellows::moving
