#pragma once

#include <span>
#include <string>

namespace bellows::bench {

// What an autoscaler made of a workload.
struct WasteFigures {
  double at_first = 0;  // When every pod of the peak first ran.
  double at_peak = 0;
  double at_trough = 0;
  int evictions = 0;
  bool came_to_rest = true;
};

WasteFigures mean_of(std::span<const WasteFigures> runs);

inline constexpr std::string_view kWasteHeading =
    "| Case | Waste when all first run | At peak | At trough | Evictions |\n"
    "|---|---|---|---|---|\n";

// With the contestants side by side in each cell.
std::string waste_row(std::string_view name, std::span<const WasteFigures> contestants);

}  // namespace bellows::bench
