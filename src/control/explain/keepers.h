#pragma once

#include <span>
#include <vector>

#include "control/explain/sources.h"

// What keeps a node, in words and with a remedy.
namespace bellows::explain {

// One for each pod that stands in the way of the drain, which was assessed for these pods.
std::vector<Reason> reasons_of(const Sources& sources, std::span<const Pod* const> pods,
                               const Drain& drain);

// The subject is what is to blame, which may keep other nodes too.
Reason reason_of(const Sources& sources, NodeId id, const Stay& stay);

// If a move could get round the reason, adds why none does. Returns whether it did.
bool add_why_not_moved(const Sources& sources, NodeId id, Reason& reason);

// Of a node in a group.
bool is_well_used(const Sources& sources, NodeId id);

// How a node stood at the last survey.
struct Standpoint {
  Verdict verdict = Verdict::kNeeded;
  const Stay* stay = nullptr;  // None for a node that is due, or has not been surveyed.

  bool is_in_a_move() const;
};

// By the survey's finding, unless a fresher one is given.
Standpoint standpoint_of(const Sources& sources, NodeId id, const Stay* fresher = nullptr);
Reason reason_of(const Sources& sources, NodeId id, const Standpoint& standpoint);

}  // namespace bellows::explain
