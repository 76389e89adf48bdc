#pragma once

#include <string>
#include <vector>

namespace bellows::cli {

using Row = std::vector<std::string>;

// In columns. Cells may be users' text, so they get no control of the terminal.
std::string aligned(const std::vector<Row>& rows);

}  // namespace bellows::cli
