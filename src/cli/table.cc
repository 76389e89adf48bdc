#include "cli/table.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace bellows::cli {

std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string out;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:<{}}", row[i], widths[i] + 2);
    std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
    absl::StripTrailingAsciiWhitespace(&line);
    out += line + '\n';
  }
  return out;
}

}  // namespace bellows::cli
