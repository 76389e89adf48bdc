#include "control/up/appraisal.h"

#include "base/text.h"
#include "plan/price_floor.h"

namespace bellows {
namespace {

constexpr Duration kDelay = 500ms;
constexpr std::int64_t kSteps = 1'000'000;

}  // namespace

Appraisal::Appraisal(Cluster& cluster, Turn& turn, const PurchasePolicy& policy)
    : cluster_(cluster), turn_(turn), policy_(policy) {}

void Appraisal::add(Subject subject) {
  waiting_.emplace_back(turn_.now() + kDelay, std::move(subject));
}

std::vector<std::string> Appraisal::report() {
  std::vector<std::string> lines;
  // Not in a step that has orders to send.
  if (!waiting_.empty() && waiting_.back().first == turn_.now() + kDelay) {
    turn_.reached(waiting_.back().first);
    return lines;
  }
  for (; !waiting_.empty() && turn_.reached(waiting_.front().first); waiting_.pop_front()) {
    const auto& [demands, offers, purchase, price] = waiting_.front().second;
    const double floor = price_floor(cluster_, demands, offers, policy_, purchase, kSteps);
    int nodes = 0;
    std::int64_t pods = 0;
    for (const Purchase::Order& order : purchase.orders) nodes += order.nodes;
    for (const Purchase::Outcome& outcome : purchase.outcomes) pods += std::ssize(outcome.bought);

    lines.push_back(
        fmt::format("Ordered {} for {} at {}; no choice of nodes holds them for under ${:.2f}",
                    counted(nodes, "node"), counted(pods, "pod"), format_monthly(price),
                    Price{floor}.monthly()));
  }
  return lines;
}

}  // namespace bellows
