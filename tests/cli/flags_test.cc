#include <fstream>

#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/flags/configuration.h"

namespace bellows::cli {
namespace {

using Arguments = std::vector<std::string>;

struct Parsed {
  explicit Parsed(Arguments arguments) {
    arguments.insert(arguments.begin(), "--cloud-provider=clusterapi");
    const auto line = parse_flags(daemon_flags(all), arguments);
    const Result<> settled = line ? settle(all, *line) : std::unexpected(line.error());
    if (line) words = line->words;
    if (!settled) error = settled.error().message;
  }

  Configuration all;
  const Options& core = all.daemon.core;
  Arguments words;
  std::string error;
};

std::string error_of(std::string_view line) {
  const auto parts = split(line, ' ');
  return Parsed(Arguments(parts.begin(), parts.end())).error;
}

TEST(Flags, FollowPflagSyntax) {
  const Parsed parsed({"--scan_interval", "1m30s", "--scale-down-enabled", "false",
                       "--balance-similar-node-groups=T", "--expendable-pods-priority-cutoff", "-5",
                       "--max-nodes-total=1", "--max-nodes-total=0x10", "--", "--v=9"});
  ASSERT_EQ(parsed.error, "");
  EXPECT_EQ(parsed.core.scan_interval, 90s);
  EXPECT_TRUE(parsed.core.scale_down.enabled);
  EXPECT_TRUE(parsed.core.scale_up.purchase.balance);
  EXPECT_EQ(parsed.core.expendable_cutoff, -5);
  EXPECT_EQ(parsed.core.limits.max_nodes, 16);
  EXPECT_EQ(parsed.words, (Arguments{"false", "--v=9"}));
  for (const Arguments& form : {Arguments{"-v=4"}, {"-v4"}, {"-v", "4"}, {"--v", "4"}}) {
    EXPECT_EQ(Parsed(form).all.log.verbosity, 4);
  }
}

TEST(Flags, ReadWholeNumbersAsGoDoes) {
  for (const auto& [text, value] : {std::pair{"0", 0},
                                    {"010", 8},
                                    {"0o17", 15},
                                    {"0X1f", 31},
                                    {"0b11", 3},
                                    {"1_000", 1000},
                                    {"+7", 7},
                                    {"-0x10", -16}}) {
    EXPECT_EQ(parse_go_int(text), value) << text;
  }
  for (const char* text : {"", "-", "0x", "08", "1.0", " 1", "_1", "--1", "99999999999999999999"}) {
    EXPECT_FALSE(parse_go_int(text)) << text;
  }
}

TEST(Flags, AnEmptyDrainPriorityConfigIsNone) {
  EXPECT_EQ(error_of("--drain-priority-config="), "");
}

TEST(Flags, ListsAccumulateAndOnlySomeSplitAtCommas) {
  const Parsed parsed({"--node-group-auto-discovery=label:a=b,c=d", "--node-group-auto-discovery=x",
                       "--bypassed-scheduler-names=a,b", "--startup-taint=s", "--ignore-taint=i",
                       "--gpu-total=t4:1:8", "--drain-priority-config=1000:20,-5:60"});
  ASSERT_EQ(parsed.error, "");
  EXPECT_EQ(parsed.all.provider.discovery, (Arguments{"label:a=b,c=d", "x"}));
  EXPECT_EQ(parsed.core.scale_up.bypassed_schedulers.size(), 2);
  EXPECT_EQ(parsed.core.forecast.startup_taints, (Arguments{"s", "i"}));
  EXPECT_EQ(parsed.core.limits.gpus.at(0).count.max, 8);
  EXPECT_EQ(parsed.core.removal.bands.at(0).priority, -5);
  EXPECT_EQ(parsed.core.removal.bands.at(1).max_grace, 20s);
}

TEST(Flags, AbsenceMeansOurOwnDefaults) {
  const Parsed plain({});
  EXPECT_TRUE(plain.core.scale_up.enforce_min_size);
  EXPECT_TRUE(plain.core.scale_up.purchase.expanders.empty());
  EXPECT_EQ(plain.core.scale_down.max_drain_parallelism, std::nullopt);
  EXPECT_EQ(plain.all.daemon.client.qps, 0);

  const Parsed upstream({"--enforce-node-group-min-size=false", "--expander=least-waste",
                         "--max-drain-parallelism=1", "--kube-client-qps=5"});
  EXPECT_FALSE(upstream.core.scale_up.enforce_min_size);
  EXPECT_EQ(upstream.core.scale_up.purchase.expanders, std::vector{Expander::kLeastWaste});
  EXPECT_EQ(upstream.core.scale_down.max_drain_parallelism, 1);
  EXPECT_EQ(upstream.all.daemon.client.qps, 5);
}

TEST(Flags, MistakesAreNamedWithTheirRemedy) {
  for (const auto& [line, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"--scan-intervall=5s", "unknown flag --scan-intervall; did you mean --scan-interval?"},
           {"-scan-interval=5s", "did you mean --scan-interval?"},
           {"---", "unknown flag ---"},
           {"--scan-interval=5", "--scan-interval: \"5\" is not a duration"},
           {"--scan-interval", "--scan-interval needs a value"},
           {"--scale-down-unneeded-time=1d", "--scale-down-unneeded-time: \"1d\""},
           {"--scale-down-enabled=no", "is not true or false"},
           {"--cloud-provider=azur", "did you mean azure?"},
           {"--logging-format=jsno", "did you mean json?"},
           {"--expander=least-wast", "least-waste"},
           {"--cores-total=9:3", "--cores-total"},
           {"--gpu-total=1:2", "TYPE:MIN:MAX"},
           {"--namespace=a/b", "--namespace"},
           {"--predicate-parallelism=many", "is not a whole number"},
           {"--drain-priority-config=1:2 --max-graceful-termination-sec=5", "exclude each other"},
           {"--allowed-scheduler-names=a --bypassed-scheduler-names=b", "lacks b"},
           {"--leader-elect-renew-deadline=1m", "lease"},
           {"--nope --v=x", "\n--v: "}}) {
    EXPECT_TRUE(error_of(line).contains(expected)) << line << " gave " << error_of(line);
  }
}

TEST(Flags, AreRefusedOnlyWhenTheyAskForWhatWeLack) {
  for (const auto& [on, off] : std::initializer_list<std::pair<std::string, std::string>>{
           {"--enable-provisioning-requests", "--enable-provisioning-requests=false"},
           {"--capacity-quotas-enabled=1", "--capacity-quotas-enabled=0"},
           {"--node-autoprovisioning-enabled", "--node-autoprovisioning-enabled=false"},
           {"--scheduler-config-file=/x", "--scheduler-config-file="},
           {"--cloud-provider=kwok", "--cloud-provider=azure"}}) {
    EXPECT_TRUE(error_of(on).starts_with(on.substr(0, on.find('=')) + ": bellows lacks")) << on;
    EXPECT_EQ(Parsed({on, off}).error, "");
  }
  EXPECT_NE(error_of("--feature-gates=A=true,TaintTolerationComparisonOperators=true"), "");
  EXPECT_EQ(error_of("--feature-gates=ContextualLogging=false"), "");
}

TEST(Flags, OfAksEngineAreAccepted) {
  const Parsed parsed({"--max-empty-bulk-delete=3", "--max-autoprovisioned-node-group-count=15",
                       "--node-autoprovisioning-enabled=false", "--stderrthreshold=2",
                       "--max-failing-time=15m0s", "--scale-down-candidates-pool-ratio=0.1"});
  ASSERT_EQ(parsed.error, "");
  EXPECT_EQ(parsed.core.scale_down.max_parallelism, 3);
  EXPECT_EQ(parsed.all.log.stderr_threshold, Severity::kError);
}

TEST(Flags, OfUpstreamAllParseAndKeepTheirDefaults) {
  std::ifstream file(BELLOWS_SOURCE_DIR "/../shared/contract/flags.tsv");
  if (!file) GTEST_SKIP() << "needs ../shared/contract/flags.tsv";
  const std::set<std::string_view> other_default{"expander",
                                                 "enforce-node-group-min-size",
                                                 "max-drain-parallelism",
                                                 "kube-client-qps",
                                                 "cloud-provider",
                                                 "user-agent"};
  Configuration unused;
  std::map<std::string_view, Value> ours;
  for (const Section& section : daemon_flags(unused)) {
    for (const Flag& flag : section.flags) {
      EXPECT_TRUE(ours.emplace(flag.name, flag.value).second) << flag.name;
    }
  }

  std::string row;
  std::getline(file, row);
  int rows = 0;
  for (; std::getline(file, row); ++rows) {
    const auto columns = split(row, '\t');
    const std::string_view name = columns[0];
    ASSERT_TRUE(ours.contains(name)) << name;
    const Value& value = ours[name];
    const std::string_view type = columns[1].starts_with("string-list") ? "list" : columns[1];
    EXPECT_EQ(value.type, name == "version" ? "bool" : type) << name;
    if (columns[2].empty()) continue;
    EXPECT_TRUE(value.read(columns[2])) << name;
    if (value.fate == Fate::kWorks && !other_default.contains(name)) {
      EXPECT_EQ(value.initial, columns[2]) << name;
    }
  }
  EXPECT_GT(rows, 180);
}

TEST(Program, NeverTakesAMistakenCommandForTheDaemon) {
  for (const auto& [arguments, expected] : std::initializer_list<std::pair<Arguments, const char*>>{
           {{"gruops", "--cloud-provider=clusterapi"}, "did you mean groups?"},
           {{"--cloud-provider=clusterapi", "groups"}, "must come before the flags"},
           {{"groups", "set", "web"}, "give a setting"},
           {{"groups", "set", "--max=3"}, "give one group's name"},
           {{"groups", "set", "web", "--max=-1"}, "--max"},
           {{}, "--cloud-provider is missing"}}) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(run_program(arguments), 2);
    const std::string said = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(said.contains(expected)) << said;
  }
}

TEST(Program, GivesHelpAndItsVersion) {
  for (const auto& [arguments, expected] : std::initializer_list<std::pair<Arguments, const char*>>{
           {{"-h"}, "--scan-interval duration (default 10s)"},
           {{"groups", "set", "--help"}, "--max int"},
           {{"version"}, "bellows 0."},
           {{"--version"}, "bellows 0."}}) {
    testing::internal::CaptureStdout();
    EXPECT_EQ(run_program(arguments), 0);
    EXPECT_TRUE(testing::internal::GetCapturedStdout().contains(expected)) << expected;
  }
}

}  // namespace
}  // namespace bellows::cli
