#pragma once

#include "base/result.h"
#include "control/actions.h"
#include "kube/json.h"

namespace bellows {

// Edits a Node object to bear exactly the mark, and leaves the rest of it alone.
Result<> apply_mark(const MarkNode& order, Json& node);

}  // namespace bellows
