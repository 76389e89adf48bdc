#include <string>
#include <vector>

#include "cli/command.h"

int main(int argc, char** argv) {
  return bellows::cli::run_program(std::vector<std::string>(argv + 1, argv + argc));
}
