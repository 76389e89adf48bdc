// Every parser, given the inputs that cost parsers most, under a cap on memory and processor time.

#include <gtest/gtest.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "base/week.h"
#include "cloud/aws/config.h"
#include "cloud/aws/xml.h"
#include "cloud/externalgrpc/config.h"
#include "cloud/gce/config.h"
#include "cloud/gce/credentials_file.h"
#include "daemon/config/priorities.h"
#include "daemon/config/rules.h"
#include "kube/json.h"
#include "sim/whatif/source.h"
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
  for (const std::string_view piece : {"[", R"({"a":)", "<a>", "- ", "9", "\xff", "\n\x02"}) {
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
  const std::string tags = repeated("<a>", 30 << 20);
  expect_within_caps([&] { return is_refused(aws::parse_xml(tags), "over 4000000 tags"); });
}

TEST(Files, ThatNeverEndAreRefused) {
  const std::string endless = "/dev/zero";
  const char* const cause = "limit of 16777216 bytes";
  expect_within_caps([&] {
    const Environment keys = {
        {"AWS_REGION", "a-1"}, {"AWS_ACCESS_KEY_ID", "i"}, {"AWS_SECRET_ACCESS_KEY", "s"}};
    return is_refused(aws::load_config(endless, keys), cause) &&
           is_refused(aws::load_config("", {{"AWS_CONFIG_FILE", endless}}), cause) &&
           is_refused(aws::load_config("", {{"AWS_SHARED_CREDENTIALS_FILE", endless}}), cause) &&
           is_refused(gce::load_config({{.cloud_config = endless}}), cause) &&
           is_refused(gce::read_credentials(endless, Instant()), cause) &&
           is_refused(externalgrpc::load_config(endless), cause);
  });
}

TEST(AwsProfiles, CannotBeChainedUntilTheStackEnds) {
  std::string text = "[default]\nregion = a-1\n";
  for (int i = 0; i < 20'000; ++i) text += fmt::format("source_profile = {0}\n[profile {0}]\n", i);
  expect_within_caps([&] {
    return is_refused(aws::load_config("", {{"AWS_CONFIG_FILE", file_with(text)}}),
                      "over 32 profiles");
  });
}

TEST(Hours, OfTooManyWordsAreRefused) {
  EXPECT_TRUE(is_refused(parse_weekly_hours(repeated("1-2 ", 4004)), "over 1000 words"));
  EXPECT_TRUE(is_refused(parse_schedule(repeated("mon min=1; ", 4097)), "over 4096 bytes"));
}

TEST(TheFilesOfASimulation, AreRefusedPastTheirLimits) {
  using namespace sim::whatif;
  const auto manifests = [](const std::string& path) { return Source::read({&path, 1}, {}); };
  EXPECT_TRUE(is_refused(manifests(file_with(repeated("[", 300) + repeated("]", 300))),
                         "too deeply nested"));
  const std::string crowd = "{kind: Deployment, metadata: {name: a}, spec: {replicas: 1000001}}";
  EXPECT_TRUE(is_refused(manifests(file_with(crowd))->world({}), "from 0 to 1000000"));
  const std::string large = file_with("");
  std::filesystem::resize_file(large, (256 << 20) + 1);
  EXPECT_TRUE(is_refused(manifests(large), "limit of 256 MiB"));

  World world;
  const auto file = GroupsFile::parse("groups", "groups: [" + repeated("{},", 3003) + "]");
  EXPECT_TRUE(is_refused(apply_groups(file->groups, world), "more than 1000 groups"));
}

TEST(ALoad, CannotBeRepeatedUntilTheMemoryEnds) {
  using namespace sim::whatif;
  std::string text = "load: [{workload: api, repeat: 1m, replicas: {";
  for (int i = 0; i < 1000; ++i) text += fmt::format("{0}ms: {0},", i);
  const GroupsFile file = GroupsFile::parse("load", text + "}}]").value();
  const std::array<std::string, 1> app = {BELLOWS_SOURCE_DIR "/examples/shop/app.yaml"};
  expect_within_caps([&] {
    return is_refused(Source::read(app, {})->world({.load = &file, .length = 30 * 24h}),
                      "over 1000000 changes");
  });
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
