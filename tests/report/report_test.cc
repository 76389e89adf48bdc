#include <gtest/gtest.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "base/text.h"
#include "daemon/report/health.h"
#include "daemon/report/logging.h"
#include "daemon/report/metrics.h"
#include "daemon/report/status_page.h"
#include "kube/json.h"
#include "net/file.h"

namespace bellows {
namespace {

const Instant kNow = parse_time("2026-01-02T15:04:05.12Z").value();

Status busy_status() {
  const GroupStatus web{.id = GroupId("web"),
                        .target = 3,
                        .min = 1,
                        .max = 5,
                        .nodes = {.ready = 2},
                        .backoff = Backoff{kNow, 5min, "timeout", "no node came"},
                        .unneeded = 1,
                        .notes = {"paused"},
                        .price = {0.25, PriceSource::kProvider},
                        .cost = {0.5, PriceSource::kProvider},
                        .waste = {0.125, PriceSource::kProvider}};
  return {.running = true,
          .nodes = {.ready = 2, .being_deleted = 1},
          .groups = {web},
          .unmanaged = {{GroupId("db"), "no maximum"}},
          .cpu_millicores = 8500,
          .unremovable = {{Unremovable::kBlockedByPod, 2}}};
}

TEST(StatusPage, HasUpstreamsShape) {
  const std::string text = StatusPage().render(busy_status(), {}, kNow);
  EXPECT_TRUE(text.starts_with("autoscalerStatus: Running\nclusterWide:\n  health:\n")) << text;
  EXPECT_EQ(text.substr(text.find("nodeGroups:")), R"(nodeGroups:
- health:
    cloudProviderTarget: 3
    lastProbeTime: "2026-01-02T15:04:05Z"
    lastTransitionTime: "2026-01-02T15:04:05Z"
    maxSize: 5
    minSize: 1
    nodeCounts:
      longUnregistered: 0
      registered:
        notStarted: 0
        ready: 2
        suspended: 0
        total: 2
        unready:
          resourceUnready: 0
          total: 0
      unregistered: 0
    status: Healthy
  name: web
  notes:
  - paused
  scaleDown:
    candidates: 1
    lastProbeTime: "2026-01-02T15:04:05Z"
    lastTransitionTime: "2026-01-02T15:04:05Z"
    status: CandidatesPresent
  scaleUp:
    backoffInfo:
      errorCode: timeout
      errorMessage: no node came
    lastProbeTime: "2026-01-02T15:04:05Z"
    lastTransitionTime: "2026-01-02T15:04:05Z"
    status: Backoff
time: 2026-01-02 15:04:05.12 +0000 UTC
unmanagedNodeGroups:
- name: db
  reason: no maximum
)");
}

TEST(StatusPage, MovesATransitionTimeOnlyWithItsState) {
  StatusPage page;
  Status status = busy_status();
  page.render(status, {}, kNow);
  status.groups[0].growing = true;
  const Json read = parse_yaml(page.render(status, {}, kNow + 1h)).value();
  const Json& group = items_at(read, {"nodeGroups"})[0];
  EXPECT_EQ(text_at(group, {"health", "lastProbeTime"}), "2026-01-02T16:04:05Z");
  EXPECT_EQ(text_at(group, {"health", "lastTransitionTime"}), "2026-01-02T15:04:05Z");
  EXPECT_EQ(text_at(group, {"scaleUp", "lastTransitionTime"}), "2026-01-02T16:04:05Z");
  EXPECT_EQ(text_at(read, {"clusterWide", "scaleUp", "status"}), "InProgress");
}

TEST(StatusPage, KeepsTextAsTextAndStaysSmall) {
  Status status = busy_status();
  status.message = "a: \"b\"\nautoscalerStatus: no # \x7f é 🎉";
  status.groups[0].backoff->message = std::string(900, 'x');
  const Json read = parse_yaml(StatusPage().render(status, {}, kNow)).value();
  EXPECT_EQ(text_at(read, {"message"}), status.message);
  EXPECT_EQ(text_at(items_at(read, {"nodeGroups"})[0], {"scaleUp", "backoffInfo", "errorMessage"}),
            std::string(489, 'x') + "<truncated>");

  status.groups.resize(1000, status.groups[0]);
  const std::string large = StatusPage().render(status, {}, kNow);
  EXPECT_LT(large.size(), 500 * 1024);
  EXPECT_TRUE(large.contains("groups do not fit"));
}

TEST(Metrics, HaveUpstreamsNamesAndLabels) {
  Metrics metrics({.max_nodes = 4}, true, true);
  EXPECT_TRUE(metrics.text().contains("\nprocess_resident_memory_bytes "));
  EXPECT_FALSE(metrics.text().contains("cluster_autoscaler_"));

  using Of = Tally::Of;
  metrics.stepped(
      {.tallies = {{Of::kScaledUpNodes, 2},
                   {Of::kScaledDownNodes, 1, "empty", Symbol("x/gpu"), Symbol("t\"4")},
                   {Of::kRemovalLatencySeconds, 2, "true"},
                   {.of = Of::kShapesBoughtFor, .amount = 3, .labels = {{"cpu_count", "8"}}}},
       .saw_cluster = true,
       .saw_groups = true,
       .tried_scale_up = true},
      1ms, kNow);
  metrics.show(busy_status());
  const std::string text = metrics.text();
  for (
      const char* line :
      {R"(scaled_up_nodes_total{dra_drivers="",gpu_name="",gpu_resource_name=""} 2)",
       R"(scaled_down_gpu_nodes_total{gpu_name="t\"4",gpu_resource_name="x/gpu",reason="empty"} 1)",
       R"(errors_total{type="apiCallError"} 0)", R"(hourly_cost{price_source="provider"} 0.5)",
       R"(hourly_cost{price_source="estimate"} 0)",
       R"(hourly_waste{price_source="provider"} 0.125)",
       R"(node_group_hourly_price{node_group="web",price_source="provider"} 0.25)",
       R"(node_removal_latency_seconds_bucket{deleted="true",le="2.25"} 1)",
       R"(binpacking_heterogeneity_bucket{cpu_count="8",le="4"} 1)",
       R"(function_duration_seconds_bucket{function="main",le="0.1"} 1)",
       R"(function_duration_quantile_seconds_count{function="scaleUp"} 1)",
       R"(last_activity{activity="mainSuccessful"} 1767366245)",
       R"(unremovable_nodes_count{reason="15"} 2)",
       R"(node_group_backoff_status{node_group="web",reason="timeout"} 1)",
       R"(nodes_count{state="ready"} 2)", "cluster_cpu_current_cores 8.5", "max_nodes_count 4"}) {
    EXPECT_TRUE(text.contains(fmt::format("\ncluster_autoscaler_{}\n", line))) << line;
  }

  metrics.stepped({}, 1ms, kNow + 5s);
  EXPECT_TRUE(metrics.text().contains("{activity=\"main\"} 1767366250"));
  EXPECT_TRUE(metrics.text().contains("{activity=\"autoscaling\"} 1767366245"));

  metrics.show({});
  EXPECT_FALSE(metrics.text().contains("web"));
  EXPECT_TRUE(metrics.text().contains("unremovable_nodes_count{reason=\"15\"} 0"));
}

TEST(Health, FollowsItsThreeLimits) {
  const Health::Moment start;
  Health health({});
  EXPECT_TRUE(health.check(start + 100h));
  health.lead(start);
  EXPECT_TRUE(health.check(start + 19min));
  EXPECT_FALSE(health.check(start + 21min));
  health.stepped(true, start + 1h);
  EXPECT_TRUE(health.check(start + 69min));
  EXPECT_FALSE(health.check(start + 71min));
  health.stepped(false, start + 74min);
  EXPECT_TRUE(health.check(start + 74min));
  EXPECT_FALSE(health.check(start + 76min));
}

TEST(Logging, WritesOneLineForEachMessageWhereItIsWanted) {
  const std::string file = fmt::format("{}bellows-{}.log", testing::TempDir(), getpid());
  testing::internal::CaptureStderr();
  ASSERT_TRUE(start_logging(
      {.json = true, .only_stderr = false, .file = file, .stderr_threshold = Severity::kError}));
  spdlog::debug("unseen");
  spdlog::info("a \"b\"\nc");
  ASSERT_TRUE(start_logging({.verbosity = 4, .headers = false}));
  spdlog::debug("one\nline");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "one line\n");
  EXPECT_EQ(text_at(parse_json(read_bytes(file).value()).value(), {"msg"}), "a \"b\"\nc");
  EXPECT_FALSE(start_logging({.only_stderr = false, .file = file + "/below"}));
  std::filesystem::remove(file);
}

}  // namespace
}  // namespace bellows
