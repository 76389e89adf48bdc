#include <algorithm>
#include <functional>
#include <numeric>

#include "sim/whatif/chart.h"
#include "sim/whatif/report.h"

namespace bellows::sim::whatif {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>bellows simulate</title>
<style>
:root { color-scheme: light dark; --page: #f6f5f2; --card: #fff; --ink: #1c1f24; --faint: #666c77;
  --rule: #e4e2dd; --good: #0d7a4f; --bad: #b5382c; --c0: #2f6fd6; --c1: #e2791b; --c2: #1b9e85;
  --c3: #9261d8; --c4: #d4507f; --c5: #b89a12; --c6: #4aa8cf; --c7: #8a909a }
@media (prefers-color-scheme: dark) {
  :root { --page: #121418; --card: #1b1e24; --ink: #e8eaee; --faint: #99a0ac; --rule: #2d313a;
    --good: #4fcf97; --bad: #ff8a7a; --c0: #619cf7; --c1: #f59b47; --c2: #3cc2a6; --c3: #b18af0;
    --c4: #ee7ba4; --c5: #d9bd42; --c6: #72c6e8; --c7: #7d8490 }
}
.c0 { color: var(--c0) } .c1 { color: var(--c1) } .c2 { color: var(--c2) } .c3 { color: var(--c3) }
.c4 { color: var(--c4) } .c5 { color: var(--c5) } .c6 { color: var(--c6) } .c7 { color: var(--c7) }
* { box-sizing: border-box }
body { max-width: 1200px; margin: 0 auto; padding: 36px 24px; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums;
  overflow-wrap: anywhere }
header p { margin: 4px 0; color: var(--faint) }
header .brand { font-size: 13px; font-weight: 600; letter-spacing: .08em; text-transform: uppercase }
h1 { margin: 0 0 8px; font-size: 26px; line-height: 1.25; letter-spacing: -.01em }
h2 { margin: 0 0 8px; font-size: 15px }
header b { margin-right: 8px }
.row { display: grid; gap: 16px; margin-top: 16px; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)) }
.tiles { margin-top: 24px; align-items: stretch;
  grid-template-columns: repeat(auto-fit, minmax(220px, 1fr)) }
figure, section { margin: 0; padding: 16px 18px; border: 1px solid var(--rule); border-radius: 10px;
  background: var(--card); overflow-x: auto }
.row:not(.tiles) > div > section + section, body > section { margin-top: 16px }
figure { align-self: stretch; display: grid; align-content: space-between }
.tiles h2, .tiles small { display: block; margin: 0; color: var(--faint); font-size: 13px;
  font-weight: 400 }
.tiles strong { font-size: 28px; font-weight: 600; letter-spacing: -.02em; margin-right: 6px }
.good { color: var(--good) } .bad { color: var(--bad) }
figcaption { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 2px 16px;
  margin-bottom: 8px }
.legend { display: flex; flex-wrap: wrap; align-items: center; gap: 0 14px; color: var(--faint);
  font-size: 13px }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 3px;
  background: currentColor }
.legend i.dashed { background: none; border: 1.5px dashed }
svg { display: block; width: 100% }
svg text { fill: var(--faint); font-size: 11px }
.grid { stroke: var(--rule) }
.line { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round }
.line.dashed { stroke-width: 1.4; stroke-dasharray: 4 3 }
.area { fill: currentColor }
.bars { stroke: currentColor; stroke-width: 1.6 }
.tip { fill: var(--ink); opacity: 0 } .tip:hover { opacity: .08 }
table { width: 100%; border-collapse: collapse; font-size: 14px }
th { color: var(--faint); font-size: 13px; font-weight: 400 }
th, td { padding: 5px 0 5px 12px; text-align: right; overflow-wrap: normal }
td { border-top: 1px solid var(--rule); white-space: nowrap }
th:first-child, td:first-child { padding-left: 0 }
th.name, td.name { text-align: left; white-space: normal }
ul { margin: 0; padding-left: 18px; font-size: 14px }
</style>
)";

using Sample = Run::Sample;

std::string tile(const Report& report, std::string_view key, std::string_view beneath) {
  const auto find = [&](const Run& run) {
    const std::vector<Figure> figures = figures_of(run);
    return *std::ranges::find(figures, key, &Figure::key);
  };
  const Figure first = find(report.runs.front());
  const Figure last = find(report.runs.back());
  std::string html = fmt::format("<section><h2>{}{}</h2><strong>{}</strong>", last.label,
                                 report.runs.size() > 1 ? ", in B" : "", last.text());
  if (report.runs.size() > 1) {
    html += fmt::format(R"(<b class="{}">{}</b><small>{} in A</small>)",
                        last.value < first.value ? "good" : "bad", last.change_from(first),
                        first.text());
  }
  return html + fmt::format("<small>{}</small></section>\n", beneath);
}

// The first columns hold names, and the rest numbers.
std::string card(std::string_view title, const Table& table, std::size_t names) {
  if (table.empty()) return "";
  std::string html = fmt::format("<section><h2>{}</h2><table>\n", title);
  for (const auto& row : table) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      html += fmt::format("<{0}{1}>{2}</{0}>", &row == table.data() ? "th" : "td",
                          i < names ? R"( class="name")" : "", escape_html(row[i]));
    }
    html += "</tr>\n";
  }
  return html + "</table></section>\n";
}

std::string card(std::string_view title, const std::vector<std::string>& lines) {
  std::string items;
  for (const std::string& line : lines) items += fmt::format("<li>{}</li>\n", escape_html(line));
  return lines.empty() ? ""
                       : fmt::format("<section><h2>{}</h2><ul>{}</ul></section>\n", title, items);
}

std::vector<double> values_of(const Run& run, const std::function<double(const Sample&)>& value) {
  std::vector<double> values;
  std::ranges::transform(run.samples, std::back_inserter(values), value);
  return values;
}

// A series for each run.
Chart by_run(const Report& report, Chart chart, const std::function<double(const Sample&)>& value) {
  chart.length = report.runs.front().length;
  for (std::size_t run = 0; run < report.runs.size(); ++run) {
    const std::string letter = letter_of(report, run);
    chart.series.push_back({letter.empty() ? chart.title : letter, static_cast<int>(run),
                            values_of(report.runs[run], value)});
  }
  return chart;
}

// The groups that ran longest have a colour each, the same in both runs, and the rest share one.
std::vector<GroupId> leading_groups(const Report& report) {
  std::map<GroupId, double> hours;
  for (const Run& run : report.runs) {
    for (const auto& [id, group] : run.groups) hours[id] += group.hours;
  }
  std::vector<GroupId> groups;
  for (const auto& [id, sum] : hours) {
    if (sum > 0) groups.push_back(id);
  }
  std::ranges::stable_sort(groups, std::greater(), [&](const GroupId& id) { return hours[id]; });
  groups.resize(std::min<std::size_t>(groups.size(), kColours - 1));
  return groups;
}

Chart by_group(const Report& report, std::size_t place) {
  const Run& run = report.runs[place];
  const std::string letter = letter_of(report, place);
  Chart chart{.title = letter.empty() ? "Nodes" : "Nodes in " + letter,
              .form = Chart::Form::kStacked,
              .length = run.length,
              .least_top = static_cast<double>(
                  std::max(report.runs.front().peak_nodes, report.runs.back().peak_nodes))};
  const std::vector<GroupId> leading = leading_groups(report);
  const int first_colour = letter.empty() ? 0 : 2;  // The first two stand for the runs.
  for (std::size_t i = 0; i <= leading.size(); ++i) {
    std::vector<double> values = values_of(run, [&](const Sample& sample) {
      double sum = 0;
      for (const auto& [id, nodes] : sample.nodes) {
        if (std::ranges::find(leading, id) - leading.begin() == static_cast<std::ptrdiff_t>(i))
          sum += nodes;
      }
      return sum;
    });
    if (std::ranges::max(values) == 0) continue;
    const bool is_rest = i == leading.size();
    chart.series.push_back(
        {is_rest ? "others" : leading[i].str(),
         is_rest ? kColours - 1 : (first_colour + static_cast<int>(i)) % (kColours - 1),
         std::move(values)});
  }
  return chart;
}

std::string charts(const Report& report) {
  std::string html;
  for (std::size_t run = 0; run < report.runs.size(); ++run) html += draw(by_group(report, run));
  html += draw(
      by_run(report,
             {.title = fmt::format("Cost an hour ({})", price_sources(report.runs)), .prefix = "$"},
             &Sample::hourly_cost));
  Chart cores = by_run(report, {.title = "CPU cores"}, &Sample::cores_offered);
  for (Chart::Series& series : cores.series) {
    series.name = report.runs.size() == 1 ? "on nodes" : "on nodes in " + series.name;
  }
  cores.series.push_back({report.runs.size() == 1 ? "requested" : "requested in A", kColours - 1,
                          values_of(report.runs.front(), &Sample::cores_requested), true});
  html += draw(cores);
  if (report.runs.size() == 1) {
    html += draw(by_run(report, {.title = "CPU requested, in percent"}, [](const Sample& sample) {
      return sample.cores_offered > 0 ? 100 * sample.cores_requested / sample.cores_offered : 0;
    }));
  }
  html +=
      draw(by_run(report, {.title = "Pods waiting", .form = Chart::Form::kBars}, &Sample::waiting));
  Chart evictions = by_run(report, {.title = "Evictions so far"}, &Sample::evictions);
  for (Chart::Series& series : evictions.series) {
    std::partial_sum(series.values.begin(), series.values.end(), series.values.begin());
  }
  return html + draw(evictions);
}

}  // namespace

std::string as_html(const Report& report) {
  std::string html(kHead);
  html += fmt::format(R"(<header><p class="brand">bellows simulate</p><h1>{}</h1>)",
                      escape_html(report.subject));
  for (std::size_t run = 0; run < report.runs.size(); ++run) {
    const std::string letter = letter_of(report, run);
    html += fmt::format("<p>{}{}</p>",
                        letter.empty() ? "" : fmt::format(R"(<b class="c{}">{}</b>)", run, letter),
                        escape_html(report.runs[run].title));
  }
  if (!report.verdict.empty()) html += fmt::format("<p>{}</p>", escape_html(report.verdict));
  html += fmt::format("</header>\n<div class=\"row tiles\">{}{}{}{}</div>\n",
                      tile(report, "monthly_cost", price_sources(report.runs)),
                      tile(report, "average_nodes", "machines that are paid for"),
                      tile(report, "total_wait_seconds", "of pods that had no node"),
                      tile(report, "evictions", "without DaemonSet pods"));
  html += card("Waiting at the end", still_waiting(report));
  const std::size_t names = report.runs.size();
  html += fmt::format("<div class=\"row\">{}</div>\n<div class=\"row\">{}<div>{}{}</div></div>\n",
                      charts(report), card("Figures", figure_table(report), 1),
                      card("Groups", group_table(report), names),
                      card("Workloads", workload_table(report), names));
  return html + card("Notes", report.notes) + "</html>\n";
}

}  // namespace bellows::sim::whatif
