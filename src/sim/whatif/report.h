#pragma once

#include <string>
#include <vector>

#include "sim/whatif/meter.h"

namespace bellows::sim::whatif {

// The answer to one question: one run, or two side by side.
struct Report {
  std::string subject;  // "24h of 12 workloads on 3 groups, simulated".
  Instant start;
  std::vector<Run> runs;
  std::string verdict;  // Of a replay.
  std::vector<std::string> notes;
};

struct Figure {
  enum class Unit { kCount, kAmount, kMoney, kShare, kSeconds };

  std::string_view key;  // For scripts.
  std::string_view label;
  Unit unit = Unit::kCount;
  double value = 0;

  std::string text() const;
  std::string change_from(const Figure& base) const;  // Empty for none.
};

// The same ones for every run, in the same order.
std::vector<Figure> figures_of(const Run& run);

// "prices from settings and estimates".
std::string price_sources(std::span<const Run> runs);

// "A" or "B" when there are two.
std::string letter_of(const Report& report, std::size_t run);

// "2d3h", "1m30s": to the second, without zeros.
std::string format_span(Duration span);

// The first row is the heading. One that would have no other is empty.
using Table = std::vector<std::vector<std::string>>;
Table figure_table(const Report& report);
Table group_table(const Report& report);
Table workload_table(const Report& report);  // Those that waited longest.

// A sentence for each workload that has pods waiting at the end.
std::vector<std::string> still_waiting(const Report& report);

std::string as_json(const Report& report);
std::string as_html(const Report& report);  // A page that needs no other file and runs no script.

}  // namespace bellows::sim::whatif
