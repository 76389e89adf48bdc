#pragma once

#include <string>

#include "model/shape.h"

namespace bellows {

// In kubectl's notation, for the facts of a refusal.
std::string describe(const Requirement& requirement);
std::string describe(const Selector& selector);
std::string describe(const NodeSelector& selector);
std::string describe(const Taint& taint);
std::string describe_amount(const Symbol& resource, std::int64_t amount);
std::string describe_bytes(std::int64_t bytes);

}  // namespace bellows
