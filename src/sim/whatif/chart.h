#pragma once

#include <string>
#include <vector>

#include "base/time.h"

namespace bellows::sim::whatif {

// Values over equal slices of time.
struct Chart {
  enum class Form { kLines, kStacked, kBars };

  struct Series {
    std::string name;
    int colour = 0;  // The page defines the classes c0 to c7.
    std::vector<double> values;
    bool is_dashed = false;
  };

  std::string title;
  Form form = Form::kLines;
  std::string_view prefix;  // Of each value, such as "$".
  Duration length;
  std::vector<Series> series;
  double least_top = 0;  // So that two charts can share a scale.
};

inline constexpr int kColours = 8;

// A <figure> with a legend and an SVG.
std::string draw(const Chart& chart);

// Safe in an element and in a quoted attribute.
std::string escape_html(std::string_view text);

}  // namespace bellows::sim::whatif
