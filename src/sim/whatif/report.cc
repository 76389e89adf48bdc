#include "sim/whatif/report.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "base/text.h"
#include "kube/json.h"

namespace bellows::sim::whatif {
namespace {

using Unit = Figure::Unit;

constexpr std::size_t kMostWorkloads = 10;

std::string with_commas(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  for (auto place = std::min(text.find('.'), text.size()); place > 3;) text.insert(place -= 3, ",");
  return text;
}

std::string show(Unit unit, double value) { return Figure{.unit = unit, .value = value}.text(); }

std::string name_of(const ScopedName& workload) {
  return fmt::format("{}/{}", workload.ns, workload.name);
}

// Puts a column of run letters first when there are two runs.
void add_row(Table& table, const Report& report, std::size_t run, std::vector<std::string> row) {
  if (report.runs.size() > 1) row.insert(row.begin(), table.empty() ? "" : letter_of(report, run));
  table.push_back(std::move(row));
}

std::vector<std::pair<ScopedName, Run::OfWorkload>> worst_first(const Run& run) {
  std::vector<std::pair<ScopedName, Run::OfWorkload>> all(run.workloads.begin(),
                                                          run.workloads.end());
  std::ranges::stable_sort(all, std::greater(), [](const auto& each) {
    return std::tuple(each.second.waiting > 0, each.second.longest_wait, each.second.evictions);
  });
  return all;
}

}  // namespace

std::string format_span(Duration span) {
  auto left = std::chrono::round<std::chrono::seconds>(span).count();
  if (left == 0) return span >= 1ms ? fmt::format("{}ms", span / 1ms) : "0s";
  std::string text;
  for (const auto [unit, size] : {std::pair('d', 86400), {'h', 3600}, {'m', 60}, {'s', 1}}) {
    if (left < size || (unit == 'd' && left < 2L * size)) continue;
    text += fmt::format("{}{}", left / size, unit);
    left %= size;
  }
  return text;
}

std::string Figure::text() const {
  if (unit == Unit::kMoney) return "$" + with_commas(value, 2);
  if (unit == Unit::kShare) return fmt::format("{:.1f}%", value * 100);
  if (unit == Unit::kSeconds) {
    return format_span(std::chrono::round<Duration>(std::chrono::duration<double>(value)));
  }
  return with_commas(value, unit == Unit::kAmount ? 1 : 0);
}

std::string Figure::change_from(const Figure& base) const {
  if (text() == base.text()) return "";
  const double change = std::abs(value - base.value);
  const char sign = value > base.value ? '+' : '-';
  if (unit == Unit::kShare) return fmt::format("{}{:.1f} points", sign, change * 100);
  if (unit == Unit::kCount || unit == Unit::kSeconds || base.value == 0)
    return sign + show(unit, change);
  return fmt::format("{}{:.1f}%", sign, change / base.value * 100);
}

std::vector<Figure> figures_of(const Run& run) {
  Run::OfGroup all;
  for (const auto& [id, group] : run.groups) {
    all.nodes += group.nodes;
    all.hours += group.hours;
    all.cost += group.cost;
  }
  const double hours = std::max(to_seconds(run.length) / to_seconds(1h), 1e-12);
  const PodMeasures& pods = run.pods;
  const auto count = [](std::string_view key, std::string_view label, std::int64_t value) {
    return Figure{key, label, Unit::kCount, static_cast<double>(value)};
  };
  return {
      {"average_nodes", "Nodes on average", Unit::kAmount, all.hours / hours},
      count("peak_nodes", "Nodes at the peak", run.peak_nodes),
      count("final_nodes", "Nodes at the end", all.nodes),
      count("nodes_added", "Nodes added", run.added),
      count("nodes_removed", "Nodes removed", run.removed),
      {"cost", "Cost", Unit::kMoney, all.cost},
      {"monthly_cost", "Cost a month at this rate", Unit::kMoney,
       Price{all.cost / hours}.monthly()},
      {"cpu_requested", "CPU requested", Unit::kShare, run.cpu_share},
      {"memory_requested", "Memory requested", Unit::kShare, run.memory_share},
      count("pods_waited", "Pods that had to wait", std::ssize(pods.waits)),
      {"median_wait_seconds", "Their median wait", Unit::kSeconds, to_seconds(pods.wait_at(0.5))},
      {"longest_wait_seconds", "The longest wait", Unit::kSeconds, to_seconds(pods.wait_at(1))},
      {"total_wait_seconds", "All waits together", Unit::kSeconds,
       std::min(pods.waiting_seconds, 9e9)},
      count("pods_waiting", "Pods waiting at the end", pods.waiting),
      count("evictions", "Evictions", pods.evicted),
  };
}

std::string price_sources(std::span<const Run> runs) {
  constexpr std::array<std::string_view, 3> kWords{"settings", "the provider", "estimates"};
  std::map<PriceSource, std::string_view> used;
  for (const Run& run : runs) {
    for (const auto& [id, group] : run.groups) {
      if (group.cost > 0)
        used[group.price.source] = kWords.at(std::to_underlying(group.price.source));
    }
  }
  std::vector<std::string_view> words;
  words.reserve(used.size());
  for (const auto& [source, word] : used) words.push_back(word);
  return used.empty() ? "no priced node ran"
                      : fmt::format("prices from {}", fmt::join(words, " and "));
}

std::string letter_of(const Report& report, std::size_t run) {
  return report.runs.size() == 1 ? "" : run == 0 ? "A" : "B";
}

Table figure_table(const Report& report) {
  const bool compares = report.runs.size() > 1;
  const std::vector<Figure> first = figures_of(report.runs.front());
  const std::vector<Figure> second = figures_of(report.runs.back());
  Table table{compares ? Table::value_type{"", "A", "B", "Change"} : Table::value_type{"", ""}};
  for (std::size_t i = 0; i < first.size(); ++i) {
    auto& row = table.emplace_back(std::vector{std::string(first[i].label), first[i].text()});
    if (first[i].key == "cost") row[0] += fmt::format(" ({})", price_sources(report.runs));
    if (compares) row.insert(row.end(), {second[i].text(), second[i].change_from(first[i])});
  }
  return table;
}

Table group_table(const Report& report) {
  Table table;
  add_row(table, report, 0,
          {"Group", "Price an hour", "From", "Peak", "End", "Node-hours", "Cost"});
  for (std::size_t run = 0; run < report.runs.size(); ++run) {
    for (const auto& [id, group] : report.runs[run].groups) {
      const bool is_priced = group.price.hourly > 0;
      add_row(table, report, run,
              {id.str(), is_priced ? fmt::format("${:.4f}", group.price.hourly) : "unknown",
               std::string(is_priced ? name_of(group.price.source) : "-"),
               show(Unit::kCount, group.peak), show(Unit::kCount, group.nodes),
               show(Unit::kAmount, group.hours), is_priced ? show(Unit::kMoney, group.cost) : "-"});
    }
  }
  return table.size() > 1 ? table : Table();
}

Table workload_table(const Report& report) {
  Table table;
  add_row(table, report, 0, {"Workload", "Pods that waited", "Longest wait", "Evictions"});
  for (std::size_t run = 0; run < report.runs.size(); ++run) {
    const auto all = worst_first(report.runs[run]);
    for (const auto& [name, workload] :
         std::span(all).first(std::min(all.size(), kMostWorkloads))) {
      add_row(table, report, run,
              {name_of(name), show(Unit::kCount, workload.waited),
               format_span(workload.longest_wait), show(Unit::kCount, workload.evictions)});
    }
    if (all.size() <= kMostWorkloads) continue;
    add_row(table, report, run,
            {fmt::format("and {} more", all.size() - kMostWorkloads), "", "", ""});
  }
  return table.size() > 1 ? table : Table();
}

std::vector<std::string> still_waiting(const Report& report) {
  std::vector<std::string> lines;
  for (std::size_t run = 0; run < report.runs.size(); ++run) {
    const std::string letter = letter_of(report, run);
    std::size_t shown = 0;
    for (const auto& [name, workload] : worst_first(report.runs[run])) {
      if (workload.waiting == 0 || shown++ == kMostWorkloads) break;
      lines.push_back(fmt::format("{}{}{} of {}{}{}", letter, letter.empty() ? "" : ": ",
                                  counted(workload.waiting, "pod"), name_of(name),
                                  workload.why_waiting.empty() ? "" : ": ", workload.why_waiting));
    }
  }
  return lines;
}

std::string as_json(const Report& report) {
  Json runs = Json::array();
  for (const Run& run : report.runs) {
    Json shown = {{"title", run.title}, {"groups", Json::array()}, {"workloads", Json::array()}};
    for (const Figure& figure : figures_of(run)) {
      shown[figure.key] =
          figure.unit == Unit::kCount ? Json(std::llround(figure.value)) : Json(figure.value);
    }
    Price all = kFree;
    for (const auto& [id, group] : run.groups) {
      all += {group.cost, group.price.source};
      shown["groups"].push_back({{"name", id.str()},
                                 {"hourly_price", group.price.hourly},
                                 {"price_source", name_of(group.price.source)},
                                 {"peak_nodes", group.peak},
                                 {"final_nodes", group.nodes},
                                 {"node_hours", group.hours},
                                 {"cost", group.cost}});
    }
    shown["price_source"] = name_of(all.source);
    for (const auto& [name, workload] : run.workloads) {
      shown["workloads"].push_back(
          {{"name", name_of(name)},
           {"pods_waited", workload.waited},
           {"longest_wait_seconds", to_seconds(workload.longest_wait)},
           {"evictions", workload.evictions},
           {"pods_waiting", workload.waiting},
           {"why_waiting", workload.waiting > 0 ? workload.why_waiting : ""}});
    }
    runs.push_back(std::move(shown));
  }
  const Json all = {{"version", 1},
                    {"start", format_time(report.start)},
                    {"seconds", to_seconds(report.runs.front().length)},
                    {"runs", runs},
                    {"replay", report.verdict},
                    {"notes", report.notes}};
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace bellows::sim::whatif
