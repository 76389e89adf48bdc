#pragma once

#include "control/explain/sources.h"

namespace bellows::explain {

Result<Answer> explain_pod(const Sources& sources, const Question& question);

// Fills in the overview's account of the pods that wait.
void list_waiting(const Sources& sources, std::size_t limit, Overview& overview);

}  // namespace bellows::explain
