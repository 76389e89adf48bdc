// Every parser, given the inputs that cost parsers most, under a cap on memory and processor time.

#include <gtest/gtest.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "daemon/config/priorities.h"
#include "daemon/config/rules.h"
#include "kube/json.h"
#include "tests/fuzz/targets.h"

namespace bellows::fuzz {
namespace {

constexpr std::size_t kConfigMapBytes = 120 << 10;  // Just within what their parsers take.
constexpr std::size_t kAnnotationBytes = 256 << 10;

std::string repeated(std::string_view piece, std::size_t bytes) {
  std::string text;
  while (text.size() < bytes) text += piece;
  return text;
}

std::string alias_bomb() {
  std::string text = "version: 1\n0: &a0 [x, x]\n";
  for (int level = 1; level < 64; ++level) {
    text += fmt::format("{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  }
  return text + "groups: *a63\n";
}

std::vector<std::string> costly_inputs() {
  std::vector<std::string> inputs = {alias_bomb(), "a: &a [*a]", ","};
  for (const std::string_view piece : {"[", R"({"a":)", "- ", "9", "\xff", "\n\x02"}) {
    for (const std::size_t bytes : {kConfigMapBytes, kAnnotationBytes}) {
      inputs.push_back(repeated(piece, bytes));
    }
  }
  return inputs;
}

// Runs in a child, which a cap kills.
void expect_within_caps(const std::function<bool()>& work) {
  const auto capped = [&] {
    spdlog::set_level(spdlog::level::off);
#if !__has_feature(address_sanitizer)  // It reserves terabytes, and is several times slower.
    const rlimit memory{512 << 20, 512 << 20};
    const rlimit seconds{30, 30};
    setrlimit(RLIMIT_AS, &memory);
    setrlimit(RLIMIT_CPU, &seconds);
#endif
    std::_Exit(work() ? 0 : 1);
  };
  EXPECT_EXIT(capped(), testing::ExitedWithCode(0), "");
}

TEST(EveryParser, AcceptsItsSeeds) {
  for (const Target& target : all_targets()) {
    for (const std::string& seed : target.seeds) {
      EXPECT_TRUE(target.accepts(seed)) << target.name << ": " << seed;
    }
  }
}

TEST(EveryParser, StaysWithinTheCaps) {
  const std::vector<std::string> inputs = costly_inputs();
  for (const Target& target : all_targets()) {
    SCOPED_TRACE(target.name);
    expect_within_caps([&] {
      std::ranges::for_each(inputs, target.accepts);
      return true;
    });
  }
}

template <typename T>
bool is_refused(const Result<T>& result, std::string_view cause) {
  return !result && result.error().message.contains(cause);
}

TEST(Documents, OfTooManyValuesAreRefusedBeforeTheyAreBuilt) {
  const std::string list = "[" + repeated("{},", 15 << 20) + "{}]";
  expect_within_caps([&] { return is_refused(parse_json(list), "over 4000000 values"); });
  expect_within_caps([&] { return is_refused(parse_yaml(list), "over 400000 lines"); });
}

TEST(Patterns, ThatCompileToMegabytesCannotBeMultiplied) {
  const std::string pattern = R"(&p '\pL{100}')";
  const std::string priorities = "1: [" + pattern + repeated(",*p", 12'000) + "]";
  expect_within_caps([&] { return is_refused(parse_priorities(priorities), "too complex"); });
  const std::string rules =
      "version: 1\ngroups: [{pattern: " + pattern + "}" + repeated(",{pattern: *p}", 12'000) + "]";
  expect_within_caps([&] { return is_refused(parse_rules(rules), "too complex"); });
}

}  // namespace
}  // namespace bellows::fuzz
