// The status page in a real browser, over replies that the tests make up.

#include <atomic>

#include <gtest/gtest.h>
#include <unistd.h>

#include "daemon/ui/ui_server.h"
#include "playground/host/process.h"

namespace bellows {
namespace {

using namespace explain;
using About = Question::About;

const std::string kMarkup = R"(<img src=x onerror="document.title='x'"></a><script>1</script>)";
const std::string kAsText =
    R"(&lt;img src=x onerror="document.title='x'"&gt;&lt;/a&gt;&lt;script&gt;1&lt;/script&gt;)";
const Instant kNow = parse_time("2026-01-02T15:04:05Z").value();
const Price kPrice{0.2, PriceSource::kProvider};

class StatusPageInChromium : public testing::Test {
 protected:
  // The document after some seconds of the browser's virtual time.
  std::string open(const std::string& hash = "") const {
    const playground::TempFolder profile;
    playground::Arguments arguments{"--headless",
                                    "--disable-gpu",
                                    "--disable-quic",
                                    "--no-first-run",
                                    "--disable-background-networking",
                                    "--disable-component-update",
                                    "--disable-sync",
                                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                                    "--user-data-dir=" + profile.path().string(),
                                    "--virtual-time-budget=5000",
                                    "--dump-dom",
                                    fmt::format("http://127.0.0.1:{}/{}", server->port(), hash)};
    if (geteuid() == 0) arguments.emplace_back("--no-sandbox");
    return playground::run(
               {playground::find_tool("chromium"), arguments, {{"HOME", profile.path()}}})
        .output;
  }

  std::function<Result<Reply>(const Question&)> ask;
  std::unique_ptr<UiServer> server =
      UiServer::start("127.0.0.1:0", {.post = [](const std::function<void()>& job) { job(); },
                                      .ask = [this](const Question& one) { return ask(one); }})
          .value();
};

TEST_F(StatusPageInChromium, ShowsMarkupAsTextEverywhere) {
  const auto marked = [](std::string_view place) { return fmt::format("{}:{}", place, kMarkup); };
  ask = [&](const Question& question) {
    Reply reply{.at = kNow, .warnings = {marked("warning")}};
    if (question.about == About::kCluster) {
      reply.body = Overview{
          .groups = {{.name = "group:<b>", .max = 5, .node_cost = kPrice}},
          .waiting =
              {{marked("pods"), kMarkup, 2, Verdict::kStuck, marked("why"), {marked("fix")}}},
          .dry_run = DryRunReport{.open = {{.text = marked("would")}}}};
    } else if (question.about == About::kAllNodes) {
      reply.body = std::vector{NodeRow{.name = marked("node"), .text = marked("keeps")}};
    } else {
      reply.body = Answer{.subject = "asked:" + question.name,
                          .facts = {{"fact", marked("fact")}},
                          .reasons = {{.text = marked("reason")}}};
    }
    return reply;
  };
  server->history().note({Notice::About::kNode, {.name = "n"}, true, "Odd", marked("decision")},
                         kNow);

  const std::string page = open("#node/%3Ci%3E");
  for (const char* place :
       {"warning", "pods", "why", "fix", "would", "node", "keeps", "fact", "reason", "decision"}) {
    EXPECT_TRUE(page.contains(fmt::format("{}:{}<", place, kAsText))) << place << '\n' << page;
  }
  EXPECT_TRUE(page.contains(">group:&lt;b&gt;<"));
  EXPECT_TRUE(page.contains(">asked:&lt;i&gt;<"));
  EXPECT_TRUE(page.contains("$146<small> a month · provider")) << page;
  EXPECT_TRUE(page.contains("<title>bellows</title>"));
}

TEST_F(StatusPageInChromium, StaysCurrentAndSmallAtFiveThousandNodesAndSaysWhenItIsNot) {
  std::atomic<int> overviews = 0;
  ask = [&](const Question& question) -> Result<Reply> {
    if (question.about == About::kCluster) {
      if (++overviews > 2) return fail(ErrorKind::kUnavailable, "this replica is a standby");
      return Reply{.at = kNow, .body = Overview{.nodes = 4998 + overviews}};
    }
    std::vector<NodeRow> nodes(5000);
    for (int index = 0; NodeRow& node : nodes) {
      node = {.name = fmt::format("node-{}", index), .cpu = index == 4321 ? 0.1 : 0.9};
      ++index;
    }
    return Reply{.at = kNow, .body = std::move(nodes)};
  };
  const std::string page = open();
  EXPECT_TRUE(page.contains(">5,000<")) << page;
  EXPECT_TRUE(page.contains(">node-4321<"));
  EXPECT_TRUE(page.contains("And 4,970 more."));
  EXPECT_TRUE(page.contains("Not current: this replica is a standby"));
}

TEST(History, KeepsADayInBoundedRoomAndForgetsGroupsThatAreGone) {
  History history;
  Status status{.running = true, .groups = {{.id = GroupId("a"), .cost = kPrice}, {GroupId("b")}}};
  Instant now = kNow;
  for (; now < kNow + 30h; now += 1min) {
    ++status.groups[0].target;
    history.sample(status, now);
    history.note({.reason = "Grew"}, now);
    history.note({.about = Notice::About::kPod, .reason = "Told"}, now);
  }
  Json json = history.json();
  EXPECT_LE(json["totals"].size(), 360);
  EXPECT_NEAR(json["totals"][0]["at"].get<double>(), to_unix_seconds(now - 24h), 900);
  EXPECT_EQ(json["totals"].back()["cost"]["monthly"], 146);
  EXPECT_LE(json["sizes"]["a"].size(), 120);
  EXPECT_EQ(json["sizes"]["a"].back()[1], status.groups[0].target);
  EXPECT_EQ(json["sizes"]["b"].size(), 1);
  EXPECT_EQ(json["decisions"].size(), 200);
  EXPECT_EQ(json["decisions"].back()["reason"], "Grew");

  status.groups.pop_back();
  history.sample(status, now);
  EXPECT_FALSE(history.json()["sizes"].contains("b"));
}

}  // namespace
}  // namespace bellows
