#include "bench/waste/figures.h"

#include <vector>

#include <fmt/ranges.h>

namespace bellows::bench {

WasteFigures mean_of(std::span<const WasteFigures> runs) {
  const auto count = static_cast<int>(runs.size());
  WasteFigures mean;
  for (const WasteFigures& run : runs) {
    mean.at_first += run.at_first / count;
    mean.at_peak += run.at_peak / count;
    mean.at_trough += run.at_trough / count;
    mean.evictions += run.evictions;
    mean.came_to_rest &= run.came_to_rest;
  }
  mean.evictions = (mean.evictions + count / 2) / count;
  return mean;
}

std::string waste_row(std::string_view name, std::span<const WasteFigures> contestants) {
  std::string row = fmt::format("| {} |", name);
  const auto add_cell = [&](const auto& text_of) {
    std::vector<std::string> texts;
    for (const WasteFigures& figures : contestants) texts.push_back(text_of(figures));
    row += fmt::format(" {} |", fmt::join(texts, "; "));
  };
  for (const auto waste :
       {&WasteFigures::at_first, &WasteFigures::at_peak, &WasteFigures::at_trough}) {
    add_cell([&](const WasteFigures& each) { return fmt::format("{:.1f}%", 100 * each.*waste); });
  }
  add_cell([](const WasteFigures& each) {
    return fmt::format("{}{}", each.evictions, each.came_to_rest ? "" : " (never at rest)");
  });
  return row + "\n";
}

}  // namespace bellows::bench
