#include <absl/strings/str_replace.h>

#include "sim/whatif/cron.h"
#include "sim/whatif/play.h"
#include "tests/simulate/program.h"
#include "tests/support/builders.h"

namespace bellows::playground {
namespace {

constexpr std::string_view kGroups =
    "groups:\n- {name: pool, cpu: 4, memory: 16Gi, max: 20, price: 0.5}\n";

std::string pod_template(std::string_view resources, std::string_view more = "") {
  return fmt::format(
      "{{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: c, resources: {}}}], "
      "{}}}}}",
      resources, more);
}

std::string workload(std::string_view kind, std::string_view spec,
                     const std::string& pod = pod_template("{requests: {cpu: 1}}")) {
  return fmt::format("kind: {}\nmetadata: {{name: web}}\nspec: {{{}, template: {}}}\n---\n", kind,
                     spec, pod);
}

class Simulate : public testing::Test {
 protected:
  Arguments files(std::string_view manifests, std::string_view groups, Arguments more = {}) {
    more.insert(more.begin(),
                {folder.write("app.yaml", manifests),
                 "--groups=" + folder.write("groups.yaml", groups).string(), "--duration=2h"});
    return more;
  }
  Json figures(std::string_view manifests, std::string_view groups = kGroups, Arguments more = {}) {
    return simulated(files(manifests, groups, std::move(more)))["runs"][0];
  }
  std::string mistake(std::string_view manifests, std::string_view groups = kGroups) {
    const Finished finished = simulate(files(manifests, groups));
    EXPECT_EQ(finished.status, 2);
    return absl::StrReplaceAll(finished.errors,
                               {{"bellows: " + folder.path().string() + "/", ""}, {"\n", ""}});
  }

  TempFolder folder;
};

TEST_F(Simulate, GivesNodesCostAndWaits) {
  Json run = figures(workload("Deployment", "replicas: 10"));
  EXPECT_EQ(run["final_nodes"], 3);
  EXPECT_NEAR(run["cost"].get<double>(), 3 * 2 * 0.5, 0.01);
  EXPECT_EQ(run["price_source"], "setting");
  EXPECT_EQ(run["pods_waited"], 10);
  EXPECT_NEAR(run["longest_wait_seconds"].get<double>(), 120, 2);
  EXPECT_NEAR(run["total_wait_seconds"].get<double>(), 1200, 20);
  EXPECT_NEAR(run["cpu_requested"].get<double>(), 10.0 / 12, 0.01);
  EXPECT_EQ(figures(workload("Deployment", "replicas: 1"),
                    "groups: [{name: a, cpu: 4, memory: 16Gi, max: 1}]")["price_source"],
            "estimate");
}

TEST_F(Simulate, AppliesTheApiServersDefaults) {
  const auto nodes = [&](std::string_view resources, std::string_view others = "") {
    return figures(workload("Deployment", "replicas: 4", pod_template(resources)) +
                   std::string(others))["final_nodes"];
  };
  const char* range = "{kind: LimitRange, spec: {limits: [{type: Container, default: {cpu: 2}}]}}";
  EXPECT_EQ(nodes("{limits: {cpu: 4}}"), 4);
  EXPECT_EQ(nodes("{limits: {cpu: 4}, requests: {cpu: 0.5}}"), 1);
  EXPECT_EQ(nodes("{}", range), 2);
  EXPECT_EQ(nodes("{limits: {cpu: 4}}", range), 4);
  EXPECT_EQ(
      figures(
          "{kind: Pod, metadata: {name: p}, spec: {containers: [{resources: {limits: {cpu: 5}}}]}}")
          ["pods_waiting"],
      1);
  EXPECT_EQ(
      figures(workload("Deployment", "replicas: 4", pod_template("{}", "priorityClassName: idle")) +
              "{kind: PriorityClass, metadata: {name: idle}, value: -100}")["peak_nodes"],
      0);
}

TEST_F(Simulate, DaemonSetsTakeRoomOnEveryNode) {
  EXPECT_EQ(figures(workload("Deployment", "replicas: 12") +
                    workload("DaemonSet", "x: 0"))["final_nodes"],
            4);
}

TEST_F(Simulate, JobsRunToTheirCompletionsAndCronJobsOnTheirSchedule) {
  const std::string load = std::string(kGroups) + "load: [{workload: web, run-time: 20m}]";
  Json job = figures(workload("Job", "parallelism: 4, completions: 12"), load);
  EXPECT_EQ(job["peak_nodes"], 1);
  EXPECT_NEAR(job["groups"][0]["node_hours"].get<double>(), (2 + 3 * 20 + 10) / 60.0, 0.03);

  Json cron = figures(
      fmt::format("kind: CronJob\nmetadata: {{name: web}}\n"
                  "spec: {{schedule: '10 * * * *', jobTemplate: {{spec: {{template: {}}}}}}}",
                  pod_template("{}")),
      load);
  EXPECT_EQ(cron["nodes_added"], 2);
  EXPECT_EQ(cron["nodes_removed"], 2);
}

TEST(Cron, FiresWhenKubernetesWould) {
  const auto in_a_week = [](std::string_view text) {
    const sim::whatif::Cron cron = sim::whatif::Cron::parse(text).value();
    int count = 0;
    for (Duration time = 0s; time < 7 * 24h; time += 1min) {
      count += cron.fires_in_minute_of(*parse_time("2027-01-04T00:00:00Z") + time) ? 1 : 0;
    }
    return count;
  };
  EXPECT_EQ(in_a_week("*/15 9-10 * * MON-fri"), 4 * 2 * 5);
  EXPECT_EQ(in_a_week("0 0 5 * sun"), 2);
  EXPECT_EQ(in_a_week("50/5 0,12 * feb *"), 0);
  EXPECT_EQ(in_a_week("@daily"), 7);
  EXPECT_TRUE(sim::whatif::Cron::parse("0 9 * * *", "Asia/Tokyo")->fires_in_minute_of(Instant()));
  for (const char* bad :
       {"", "* * * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "1,,2 * * * *"}) {
    EXPECT_FALSE(sim::whatif::Cron::parse(bad)) << bad;
  }
}

TEST_F(Simulate, LoadStepsRampsAndRepeats) {
  const auto with = [&](std::string_view entry) {
    return figures(workload("Deployment", "replicas: 4"),
                   fmt::format("{}load: [{{{}}}]", kGroups, entry));
  };
  EXPECT_EQ(with("workload: web, replicas: {30m: 20, 1h: 8}")["peak_nodes"], 5);
  EXPECT_EQ(with("workload: '*', scale: {1h: 2.5}")["final_nodes"], 3);
  EXPECT_EQ(with("workload: default/web, replicas: {0: 0, 4h: 36}, ramp: true")["final_nodes"], 5);
  EXPECT_EQ(with("workload: web, replicas: {5m: 4, 15m: 0}, repeat: 1h")["nodes_removed"], 2);
}

TEST_F(Simulate, ComparesTwoSettingsAndHonoursBudgets) {
  const std::string app = workload("Deployment", "replicas: 4");
  const std::string groups = "groups: [{name: a, cpu: 4, memory: 16Gi, max: 9, nodes: 4}]";
  Json runs = simulated(files(app, groups, {"--compare", "--scale-down-enabled=false"}))["runs"];
  EXPECT_LT(runs[0]["final_nodes"], 4);
  EXPECT_GT(runs[0]["evictions"], 0);
  EXPECT_EQ(runs[1]["final_nodes"], 4);
  EXPECT_EQ(runs[1]["evictions"], 0);
  EXPECT_EQ(figures(app + "{kind: PodDisruptionBudget, metadata: {name: b}, "
                          "spec: {minAvailable: 100%, selector: {matchLabels: {app: web}}}}",
                    groups)["evictions"],
            0);

  const Path other = folder.write("other.yaml", "groups: [{name: b, cpu: 2, memory: 4Gi, max: 9}]");
  runs = simulated(files(app, groups + "\nload: [{workload: web, scale: 2}]",
                         {"--compare=--groups=" + other.string()}))["runs"];
  EXPECT_EQ(runs[1]["final_nodes"], 4);
}

TEST_F(Simulate, SaysWhyPodsStillWait) {
  const Finished finished = simulate(
      files(workload("Deployment", "replicas: 2", pod_template("{requests: {cpu: 9}}")), kGroups));
  EXPECT_TRUE(finished.output.contains("2 pods of default/web")) << finished.output;
  EXPECT_TRUE(finished.output.contains("Insufficient cpu")) << finished.output;
}

TEST_F(Simulate, NamesTheFileAndLineOfAMistake) {
  const std::string good = workload("Deployment", "replicas: 1");
  const std::string second = good + R"(kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  template:
    spec:
      containers:
      - resources:
          requests: {cpu: 1}
      - resources:
          requests:
            memory: 1Gi
)";
  const auto changed = [&](const char* from, const char* to) {
    return mistake(absl::StrReplaceAll(second, {{from, to}}));
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {changed("1Gi", "1 GB"), "app.yaml:16: StatefulSet db: requests: "},
      {changed("replicas: 2", "replicas: two"), "app.yaml:8: StatefulSet db: replicas: "},
      {changed("replicas: 2", "replicas: -2"), "app.yaml:8: replicas must be"},
      {changed("replicas: 2", "replicas: 2\n  replicas: 3"), "app.yaml:9: "},
      {changed("replicas: 2", "replicas: {{ .Values.count }}"), "app.yaml:8: "},
      {changed("kind: StatefulSet", "kind: statefulset"), "app.yaml:5: there is no kind"},
      {changed("      containers:", "      container:"), "app.yaml:10: StatefulSet db has no list"},
      {changed("  template:", "\ttemplate:"), "app.yaml:9: this is not valid YAML"},
      {mistake(good, "groups:\n- name: a\n  memroy: 4Gi"),
       "groups.yaml:3: unknown key \"memroy\"; did you mean memory?"},
      {mistake(good, "groups:\n- name: a\n  memory: 16"), "groups.yaml:3: memory is in bytes"},
      {mistake(good, "groups:\n- name: a\n  price: 0,19"), "groups.yaml:3: \"0,19\" is not"},
      {mistake(good, "groups:\n\n- {name: a, max: 3}"),
       "groups.yaml:3: group a needs cpu and memory"},
      {mistake(good, std::string(kGroups) + "load:\n- workload: wbe"),
       "groups.yaml:4: there is no workload \"wbe\"; did you mean web?"},
      {mistake(good, std::string(kGroups) + "load:\n- workload: web\n  replicas:\n    8: 3"),
       "groups.yaml:6: \"8\" is not a duration"},
  };
  for (const auto& [said, start] : cases) EXPECT_TRUE(said.starts_with(start)) << said;
}

TEST_F(Simulate, ReadsALongListItemByItem) {
  const auto item = [](int number, const char* cpu) {
    return fmt::format(
        "- kind: Deployment\n  metadata: {{name: app-{}, annotations: {{note: {}}}}}\n"
        "  spec: {{template: {}}}\n",
        number, std::string(kMiB / 8, 'x'),
        pod_template(fmt::format("{{requests: {{cpu: {}}}}}", cpu)));
  };
  std::string list = "items:\n";
  for (int number = 0; number < 12; ++number) list += item(number, "1");
  EXPECT_EQ(figures(list + "kind: List\n")["final_nodes"], 3);
  const std::string said = mistake(list + item(12, "lots") + "kind: List\n");
  EXPECT_TRUE(said.starts_with("app.yaml:40: Deployment app-12: requests: ")) << said;
}

TEST_F(Simulate, RefusesAFileOfGroupsPastItsLimit) {
  EXPECT_EQ(mistake(workload("Deployment", "replicas: 1"), std::string(kMiB + 1, '#')),
            "groups.yaml: larger than the limit of 1048576 bytes");
}

TEST_F(Simulate, ReadsFilesHoweverTheyWereSaved) {
  const std::string app =
      "# The app.\n---\n" + workload("Deployment", "replicas: 5") + "{kind: Service}\n";
  const Json plain = figures(app);
  const auto windows = [](std::string_view text) {
    return "\xEF\xBB\xBF" + absl::StrReplaceAll(std::string(text), {{"\n", " \r\n"}});
  };
  EXPECT_EQ(figures(windows(app), windows(kGroups)), plain);
  EXPECT_EQ(
      figures(app, "Groups:\n- {Name: pool, CPU: 4000m, Memory: ' 16Gi', MAX: 20, price: .5}"),
      plain);
  EXPECT_EQ(figures("{kind: Service, metadata: {name: s}}\n...\n" +
                    workload("Deployment", "<<: {replicas: 5}")),
            plain);
  EXPECT_EQ(figures("{kind: list, items: [{kind: Deployment, metadata: {name: web}, spec: "
                    "{replicas: 5, template: " +
                    pod_template("{requests: {cpu: 1}}") + "}}]}"),
            plain);
  EXPECT_EQ(figures(R"({"kind": "Service"}
{"kind": "DeploymentList", "items": [{"metadata": {"name": "web"}, "spec": {"replicas": 5,
  "template": {"spec": {"containers": [{"resources": {"requests": {"cpu": 1}}}]}}}}]})"),
            plain);
}

TEST_F(Simulate, ThePageNeedsNothingElseAndKeepsUsersTextAsText) {
  const Path page = folder.path() / "report.html";
  const std::string app =
      absl::StrReplaceAll(workload("Deployment", "replicas: 9") + "{kind: <script>k}",
                          {{"name: web", "name: <img src=x>"}});
  figures(app, "groups: [{name: '\"><script>g', cpu: 4, memory: 16Gi, max: 1}]",
          {"--html=" + page.string(), "--compare=--status-taint=<script>t"});
  const std::string html = read_text(page);
  for (const char* text : {"<svg", "&lt;script&gt;g", "&lt;script&gt;k", "&lt;script&gt;t",
                           "&lt;img", "prices from estimates"}) {
    EXPECT_TRUE(html.contains(text)) << text;
  }
  for (const char* text : {"<script", "<img", "http:", "https:", "nan"})
    EXPECT_FALSE(html.contains(text)) << text;
}

TEST_F(Simulate, TheExampleReplaysInAnotherProcessAndCanBeAskedAgain) {
  const std::string path = folder.path() / "run.rec";
  Json first = simulated({kExample, "--groups", kExample + "/groups.yaml", "--duration=10h",
                          "--record", path})["runs"][0];
  Json replayed = simulated({path});
  EXPECT_TRUE(text_at(replayed, {"replay"}).contains("exactly")) << replayed;
  EXPECT_EQ(replayed["runs"][0]["evictions"], first["evictions"]);
  EXPECT_NEAR(replayed["runs"][0]["cost"].get<double>(), first["cost"].get<double>(), 0.02);

  Json runs = simulated({path, "--compare=--scale-down-enabled=false"})["runs"];
  EXPECT_NEAR(runs[0]["cost"].get<double>() / first["cost"].get<double>(), 1, 0.05);
  EXPECT_GT(runs[1]["cost"], runs[0]["cost"]);
}

TEST_F(Simulate, AThresholdThatWasGivenHoldsInTheSecondRunToo) {
  const Json runs = simulated(files(
      workload("Deployment", "replicas: 3"),
      "groups:\n- {name: dear, cpu: 4, memory: 16Gi, max: 1, nodes: 1, price: 1}\n"
      "- {name: cheap, cpu: 4, memory: 16Gi, max: 1, price: 0.1}",
      {"--with=--scale-down-utilization-threshold=0.5", "--compare=--max-nodes-total=9"}))["runs"];
  EXPECT_EQ(runs[0]["evictions"], 0);
  EXPECT_EQ(runs[1]["evictions"], 0);
}

TEST_F(Simulate, TheRecordingOfADryRunShowsWhatBellowsWouldHaveDone) {
  const std::string path = folder.path() / "dry.rec";
  {
    const Options options{.dry_run = true};
    record::Recorder recorder({path}, options, sim::Cloud::plain_traits());
    sim::Simulation sim({.options = options});
    sim.bellows.observers.push_back(sim::whatif::recording_observer(recorder, sim.timeline));
    const Node node = test::make_node("any", 4000);
    sim.cloud.add({.group = {.id = GroupId("a"),
                             .node_template = {.capacity = node.capacity},
                             .tags = {{"min", "0"}, {"max", "9"}}},
                   .real = node});
    sim.kubernetes.add(
        {.name = "web", .shape = test::make_shape("web", 3000, kGiB), .replicas = 2});
    sim.run_for(10min);
  }
  Json replayed = simulated({path});
  EXPECT_TRUE(text_at(replayed, {"replay"}).contains("exactly")) << replayed;
  EXPECT_EQ(replayed["runs"][0]["final_nodes"], 0);
  EXPECT_EQ(simulated({path, "--seed=1"})["runs"][0]["final_nodes"], 2);
}

// A later core may decide otherwise, but what was recorded stays.
TEST_F(Simulate, OpensARecordingOfTheFirstRelease) {
  const Finished finished =
      simulate({BELLOWS_SOURCE_DIR "/tests/simulate/daemon-v1.rec", "-o", "json"});
  Json report = parse_json(finished.output).value();
  EXPECT_EQ(report["notes"], Json::array());
  EXPECT_EQ(report["runs"][0]["peak_nodes"], 3);
  EXPECT_EQ(report["runs"][0]["final_nodes"], 1);
  EXPECT_EQ(report["runs"][0]["pods_waited"], 10);
}

}  // namespace
}  // namespace bellows::playground
