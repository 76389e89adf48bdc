#include <algorithm>

#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/flags/flag.h"

namespace bellows::cli {
namespace {

constexpr std::size_t kLongestName = 100;

// One flag as it was written: "--name=value", "--name", "-v4".
struct Written {
  std::string name;  // With one dash for a letter, and none for a name.
  std::optional<std::string_view> value;
};

Written take_apart(std::string_view argument) {
  if (!argument.starts_with("--")) {
    const std::string_view rest = argument.substr(2);
    Written written{std::string(argument.substr(0, 2))};
    if (!rest.empty()) written.value = rest.substr(rest.starts_with('=') ? 1 : 0);
    return written;
  }
  const std::size_t equals = argument.find('=');
  Written written{std::string(argument.substr(0, equals).substr(2))};
  std::ranges::replace(written.name, '_', '-');
  if (equals != std::string_view::npos) written.value = argument.substr(equals + 1);
  return written;
}

std::string unknown_flag(std::string_view argument, const std::vector<const Flag*>& flags) {
  const std::string_view written = argument.substr(0, std::min(argument.find('='), kLongestName));
  std::vector<std::string_view> names{"help"};
  for (const Flag* flag : flags) names.push_back(flag->name);
  const std::size_t dashes = std::min(written.find_first_not_of('-'), written.size());
  return fmt::format("unknown flag {}; did you mean --{}?", written,
                     nearest(lower(written.substr(dashes)), names));
}

}  // namespace

Result<CommandLine> parse_flags(const FlagTable& table, std::span<const std::string> arguments) {
  std::vector<const Flag*> flags;
  for (const Section& section : table) {
    for (const Flag& flag : section.flags) flags.push_back(&flag);
  }

  CommandLine line;
  std::vector<std::string> mistakes;
  std::vector<std::pair<const Flag*, std::string_view>> values;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& argument = *next++;
    if (argument == "--") {
      line.words.insert(line.words.end(), next, arguments.end());
      break;
    }
    if (argument == "--help" || argument == "-h") return CommandLine{.wants_help = true};
    if (argument.size() < 2 || !argument.starts_with('-')) {
      line.words.push_back(argument);
      continue;
    }
    Written written = take_apart(argument);
    const auto found = std::ranges::find_if(flags, [&](const Flag* flag) {
      return written.name == flag->name || written.name == std::string{'-', flag->letter};
    });
    if (found == flags.end()) {
      mistakes.push_back(unknown_flag(argument, flags));
      continue;
    }
    const Flag* flag = *found;
    if (!written.value && flag->value.is_switch()) written.value = "true";
    if (!written.value && next == arguments.end()) {
      mistakes.push_back(fmt::format("--{} needs a value", flag->name));
      continue;
    }
    // Only the last value counts, so a later one can take back a refused one.
    if (!line.given.insert(flag->name).second && !flag->value.is_list()) {
      std::erase_if(values, [&](const auto& earlier) { return earlier.first == flag; });
    }
    values.emplace_back(flag, written.value ? *written.value : *next++);
  }

  for (const auto& [flag, value] : values) {
    const Result<> read = flag->value.read(value);
    if (read) continue;
    mistakes.push_back(fmt::format("--{}: {}", flag->name, read.error().message));
    if (flag->value.fate == Fate::kRefused) mistakes.back() += fmt::format(". {}", flag->help);
  }
  if (!mistakes.empty()) return invalid("{}", fmt::join(mistakes, "\n"));
  return line;
}

}  // namespace bellows::cli
