#include "tests/control/scenario.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

#include "base/text.h"
#include "net/file.h"

namespace bellows::test {
namespace {

const std::filesystem::path kFolder = BELLOWS_SOURCE_DIR "/tests/control/scenarios";

std::vector<std::string> scenario_names() {
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(kFolder)) {
    if (file.path().extension() == ".txt") names.insert(file.path().stem());
  }
  return {names.begin(), names.end()};
}

// The file again, with what really happened in place of what it expects.
std::string replay(std::string_view file) {
  std::string transcript;
  std::optional<Scenario> scenario;
  for (const std::string_view line : split(trim(file), '\n')) {
    if (line.starts_with('>')) continue;
    transcript += fmt::format("{}\n", line);
    if (line.starts_with("==")) {
      scenario.emplace();
    } else if (!line.empty() && !line.starts_with('#')) {
      for (const std::string& seen : scenario->execute(line))
        transcript += fmt::format("> {}\n", seen);
    }
  }
  return transcript;
}

class Scenarios : public testing::TestWithParam<std::string> {};

TEST_P(Scenarios, GoAsWritten) {
  const std::filesystem::path path = kFolder / (GetParam() + ".txt");
  const std::string expected = read_file(path, 1 << 20).value();
  const std::string seen = replay(expected);
  if (std::getenv("BELLOWS_REWRITE") != nullptr) std::ofstream(path) << seen;
  EXPECT_EQ(seen, expected);
}

INSTANTIATE_TEST_SUITE_P(Core, Scenarios, testing::ValuesIn(scenario_names()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace bellows::test
