#include <random>

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/flags/configuration.h"

namespace bellows::cli {
namespace {

void say_what_is_ignored(const CommandLine& line) {
  for (const Flag& flag : needless_flags().flags) {
    if (line.given.contains(flag.name)) spdlog::info("--{} is needless. {}", flag.name, flag.help);
  }
  for (const std::string& word : line.words) {
    spdlog::warn("The argument {:?} is ignored{}", word,
                 parse_bool(word) ? ": a true-or-false flag takes its value only after =" : "");
  }
}

class Daemon final : public Command {
  FlagTable flags() override { return daemon_flags(configuration_); }

  Result<> run(const CommandLine& line) override {
    if (configuration_.print_version) return make_version_command()->run(line);
    if (Result<> settled = settle(configuration_, line); !settled) return settled;
    if (Result<> started = start_logging(configuration_.log); !started) return started;
    const auto factory = provider_factory(configuration_.provider, configuration_.daemon.client);
    if (!factory) return std::unexpected(factory.error());

    spdlog::info("bellows {} with the {} provider", BELLOWS_VERSION, configuration_.provider.name);
    say_what_is_ignored(line);
    configuration_.daemon.core.scale_up.purchase.seed = std::random_device()();
    return run_daemon(configuration_.daemon, *factory);
  }

  Configuration configuration_;
};

}  // namespace

std::unique_ptr<Command> make_daemon_command() { return std::make_unique<Daemon>(); }

}  // namespace bellows::cli
