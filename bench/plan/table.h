#pragma once

#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/text.h"

namespace bellows::test {

using Row = std::vector<std::string>;

// The rows under the heading, of a file without quoted cells.
inline std::vector<Row> read_table(const std::string& path, char separator) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path);
  std::vector<Row> rows;
  while (std::getline(file, line)) {
    if (trim(line).empty()) continue;
    Row& row = rows.emplace_back();
    for (const std::string_view cell : split(line, separator)) row.emplace_back(trim(cell));
  }
  return rows;
}

}  // namespace bellows::test
