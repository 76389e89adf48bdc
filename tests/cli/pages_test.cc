#include <fstream>

#include <gtest/gtest.h>

#include "cli/flags/configuration.h"
#include "cli/flags/reference.h"
#include "daemon/config/rules.h"
#include "net/file.h"

namespace bellows::cli {
namespace {

std::string path_of(std::string_view page) {
  return fmt::format("{}/docs/{}", BELLOWS_SOURCE_DIR, page);
}

// The generated part of a page runs from a marker to its end.
void expect_current(std::string_view page, const std::string& generated) {
  constexpr std::string_view kMarker =
      "<!-- The rest is generated: BELLOWS_REWRITE=1 build/cli_test -->\n";
  const std::string text = read_bytes(path_of(page)).value_or("");
  const std::size_t marker = text.find(kMarker);
  ASSERT_NE(marker, std::string::npos);
  const std::string current = text.substr(0, marker + kMarker.size()) + generated;
  if (std::getenv("BELLOWS_REWRITE") != nullptr) {
    std::ofstream(path_of(page)) << current;
  } else {
    EXPECT_TRUE(text == current) << page << " is out of date. " << kMarker;
  }
}

TEST(Pages, ListTheFlagsAsTheyAre) {
  Configuration defaults;
  expect_current("flags.md", flags_markdown(daemon_flags(defaults)));
}

TEST(Pages, ListTheSettingsAsTheyAre) { expect_current("settings.md", settings_markdown()); }

TEST(Pages, ShowRulesThatParse) {
  const std::string page = read_bytes(path_of("settings.md")).value_or("");
  const std::size_t start = page.find("    version: 1");
  ASSERT_NE(start, std::string::npos);
  const auto rules = parse_rules(page.substr(start, page.find("```", start) - start));
  ASSERT_TRUE(rules) << rules.error().message;
  EXPECT_EQ(rules->size(), 3);
}

}  // namespace
}  // namespace bellows::cli
