#pragma once

#include <string>
#include <string_view>

namespace bellows::azure {

// ARM leaves the spaces of a $filter in its links.
std::string escape_spaces(std::string_view url);

}  // namespace bellows::azure
