#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "plan/expander.h"

namespace bellows {

// The data key of the priority expander's ConfigMap.
inline constexpr std::string_view kPrioritiesKey = "priorities";

// A YAML map from a priority to a list of patterns. Errors name the line.
Result<Priorities> parse_priorities(const std::string& text);

}  // namespace bellows
