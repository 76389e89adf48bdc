#include "sim/whatif/chart.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <absl/strings/str_replace.h>

#include "base/symbol.h"
#include "sim/whatif/report.h"

namespace bellows::sim::whatif {
namespace {

constexpr double kWidth = 540;
constexpr double kHeight = 220;
constexpr double kLeft = 48;
constexpr double kRight = kWidth - 16;
constexpr double kTop = 10;
constexpr double kBottom = kHeight - 24;
constexpr std::size_t kSlicesInTip = 6;

// 1, 2 or 5 times a power of ten, such that at most five steps reach the top.
double value_step(double top) {
  const double power = std::pow(10, std::floor(std::log10(top / 5)));
  for (const double factor : {1, 2, 5}) {
    if (top <= factor * power * 5) return factor * power;
  }
  return 10 * power;
}

Duration time_step(Duration length) {
  for (const Duration step : std::initializer_list<Duration>{
           1s, 2s, 5s, 15s, 30s, 1min, 2min, 5min, 15min, 30min, 1h, 2h, 4h, 6h, 12h, 24h}) {
    if (length / step <= 7) return step;
  }
  return (length / 24h / 7 + 1) * 24h;
}

class Drawing {
 public:
  explicit Drawing(const Chart& chart)
      : chart_(chart), slices_(chart.series.front().values.size()), tops_(chart.series) {
    double top = chart.least_top;
    for (std::size_t i = 0; i < tops_.size(); ++i) {
      if (chart.form == Chart::Form::kStacked && i > 0) {
        std::ranges::transform(tops_[i].values, tops_[i - 1].values, tops_[i].values.begin(),
                               std::plus());
      }
      top = std::max(top, std::ranges::max(tops_[i].values));
    }
    if (top <= 0) top = 1;
    step_ = chart.prefix.empty() ? std::max(value_step(top), 1.0) : value_step(top);
    steps_ = static_cast<int>(std::ceil(top / step_ - 1e-9));
  }

  std::string axes() const {
    std::string svg;
    for (int step = 0; step <= steps_; ++step) {
      svg += fmt::format(
          R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{4:.1f}" text-anchor="end">{5}{6:g}</text>)",
          kLeft, y(step * step_), kRight, kLeft - 8, y(step * step_) + 4, chart_.prefix,
          step * step_);
    }
    for (Duration time = 0s; time <= chart_.length && chart_.length > 0s;
         time += time_step(chart_.length)) {
      svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)",
                         std::lerp(kLeft, kRight, to_seconds(time) / to_seconds(chart_.length)),
                         kHeight - 6, time == 0s ? "0" : format_span(time));
    }
    return svg;
  }

  std::string marks() const {
    std::string svg;
    for (std::size_t i = 0; i < tops_.size(); ++i) {
      // Each of a stack is drawn down to the axis, so the highest goes first.
      const Chart::Series& series =
          tops_[chart_.form == Chart::Form::kStacked ? tops_.size() - 1 - i : i];
      if (chart_.form == Chart::Form::kStacked) {
        svg += fmt::format(R"(<path class="c{} area" d="{}V{}H{}Z"/>)", series.colour, line(series),
                           kBottom, kLeft);
      } else if (chart_.form == Chart::Form::kBars) {
        svg += fmt::format(R"(<path class="c{} bars" d="{}"/>)", series.colour, bars(series, i));
      } else {
        svg += fmt::format(R"(<path class="c{} line{}" d="{}"/>)", series.colour,
                           series.is_dashed ? " dashed" : "", line(series));
      }
    }
    return svg;
  }

  // The browser shows a title when the pointer rests on it.
  std::string tips() const {
    std::string svg;
    for (std::size_t first = 0; first < slices_; first += kSlicesInTip) {
      const std::size_t count = std::min(kSlicesInTip, slices_ - first);
      const auto time = [&](std::size_t slice) {
        return format_span(chart_.length / slices_ * slice);
      };
      std::string tip = fmt::format("{} to {}, at most:", time(first), time(first + count));
      for (const Chart::Series& series : chart_.series) {
        tip += fmt::format(
            "\n{}: {}{:.5g}", series.name, chart_.prefix,
            std::round(std::ranges::max(std::span(series.values).subspan(first, count)) * 100) /
                100);
      }
      svg += fmt::format(
          R"(<rect class="tip" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
          x(first), kTop, x(first + count) - x(first), kBottom - kTop, escape_html(tip));
    }
    return svg;
  }

 private:
  double x(std::size_t slice) const {
    return std::lerp(kLeft, kRight, static_cast<double>(slice) / static_cast<double>(slices_));
  }
  double y(double value) const { return std::lerp(kBottom, kTop, value / (steps_ * step_)); }

  std::string line(const Chart::Series& series) const {
    std::string path = fmt::format("M{} {:.1f}", kLeft, y(series.values.front()));
    for (std::size_t i = 0; i < slices_; ++i) {
      path += fmt::format("L{:.1f} {:.1f}", std::midpoint(x(i), x(i + 1)), y(series.values[i]));
    }
    return path + fmt::format("H{}", kRight);
  }

  std::string bars(const Chart::Series& series, std::size_t place) const {
    std::string path;
    for (std::size_t i = 0; i < slices_; ++i) {
      if (series.values[i] == 0) continue;
      path += fmt::format("M{:.1f} {}V{:.1f}", x(i) + 1 + 1.6 * static_cast<double>(place), kBottom,
                          y(series.values[i]));
    }
    return path;
  }

  const Chart& chart_;
  std::size_t slices_;
  std::vector<Chart::Series> tops_;
  double step_ = 1;
  int steps_ = 1;
};

}  // namespace

std::string escape_html(std::string_view text) {
  return absl::StrReplaceAll(
      to_absl(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string draw(const Chart& chart) {
  if (chart.series.empty()) return "";
  std::string legend;
  for (const Chart::Series& series : chart.series) {
    if (chart.series.size() == 1 && chart.form != Chart::Form::kStacked) break;
    legend += fmt::format(R"(<span><i class="c{}{}"></i>{}</span>)", series.colour,
                          series.is_dashed ? " dashed" : "", escape_html(series.name));
  }
  const Drawing drawing(chart);
  return fmt::format(
      R"(<figure><figcaption><b>{0}</b><span class="legend">{1}</span></figcaption>)"
      R"(<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}{5}{6}</svg></figure>)"
      "\n",
      escape_html(chart.title), legend, kWidth, kHeight, drawing.axes(), drawing.marks(),
      drawing.tips());
}

}  // namespace bellows::sim::whatif
