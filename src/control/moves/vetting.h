#pragma once

#include <optional>
#include <string>
#include <variant>

#include "control/moves/appraiser.h"
#include "control/moves/proposal.h"

namespace bellows {

// What is wrong with a proposal, and which of its nodes or groups is to blame.
struct Flaw {
  std::variant<NodeName, GroupId> culprit;
  std::string why;
};

// Tries the whole proposal on the live model, by every rule. Changes nothing.
std::optional<Flaw> vet(const Proposal& proposal, const DownContext& context,
                        const Appraiser& appraiser);

// Only that the nodes may go, and that their pods would land nowhere worse.
std::optional<Flaw> vet_landing(const std::vector<NodeName>& going, const DownContext& context,
                                const Appraiser& appraiser);

}  // namespace bellows
