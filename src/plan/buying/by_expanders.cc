#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "plan/buying/buyers.h"

namespace bellows::buying {
namespace {

// How many nodes are packed just to compare groups. Past that, options are extrapolated.
constexpr int kTrialNodes = 3000;

// What one group would do if it won.
struct Option {
  OfferId offer = 0;
  double nodes = 0;
  Load pods;
};

bool always(OfferId, WantId) { return true; }

double waste(const Option& option, const Load& capacity) {
  const auto unused = [&](double used, double each) {
    return each > 0 ? 1 - used / (each * option.nodes) : 0;
  };
  return unused(option.pods.cores, capacity.cores) + unused(option.pods.gib, capacity.gib);
}

// The nodes' price over the pods', raised for a node size that does not suit the cluster's.
double price_score(const Option& option, const Load& capacity, double node_price,
                   std::size_t cluster_size) {
  constexpr std::array<std::size_t, 5> kClusterSizes = {2, 6, 20, 60, 200};
  const double preferred =
      std::exp2(std::ranges::lower_bound(kClusterSizes, cluster_size) - kClusterSizes.begin());
  const double cores = std::max(capacity.cores, 1e-3);
  const double ratio = std::max(cores / preferred, preferred / cores);
  const double unfitness =
      capacity.gpus > 0 ? 1000 : 1 + (ratio - 1) * (1 - std::tanh((option.nodes - 1) / 15));
  const double steadier = Load{.cores = 0.5, .gib = 500. / 1024}.value();
  return unfitness * (node_price * option.nodes + steadier) / (option.pods.value() + steadier);
}

class Buyer {
 public:
  Buyer(Packer& packer, Cart& cart)
      : problem_(packer.problem()), packer_(packer), cart_(cart), random_(problem_.policy.seed) {
    const bool ranks = is_in_chain(Expander::kPriority);
    for (const Offer& offer : problem_.offers) {
      priorities_.push_back(ranks ? problem_.policy.priorities.of(offer.group) : std::nullopt);
    }
  }

  // Lets the winning group take all that it can. False if no group can take anything.
  bool buy_round() {
    std::vector<Option> options = list_options();
    while (!options.empty()) {
      const std::optional<OfferId> winner = choose(options);
      if (!winner) return false;
      if (buy(sellers(*winner), packer_, cart_, std::numeric_limits<int>::max()) > 0) return true;
      std::erase_if(options, [&](const Option& option) { return option.offer == winner; });
    }
    return false;
  }

 private:
  static int buy(const std::vector<OfferId>& offers, Packer& packer, Cart& cart, int most) {
    const auto bought = [&, before = cart.items().size()] {
      return static_cast<int>(cart.items().size() - before);
    };
    while (bought() < most && cart.buy_from_smallest(offers, packer, always)) {
    }
    return bought();
  }

  bool is_in_chain(Expander expander) const {
    return std::ranges::count(problem_.policy.expanders, expander) > 0;
  }

  std::vector<OfferId> sellers(OfferId offer) const {
    if (!problem_.policy.balance) return {offer};
    return with_partners(offer, packer_, always,
                         [&](OfferId other) { return priorities_[other] >= priorities_[offer]; });
  }

  std::vector<Option> list_options() {
    std::vector<Option> options;
    for (OfferId offer = 0; offer < problem_.offers.size(); ++offer) {
      if (cart_.headroom(offer) == 0) continue;
      Option option{.offer = offer, .nodes = 1};
      for (const WantId want : packer_.queue()) {
        if (!problem_.admits(offer, want)) continue;
        option.pods = option.pods + problem_.wants[want].load * packer_.left(want);
      }
      if (option.pods.pods > 0) options.push_back(option);
    }
    if (options.empty() || (options.size() == 1 && !is_in_chain(Expander::kGrpc))) return options;

    const int most = std::max(1, trial_nodes_left_ / 2 / static_cast<int>(options.size()));
    for (Option& option : options) {
      const bool is_one_node =
          option.pods.pods == 1 && problem_.offers[option.offer].next.size() == 1;
      if (needs_packing() && !is_one_node) option = pack(option, most);
    }
    std::erase_if(options, [](const Option& option) { return option.nodes == 0; });
    return options;
  }

  bool needs_packing() const {
    return std::ranges::any_of(problem_.policy.expanders, [](Expander expander) {
      return expander != Expander::kPriority && expander != Expander::kRandom;
    });
  }

  // `admitted` has every pod that the group might take.
  Option pack(const Option& admitted, int most) {
    const Trial trial(problem_.placement);
    Packer packer = packer_;
    Cart cart = cart_;
    const std::vector<OfferId> offers = sellers(admitted.offer);
    const int nodes = buy(offers, packer, cart, most);
    trial_nodes_left_ -= std::min(nodes, trial_nodes_left_);

    Load pods;
    for (const Seat& seat : packer.seats().subspan(packer_.seats().size())) {
      pods = pods + problem_.wants[seat.want].load;
    }
    double scale = 1;
    if (nodes >= most) {
      double possible = nodes;
      for (const OfferId offer : offers) possible += cart.headroom(offer);
      scale = std::min(possible / nodes, admitted.pods.value() / pods.value());
      pods.pods = std::min(pods.pods * possible / nodes, admitted.pods.pods) / scale;
    }
    return {admitted.offer, nodes * scale, pods * scale};
  }

  // The lowest wins.
  double score(Expander expander, const Option& option) const {
    const Offer& offer = problem_.offers[option.offer];
    const Load capacity = Load::of(offer.next.front().node.capacity);
    switch (expander) {
      case Expander::kLeastWaste:
        return waste(option, capacity);
      case Expander::kMostPods:
        return -option.pods.pods;
      case Expander::kLeastNodes:
        return option.nodes;
      case Expander::kPrice:
        return price_score(option, capacity, offer.hourly_price, problem_.placement.node_count());
      case Expander::kPriority:
        return priorities_[option.offer] ? -static_cast<double>(*priorities_[option.offer])
                                         : std::numeric_limits<double>::max();
      case Expander::kRandom:
      case Expander::kGrpc:
        return 0;
    }
    return 0;
  }

  std::optional<OfferId> choose(std::vector<Option> options) {
    if (problem_.is_in_order()) {
      // Only the groups that serve the earliest demand compete.
      keep_best(options, [&](const Option& option) {
        return static_cast<double>(*std::ranges::find_if(
            packer_.queue(), [&](WantId want) { return problem_.admits(option.offer, want); }));
      });
    }
    for (const Expander expander : problem_.policy.expanders) {
      if (expander == Expander::kGrpc && !problem_.policy.skips_grpc) keep_advised(options);
      if (options.empty()) return std::nullopt;
      keep_best(options, [&](const Option& option) { return score(expander, option); });
      if (options.size() == 1) break;
    }
    return options[random_() % options.size()].offer;
  }

  // Keeps none if the expander has yet to be asked.
  void keep_advised(std::vector<Option>& options) const {
    const auto group_of = [&](const Option& option) { return problem_.offers[option.offer].group; };
    for (const Advice& advice : problem_.policy.advice) {
      if (!std::ranges::equal(advice.asked, options, {}, {}, group_of)) continue;
      std::erase_if(options, [&](const Option& option) {
        return std::ranges::count(advice.kept, group_of(option)) == 0;
      });
      problem_.is_vetoed = options.empty();
      return;
    }
    problem_.question = question_about(std::exchange(options, {}));
  }

  Purchase::Question question_about(const std::vector<Option>& options) const {
    Purchase::Question question;
    for (WantId want = 0; want < problem_.demand_count; ++want) {
      question.left.push_back(packer_.left(want));
    }
    for (const Option& option : options) {
      question.options.push_back({option.offer, static_cast<int>(std::ceil(option.nodes))});
      for (WantId want = 0; want < problem_.demand_count; ++want) {
        if (question.left[want] == 0 || !problem_.admits(option.offer, want)) continue;
        question.options.back().demands.push_back(static_cast<int>(want));
      }
    }
    return question;
  }

  static void keep_best(std::vector<Option>& options,
                        absl::FunctionRef<double(const Option&)> score_of) {
    double best = INFINITY;
    for (const Option& option : options) best = std::min(best, score_of(option));
    std::erase_if(options, [&](const Option& option) { return score_of(option) > best + 1e-9; });
  }

  const Problem& problem_;
  Packer& packer_;
  Cart& cart_;
  std::vector<std::optional<std::int64_t>> priorities_;
  std::mt19937_64 random_;
  int trial_nodes_left_ = kTrialNodes;
};

}  // namespace

void buy_by_expanders(Packer& packer, Cart& cart) {
  Buyer buyer(packer, cart);
  while (buyer.buy_round()) {
  }
}

}  // namespace bellows::buying
