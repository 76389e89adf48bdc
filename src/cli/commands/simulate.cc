#include <cstring>
#include <fstream>

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/flags/configuration.h"
#include "cli/table.h"
#include "net/file.h"
#include "sim/whatif/recorded.h"
#include "sim/whatif/report.h"
#include "sim/whatif/source.h"

namespace bellows::cli {
namespace {

namespace whatif = sim::whatif;
using whatif::GroupsFile;
using whatif::Report;

constexpr std::size_t kLargestGroupsFile = std::size_t{1} << 20;
constexpr Duration kLongestRun = 366 * 24h;

// On standard error, once the work has taken a second: in place on a terminal, else in lines.
class ProgressLine {
 public:
  explicit ProgressLine(std::string what) : what_(std::move(what)) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (is_shown_ && on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void operator()(double share) {
    if (Clock::now() < due_) return;
    due_ = Clock::now() + (on_terminal_ ? 200ms : 5s);
    is_shown_ = true;
    fmt::print(stderr, "{}: {:.0f}%{}", what_, share * 100, on_terminal_ ? '\r' : '\n');
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string what_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_shown_ = false;
  Clock::time_point due_ = Clock::now() + 1s;
};

// One setting to try.
struct Candidate {
  std::string title;
  Options options;
  std::string groups_path;
};

// Lays the daemon's flags, and --groups, over a candidate.
Result<Candidate> with_flags(const Candidate& base, const std::vector<std::string>& given) {
  std::vector<std::string> arguments;
  for (const std::string& text : given) {
    const std::vector<std::string> words =
        absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
    for (const std::string& word : words) {
      // What does not begin a flag is of the last one's value, such as a schedule's hours.
      const bool continues =
          !word.starts_with('-') && !arguments.empty() && arguments.back().contains('=');
      continues ? void(arguments.back() += " " + word) : arguments.push_back(word);
    }
  }
  Candidate candidate = base;
  Configuration configuration{.daemon = {.core = base.options}, .provider = {.name = "simulated"}};
  FlagTable table = daemon_flags(configuration);
  table.push_back({"", {{"groups", text(candidate.groups_path), ""}}});
  const Result<CommandLine> line = parse_flags(table, arguments);
  if (!line) return std::unexpected(line.error());
  if (!line->words.empty()) return invalid("{:?} is not a flag", line->words.front());
  if (line->given.contains("nodes"))
    return invalid("--nodes plays no part; give bounds in --groups");
  if (line->given.contains("dry-run")) return invalid("--dry-run would leave nothing to simulate");
  configuration.daemon.core.dry_run = false;  // It may be among the recorded flags.
  if (Result<> settled = settle(configuration, *line); !settled)
    return std::unexpected(settled.error());
  candidate.options = configuration.daemon.core;
  if (!arguments.empty())
    candidate.title = fmt::format("{}, with {}", base.title, fmt::join(arguments, " "));
  return candidate;
}

Result<std::optional<GroupsFile>> read_groups(const std::string& path) {
  if (path.empty()) return std::nullopt;
  const Result<std::string> text = read_file(path, kLargestGroupsFile);
  if (!text) return invalid("{}", text.error().message);
  return GroupsFile::parse(path, *text);
}

std::string verdict_of(const whatif::Replayed& replayed, const std::string& release) {
  if (!replayed.difference) {
    return fmt::format("The replay decides exactly as recorded: {} and {}.",
                       counted(replayed.steps, "step"), counted(replayed.actions, "action"));
  }
  const auto& [step, at, recorded, again] = *replayed.difference;
  return fmt::format(
      "The replay first differs in step {}, at {}.\nRecorded by {}: {}\nReplayed by {}: {}", step,
      format_time(at), release, recorded, BELLOWS_VERSION, again);
}

std::string as_text(const Report& report) {
  const auto lines = [](std::string_view indent, const auto& texts) {
    std::string out;
    for (const auto& each : texts) out += aligned({{fmt::format("{}{}", indent, each)}});
    return out;
  };
  std::vector<std::string> head{report.subject};
  for (std::size_t run = 0; run < report.runs.size(); ++run) {
    const std::string letter = letter_of(report, run);
    head.push_back(
        fmt::format("{}{}{}", letter, letter.empty() ? "" : ": ", report.runs[run].title));
  }
  whatif::Table figures = figure_table(report);
  if (report.runs.size() == 1) figures.erase(figures.begin());
  const std::vector<std::string> waiting = still_waiting(report);
  std::vector<std::string> parts{
      lines("", head),
      aligned(figures),
      aligned(group_table(report)),
      aligned(workload_table(report)),
      waiting.empty() ? "" : "Waiting at the end:\n" + lines("  ", waiting),
      lines("Note: ", report.notes),
      report.verdict.empty() ? "" : lines("", split(report.verdict, '\n'))};
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "\n"));
}

class Simulate final : public Command {
  FlagTable flags() override {
    const auto read_length = [this](std::string_view given) -> Result<> {
      const Result<Duration> length = whatif::parse_span(given);
      if (!length) return std::unexpected(length.error());
      if (*length < 1s || *length > kLongestRun) return invalid("it must be from 1s to 366d");
      question_.length = *length;
      return {};
    };
    const auto read_start = [this](std::string_view given) -> Result<> {
      const Result<Instant> start = parse_time(given);
      if (!start) return std::unexpected(start.error());
      if (*start < Instant() || *start > Instant(200 * 366 * 24h))
        return invalid("it must be from 1970 to 2170");
      question_.start = *start;
      return {};
    };
    return {
        {"The question",
         {
             {"groups", text(groups_path_), "The file of groups, and of how the load changes."},
             {"with", list(with_), "Flags of the daemon, in one argument."},
             {"compare", list(compare_),
              "Further flags, or another `--groups`, for a second run to set beside the first."},
             {"duration",
              {"duration", "", read_length},
              "How long to simulate, such as `8h` or `7d`. Without it, a day or the recording's "
              "length."},
             {"start",
              {"string", "", read_start},
              "When manifests start, as in `2027-01-04T00:00:00Z`, which is the default and a "
              "Monday."},
             {"seed", integer(seed_), "Breaks the scheduler's ties. One seed gives one result."},
         }},
        {"The answer",
         {
             {"output", choice({"text", "json"}, [this](std::size_t place) { json_ = place == 1; }),
              "`text` or `json`.", 'o'},
             {"html", text(html_path_), "A file for a report with charts."},
             {"record", text(recording_.path), "A file for a recording of the first run."},
         }},
    };
  }

  Result<> run(const CommandLine& line) override {
    if (line.words.empty())
      return invalid("give manifests, as files, folders or -, or a recording");
    Result<std::vector<Candidate>> candidates = candidates_from({.title = "Default flags"});
    if (!candidates) return std::unexpected(candidates.error());
    const auto source = whatif::Source::read(
        line.words, std::array{candidates->front().groups_path, candidates->back().groups_path});
    if (!source) return std::unexpected(source.error());

    const record::Recording* recording = source->recording();
    if (recording != nullptr && question_.start) return invalid("a recording has its own --start");
    if (recording != nullptr)
      candidates = candidates_from({"The recorded flags", recording->started().options});
    if (!candidates) return std::unexpected(candidates.error());
    const auto asks_what_if = [](std::string_view flag) {
      return flag != "output" && flag != "html";
    };
    const Result<Report> report =
        recording != nullptr && std::ranges::none_of(line.given, asks_what_if)
            ? replay(*recording, line.words.front())
            : simulate(*source, *candidates);
    if (!report) return std::unexpected(report.error());
    if (Result<> printed = print_all(json_ ? as_json(*report) : as_text(*report)); !printed)
      return printed;
    if (!html_path_.empty() && !(std::ofstream(html_path_) << as_html(*report) << std::flush)) {
      return fail(ErrorKind::kUnavailable, "cannot write {}: {}", html_path_, std::strerror(errno));
    }
    if (differs_) return fail(ErrorKind::kConflict, "the replay differs from the recording");
    return {};
  }

  Result<std::vector<Candidate>> candidates_from(Candidate base) const {
    base.groups_path = groups_path_;
    const Result<Candidate> first = with_flags(base, with_);
    if (!first) return within("--with", first.error());
    if (compare_.empty()) return std::vector{*first};
    const Result<Candidate> second =
        with_flags({"As A", first->options, first->groups_path}, compare_);
    if (!second) return within("--compare", second.error());
    return std::vector{*first, *second};
  }

  Result<Report> replay(const record::Recording& recording, const std::string& name) {
    ProgressLine progress("Replaying");
    Result<whatif::Replayed> replayed = whatif::replay(recording, std::ref(progress));
    if (!replayed) return within(name, replayed.error());
    differs_ = replayed->difference.has_value();
    replayed->run.title = "What happened from " + format_time(replayed->start);
    return Report{
        .subject = fmt::format("{} on {}, as recorded", whatif::format_span(replayed->run.length),
                               counted(std::ssize(replayed->run.groups), "group")),
        .start = replayed->start,
        .runs = {replayed->run},
        .verdict = verdict_of(*replayed, recording.started().release),
        .notes = replayed->notes};
  }

  // Both worlds are made first, so that a mistake in the second costs no wait.
  Result<Report> simulate(const whatif::Source& source, const std::vector<Candidate>& candidates) {
    std::vector<whatif::World> worlds;
    std::optional<GroupsFile> with_load;
    for (const Candidate& candidate : candidates) {
      const auto file = read_groups(candidate.groups_path);
      if (!file) return std::unexpected(file.error());
      if (*file && !(*file)->load.json().is_null()) with_load = *file;
      whatif::Source::Question question = question_;
      question.groups = *file ? &**file : nullptr;
      question.load = with_load ? &*with_load : nullptr;
      Result<whatif::World> world = source.world(question);
      if (!world) return std::unexpected(world.error());
      worlds.push_back(*std::move(world));
    }

    Report report{.subject = subject_of(worlds.front()), .start = worlds.front().start};
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      ProgressLine progress(candidates.size() == 1 ? "Simulating"
                            : i == 0               ? "Simulating A"
                                                   : "Simulating B");
      Result<whatif::Run> run =
          whatif::play(worlds[i], candidates[i].options, seed_,
                       i == 0 ? recording_ : record::RecordOptions(), std::ref(progress));
      if (!run) return std::unexpected(run.error());
      report.runs.emplace_back(*std::move(run)).title = candidates[i].title;
      for (const std::string& note : worlds[i].notes) {
        if (std::ranges::count(report.notes, note) == 0) report.notes.push_back(note);
      }
    }
    return report;
  }

  static std::string subject_of(const whatif::World& world) {
    std::set<ScopedName> workloads;
    for (const whatif::Load& load : world.loads)
      workloads.insert({load.app.shape.ns, Symbol(load.name)});
    return fmt::format("{} of {} on {}, simulated", whatif::format_span(world.length),
                       counted(std::ssize(workloads), "workload"),
                       counted(std::ssize(world.groups), "group"));
  }

  std::string groups_path_;
  std::vector<std::string> with_;
  std::vector<std::string> compare_;
  whatif::Source::Question question_;
  int seed_ = 1;
  bool json_ = false;
  std::string html_path_;
  record::RecordOptions recording_;
  bool differs_ = false;
};

}  // namespace

std::unique_ptr<Command> make_simulate_command() { return std::make_unique<Simulate>(); }

}  // namespace bellows::cli
