#include "control/moves/proposal.h"

#include <algorithm>

#include "base/text.h"

namespace bellows {
namespace {

constexpr std::size_t kMostNamed = 5;

}  // namespace

void Proposal::add(const Proposal& other) {
  std::ranges::copy(other.going, std::back_inserter(going));
  std::ranges::copy(other.receiving, std::back_inserter(receiving));
  for (const auto& [group, nodes] : other.bought) bought[group] += nodes;
}

std::string format_saving(const Price& saving) {
  return saving.hourly < 0 ? "costs " + format_monthly(saving * -1)
                           : "saves " + format_monthly(saving);
}

Price saving_of(const Proposal& proposal, Fleet& fleet) {
  Price saving = kFree;
  for (const NodeName& name : proposal.going) {
    if (const auto membership = fleet.membership(name)) saving += membership.group->price();
  }
  for (const auto& [id, nodes] : proposal.bought) {
    if (const TrackedGroup* group = fleet.find(id)) saving += group->price() * -nodes;
  }
  return saving;
}

std::string describe(const Proposal& proposal, Fleet& fleet) {
  const Price saving = saving_of(proposal, fleet);
  std::vector<std::string> bought;
  bought.reserve(proposal.bought.size());
  for (const auto& [id, nodes] : proposal.bought) {
    bought.push_back(fmt::format("{} of {}", counted(nodes, "node"), id));
  }
  const std::string going = proposal.going.size() > kMostNamed
                                ? counted(std::ssize(proposal.going), "node")
                                : fmt::format("{}", fmt::join(proposal.going, ", "));
  if (bought.empty()) return fmt::format("remove {}, which {}", going, format_saving(saving));
  return fmt::format("replace {} with {}, which {}", going, fmt::join(bought, " and "),
                     format_saving(saving));
}

}  // namespace bellows
