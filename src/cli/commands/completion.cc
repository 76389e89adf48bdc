#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/command.h"

namespace bellows::cli {
namespace {

// What may follow a command: the next words of longer commands, and its flags.
std::string followers(const CommandEntry& entry) {
  const std::string prefix = entry.name.empty() ? "" : fmt::format("{} ", entry.name);
  std::set<std::string> words{"--help"};
  for (const CommandEntry& other : all_commands()) {
    if (other.name.size() > prefix.size() && other.name.starts_with(prefix)) {
      words.emplace(split(other.name.substr(prefix.size()), ' ').front());
    }
  }
  if (entry.name == "explain") words.insert({"pod", "node", "nodes", "group"});
  const std::unique_ptr<Command> command = entry.make();
  for (const Section& section : command->flags()) {
    for (const Flag& flag : section.flags) {
      if (flag.value.fate == Fate::kWorks) words.insert(fmt::format("--{}", flag.name));
    }
  }
  return fmt::to_string(fmt::join(words, " "));
}

// In each script `typed` is the words between the program's name and the cursor. Flags are offered
// after a dash, commands before any flag, and file names otherwise.
struct Shell {
  std::string_view name;
  std::string_view start;
  std::string_view branch;  // Of a command's name and its followers.
  std::string_view end;
};

constexpr std::array kShells{
    Shell{"bash", R"sh(_bellows() {
  local typed="${COMP_WORDS[*]:1:COMP_CWORD-1} " current=${COMP_WORDS[COMP_CWORD]} words
  case $typed in
)sh",
          "    '{}'*) words='{}' ;;\n", R"sh(  esac
  local keep='^-'
  [[ $current == -* ]] || keep='^[^-]'
  [[ $current == -* || $typed != *-* ]] || return 0
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | grep "$keep")
}
complete -o default -F _bellows bellows
)sh"},
    Shell{"zsh", R"sh(#compdef bellows
_bellows() {
  local typed="${words[2,CURRENT-1]} " offered
  case $typed in
)sh",
          "    '{}'*) offered=({}) ;;\n", R"sh(  esac
  if [[ $PREFIX == -* ]]; then
    compset -P '*=' && _files || compadd -- ${(M)offered:#-*}
  else
    [[ $typed != *-* ]] && compadd -- ${offered:#-*} || _files
  fi
}
if [[ $funcstack[1] == _bellows ]]; then _bellows; else compdef _bellows bellows; fi
)sh"},
    Shell{"fish", R"sh(function __bellows_words
  set -l typed (commandline -opc)
  set -l typed "$typed[2..] "
  set -l words
  switch $typed
)sh",
          "    case '{}*'\n      set words {}\n", R"sh(  end
  if string match -q -- '-*' (commandline -ct)
    string match -- '-*' $words
  else if not string match -q -- '*-*' $typed
    string match -v -- '-*' $words
  end
end
complete -c bellows -a '(__bellows_words)'
)sh"},
};

class Completion final : public Command {
  FlagTable flags() override { return {}; }

  Result<> run(const CommandLine& line) override {
    const auto* shell = line.words.size() == 1
                            ? std::ranges::find(kShells, line.words.front(), &Shell::name)
                            : kShells.end();
    if (shell == kShells.end()) return invalid("name one shell: bash, zsh or fish");

    // The first match wins, so "groups set" must come before "groups".
    std::vector<CommandEntry> commands(all_commands().begin(), all_commands().end());
    std::ranges::sort(commands, std::greater(), &CommandEntry::name);
    std::string script(shell->start);
    for (const CommandEntry& entry : commands) {
      script +=
          fmt::format(fmt::runtime(shell->branch),
                      entry.name.empty() ? "" : fmt::format("{} ", entry.name), followers(entry));
    }
    return print_all(script.append(shell->end));
  }
};

}  // namespace

std::unique_ptr<Command> make_completion_command() { return std::make_unique<Completion>(); }

}  // namespace bellows::cli
