#include "cli/command.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"
#include "cli/flags/reference.h"

namespace bellows::cli {
namespace {

constexpr std::array kCommands{
    CommandEntry{"", "[FLAGS]", "Scale the cluster until told to stop.", make_daemon_command},
    CommandEntry{"explain", "[KIND/NAME] [FLAGS]",
                 "Say why a pod waits, a node stays or a group does not grow.",
                 make_explain_command},
    CommandEntry{"groups", "[FLAGS]", "List the groups, and where each setting comes from.",
                 make_groups_command},
    CommandEntry{"groups set", "NAME [FLAGS]", "Change a group's bounds or settings, live.",
                 make_groups_set_command},
    CommandEntry{"doctor", "[FLAGS]", "Check credentials, permissions, discovery and templates.",
                 make_doctor_command},
    CommandEntry{"simulate", "FILE... [FLAGS]",
                 "Try manifests or a recording offline, and compare settings.",
                 make_simulate_command},
    CommandEntry{"addon", "CLUSTER.json [FLAGS]",
                 "Print the manifests for an acs-engine or aks-engine cluster.",
                 make_addon_command},
    CommandEntry{"completion", "bash|zsh|fish", "Print the script that completes commands.",
                 make_completion_command},
    CommandEntry{"manual", "", "Print the man page.", make_manual_command},
    CommandEntry{"version", "", "Print the version.", make_version_command},
};

std::size_t words_in(std::string_view name) { return name.empty() ? 0 : split(name, ' ').size(); }

// The command with the longest name that the words start with.
const CommandEntry& command_at(std::span<const std::string> words) {
  const CommandEntry* best = &kCommands.front();
  for (const CommandEntry& entry : kCommands) {
    const std::size_t count = words_in(entry.name);
    if (count > words_in(best->name) && count <= words.size() &&
        std::ranges::equal(words.first(count), split(entry.name, ' '))) {
      best = &entry;
    }
  }
  return *best;
}

std::string usage(const CommandEntry& shown) {
  std::string out = "Usage:\n";
  for (const CommandEntry& entry : kCommands) {
    if (!entry.name.starts_with(shown.name)) continue;
    const std::string form = fmt::format("{} {}", entry.name, entry.operands);
    out += fmt::format("  bellows {:<26} {}\n", trim(form), entry.summary);
  }
  return out;
}

// Like upstream, the daemon lets stray words pass. But someone who mistyped or misplaced a command
// must not get a running autoscaler.
Result<> check_daemon_was_meant(std::span<const std::string> arguments, const CommandLine& line) {
  std::vector<std::string_view> names;
  for (const CommandEntry& entry : std::span(kCommands).subspan(1)) names.push_back(entry.name);
  for (const std::string& word : line.words) {
    if (std::ranges::count(names, word) > 0) return invalid("{} must come before the flags", word);
    if (word == arguments.front() && !word.empty() && !word.ends_with("cluster-autoscaler")) {
      return invalid("unknown command {:?}; did you mean {}?", word, nearest(word, names));
    }
  }
  return {};
}

Result<> dispatch(std::span<const std::string> arguments) {
  const CommandEntry& entry = command_at(arguments);
  const std::unique_ptr<Command> command = entry.make();
  const FlagTable flags = command->flags();
  const auto line = parse_flags(flags, arguments.subspan(words_in(entry.name)));
  if (!line) return std::unexpected(line.error());
  if (line->wants_help || (!arguments.empty() && arguments.front() == "help")) {
    fmt::print("{}{}", usage(entry), help_text(flags));
    return {};
  }
  if (entry.name.empty()) {
    if (Result<> meant = check_daemon_was_meant(arguments, *line); !meant) return meant;
  }
  return command->run(*line);
}

}  // namespace

std::span<const CommandEntry> all_commands() { return kCommands; }

Result<> print_all(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return {};
  }
  return fail(ErrorKind::kUnavailable, "cannot write the output: {}", std::strerror(errno));
}

int run_program(std::span<const std::string> arguments) {
  const Result<> outcome = dispatch(arguments);
  if (outcome) return 0;
  for (const std::string_view line : split(outcome.error().message, '\n')) {
    fmt::print(stderr, "bellows: {}\n", line);
  }
  return outcome.error().kind == ErrorKind::kInvalid ? 2 : 1;
}

int run_as_kubectl_plugin(std::vector<std::string> arguments) {
  if (command_at(arguments).name.empty()) arguments.insert(arguments.begin(), "explain");
  return run_program(arguments);
}

}  // namespace bellows::cli
