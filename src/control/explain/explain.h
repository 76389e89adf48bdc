#pragma once

#include "control/explain/dry_run.h"
#include "control/explain/sources.h"

namespace bellows::explain {

// Fails with kNotFound, and a suggestion, if what is asked about does not exist.
Result<Reply> reply_to(const Question& question, const Sources& sources, const std::string& problem,
                       const DryRun* dry_run);

}  // namespace bellows::explain
