#pragma once

#include <optional>
#include <string>

#include "cloud/aws/resources.h"

namespace bellows::aws {

// For an identity that may not ask EC2. It knows the C, M and R families from the fifth
// generation on, and T3 and T4g, and never says more than the type has.
std::optional<InstanceType> size_from_name(const std::string& name);

}  // namespace bellows::aws
