#include "cli/command.h"

namespace bellows::cli {
namespace {

class Version final : public Command {
  FlagTable flags() override { return {}; }

  Result<> run(const CommandLine&) override {
    fmt::print("bellows {}\n", BELLOWS_VERSION);
    return {};
  }
};

}  // namespace

std::unique_ptr<Command> make_version_command() { return std::make_unique<Version>(); }

}  // namespace bellows::cli
