#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "cli/flags/flag.h"

namespace bellows::cli {

// One thing that the program can be asked to do.
class Command {
 public:
  virtual ~Command() = default;

  // They store into the command, which must outlive them.
  virtual FlagTable flags() = 0;

  // An error of kind kInvalid ends the program with status 2, and any other with 1.
  virtual Result<> run(const CommandLine& line) = 0;
};

struct CommandEntry {
  std::string_view name;  // Empty for the daemon.
  std::string_view operands;
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
};

std::span<const CommandEntry> all_commands();

// Each has a file in commands/.
std::unique_ptr<Command> make_daemon_command();
std::unique_ptr<Command> make_groups_command();
std::unique_ptr<Command> make_groups_set_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_simulate_command();
std::unique_ptr<Command> make_addon_command();
std::unique_ptr<Command> make_completion_command();
std::unique_ptr<Command> make_manual_command();
std::unique_ptr<Command> make_version_command();

// To standard output. A full disk must not pass for a whole manifest.
Result<> print_all(std::string_view text);

// The arguments are those after the program's name. Returns the exit status.
int run_program(std::span<const std::string> arguments);

// As `kubectl bellows`, where the command that needs no name is explain, and never the daemon.
int run_as_kubectl_plugin(std::vector<std::string> arguments);

}  // namespace bellows::cli
