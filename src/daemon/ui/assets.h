#pragma once

#include <optional>
#include <string_view>

#include "net/http_server.h"

namespace bellows {

// A file of page/, all of which are built into the program. "/" is index.html.
std::optional<Page> find_asset(std::string_view path);

}  // namespace bellows
