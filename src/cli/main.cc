#include <string>
#include <vector>

#include "cli/command.h"

int main(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  return std::string_view(*argv).ends_with("kubectl-bellows")
             ? bellows::cli::run_as_kubectl_plugin(std::move(arguments))
             : bellows::cli::run_program(arguments);
}
