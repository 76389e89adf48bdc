#pragma once

#include <optional>
#include <string_view>

#include "cloud/azure/arm_client.h"

namespace bellows::azure {

// Codes of a long operation that did not fail on its own account.
inline constexpr std::string_view kPreempted = "OperationPreempted";
inline constexpr std::string_view kOutcomeUnknown = "OutcomeUnknown";

// What a status document says. Nothing while the operation runs.
std::optional<Result<>> outcome_of(const Json& status);

// Follows to its end the operation that this reply began.
Task<Result<>> follow(ArmClient& arm, Reply accepted);

}  // namespace bellows::azure
