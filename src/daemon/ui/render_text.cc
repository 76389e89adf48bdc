#include <algorithm>

#include "base/text.h"
#include "daemon/ui/render.h"

namespace bellows {
namespace {

using namespace explain;
using Row = std::vector<std::string>;

class Text {
 public:
  // A message may come from a tag or a cloud, and must not be able to drive the terminal.
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    const std::string text = fmt::format(format, std::forward<Args>(args)...);
    for (std::size_t i = 0; i < text.size(); ++i) {
      const auto byte = static_cast<unsigned char>(text[i]);
      const bool is_c1 = byte == 0xc2 && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
      if (is_c1) ++i;
      out_ += byte < 0x20 || byte == 0x7f || is_c1 ? ' ' : text[i];
    }
    out_.erase(out_.find_last_not_of(' ') + 1);
    out_ += '\n';
  }

  void heading(const std::string& title) {
    if (!out_.empty()) out_ += '\n';
    if (!title.empty()) line("{}", title);
  }

  void table(const std::vector<Row>& rows, std::string_view indent = "  ") {
    std::vector<std::size_t> widths;
    for (const Row& row : rows) {
      widths.resize(std::max(widths.size(), row.size()));
      for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    for (const Row& row : rows) {
      std::string text(indent);
      for (std::size_t i = 0; i < row.size(); ++i)
        text += fmt::format("{:{}}", row[i], widths[i] + 2);
      line("{}", text);
    }
  }

  void more(std::size_t count) {
    if (count > 0) line("  and {} more; raise --limit to see them", count);
  }

  std::string take() { return std::move(out_); }

 private:
  std::string out_;
};

std::string shouted(Verdict verdict) {
  std::string name(name_of(verdict));
  for (char& letter : name) letter = letter == '-' ? ' ' : static_cast<char>(letter - 'a' + 'A');
  return name;
}

void write(Text& text, const Answer& answer, Instant) {
  text.heading(fmt::format("{}: {}", answer.subject, shouted(answer.verdict)));
  text.line("  {}", answer.summary);

  std::vector<Row> rows;
  rows.reserve(answer.facts.size());
  for (const auto& [name, value] : answer.facts) rows.push_back({std::string(name), value});
  if (!rows.empty()) text.heading("");
  text.table(rows);

  rows.clear();
  const bool is_node = answer.subject.starts_with("node ");
  std::string_view last;
  for (const Reason& reason : answer.reasons) {
    const std::string cost = reason.cost ? ", at " + format_monthly(*reason.cost) : "";
    const bool repeats = std::exchange(last, reason.subject) == reason.subject;
    rows.push_back(is_node ? Row{reason.text}
                           : Row{repeats ? "" : reason.subject, reason.text + cost});
  }
  if (rows.size() > 1 ||
      (rows.size() == 1 && !answer.summary.contains(answer.reasons.front().text))) {
    text.heading("Why");
    text.table(rows);
    text.more(answer.more_reasons);
  }

  if (!answer.remedy.empty()) {
    text.heading(answer.verdict == Verdict::kNeeded ? "To remove it all the same"
                                                    : "Smallest change");
  }
  for (std::size_t i = 0; i < answer.remedy.size(); ++i) {
    text.line("  {}{}", answer.remedy.size() > 1 ? fmt::format("{}. ", i + 1) : "",
              answer.remedy[i]);
  }
  if (answer.cost)
    text.heading(fmt::format("{} costs {}.", answer.cost_of, format_monthly(*answer.cost)));
}

void write(Text& text, const std::vector<NodeRow>& nodes, Instant) {
  std::vector<Row> rows{{"NODE", "GROUP", "CPU", "MEMORY", "PODS", "COST", "VERDICT", "WHY"}};
  for (const NodeRow& node : nodes) {
    rows.push_back({node.name, node.group.empty() ? "-" : node.group,
                    fmt::format("{:.0f}%", 100 * node.cpu),
                    fmt::format("{:.0f}%", 100 * node.memory), std::to_string(node.pods),
                    format_monthly(node.cost), shouted(node.verdict), node.text});
  }
  text.heading("");
  text.table(rows, "");
}

void write(Text& text, const Finding& finding, bool of_pods) {
  const std::size_t slash = finding.example.find('/');
  text.heading(fmt::format("  {}  {}: {}, {} {}", shouted(finding.verdict), finding.subject,
                           counted(finding.count, of_pods ? "pod" : "node"),
                           of_pods ? "asking for" : "at", format_monthly(finding.cost)));
  text.line("    why   {}", finding.text);
  for (const std::string& step : finding.remedy) text.line("    fix   {}", step);
  text.line("    more  bellows explain {}",
            of_pods ? fmt::format("pod/{} -n {}", finding.example.substr(slash + 1),
                                  finding.example.substr(0, slash))
                    : "node/" + finding.example);
}

void write(Text& text, const DryRunReport& report, const Price& cost, Instant now) {
  text.heading(fmt::format("Dry run for {}: {} agreed, {} differed, {} lapsed",
                           briefly(now - report.since), report.agreed, report.differed,
                           report.lapsed));
  const double change = report.would_cost.monthly() - cost.monthly();
  text.line("  The cluster would cost {}: {}.", format_monthly(report.would_cost),
            std::abs(change) < 0.005
                ? "the same"
                : fmt::format("${:.2f} {}", std::abs(change), change < 0 ? "less" : "more"));
  text.line("  So far it has cost ${:.2f}, and would have cost ${:.2f} ({}).", report.spent,
            report.would_spend, name_of(report.would_cost.source));

  std::vector<Row> rows;
  rows.reserve(report.open.size());
  for (const auto& entry : report.open) {
    rows.push_back({"for " + briefly(now - entry.at), entry.subject, entry.text});
  }
  text.heading(rows.empty() ? "bellows would do nothing now." : "What bellows would do now");
  text.table(rows);
  text.more(report.more_open);

  rows.clear();
  for (const auto& entry : report.journal) {
    rows.push_back({briefly(now - entry.at) + " ago", std::string(name_of(entry.kind)),
                    entry.subject, entry.text});
  }
  if (!rows.empty()) text.heading("Lately");
  text.table(rows);
}

void write(Text& text, const Overview& overview, Instant now) {
  text.heading(fmt::format("{} and {}, at {}", counted(overview.nodes, "node"),
                           counted(std::ssize(overview.groups), "managed group"),
                           format_monthly(overview.cost)));

  text.heading(overview.waiting_pods == 0 ? "No pod is waiting."
                                          : "Waiting: " + counted(overview.waiting_pods, "pod"));
  for (const Finding& finding : overview.waiting) write(text, finding, true);
  text.more(overview.more_waiting);

  text.heading(overview.underused_nodes == 0
                   ? "No under-used node was found."
                   : fmt::format("Under-used: {}, at {}", counted(overview.underused_nodes, "node"),
                                 format_monthly(overview.underused_cost)));
  for (const Finding& finding : overview.underused) write(text, finding, false);
  text.more(overview.more_underused);

  std::vector<Row> rows;
  for (const GroupRow& group : overview.groups) {
    if (group.verdict == Verdict::kSteady) continue;
    rows.push_back({shouted(group.verdict), "group/" + group.name,
                    fmt::format("size {} of {} to {}, with {} ready", group.target, group.min,
                                group.max, group.ready)});
  }
  if (!rows.empty()) text.heading("Groups that are not steady");
  text.table(rows);
  if (overview.dry_run) write(text, *overview.dry_run, overview.cost, now);
}

}  // namespace

std::string reply_text(const Reply& reply) {
  Text text;
  for (const std::string& warning : reply.warnings) text.line("Warning: {}", warning);
  std::visit([&](const auto& body) { write(text, body, reply.at); }, reply.body);
  return text.take();
}

}  // namespace bellows
