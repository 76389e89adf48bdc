#pragma once

#include <vector>

#include "control/explain/sources.h"

namespace bellows::explain {

// From a fresh check, which goes on past the first reason.
Result<Answer> explain_node(const Sources& sources, const Question& question);

// These two are from the last survey, and so cheap.
std::vector<NodeRow> list_nodes(const Sources& sources);

// The under-used among these nodes, by what keeps them, the dearest first.
std::vector<Finding> find_underused(const Sources& sources, std::span<const NodeId> nodes);

}  // namespace bellows::explain
