#pragma once

#include <nlohmann/json_fwd.hpp>

#include "control/autoscaler.h"

namespace bellows {

// The model in the shape of upstream's /snapshotz, with the fields that decisions use.
// The result holds no symbol, so another thread may take it.
nlohmann::json take_snapshot(const Autoscaler& autoscaler);

}  // namespace bellows
