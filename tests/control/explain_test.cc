#include <random>

#include <gtest/gtest.h>

#include "daemon/ui/render.h"
#include "daemon/ui/routes.h"
#include "daemon/ui/ui_server.h"
#include "net/http_client.h"
#include "tests/control/scenario.h"

namespace bellows::test {
namespace {

using explain::Question;
using explain::Reply;

// A script of a changing load on three groups.
std::vector<std::string> random_script(std::uint64_t seed) {
  std::mt19937_64 dice(seed);
  std::vector<std::string> script{
      "group a size=2 max=4 zones=x,y",   "group b cpu=8 max=3", "group c cpu=2 size=1",
      "app w0 cpu=500m spread=zone",      "app w1 cpu=3",        "app w2 cpu=1 apart",
      "app w3 cpu=700m max-unavailable=0"};
  for (int turn = 0; turn < 12; ++turn) {
    const auto app = dice() % 4;
    script.push_back(fmt::format("app w{} replicas={}", app, dice() % 14));
    script.push_back(fmt::format("run {}s", 1 + dice() % 900));
  }
  return script;
}

TEST(Explaining, ChangesNoDecision) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Scenario asked;
    Scenario left_alone;
    for (const std::string& line : random_script(seed)) {
      ASSERT_EQ(asked.execute(line), left_alone.execute(line)) << "seed " << seed << ": " << line;
      if (!line.starts_with("run")) continue;
      for (const std::string& row : asked.execute("explain nodes")) {
        asked.execute("explain nodes/" + row.substr(0, row.find(' ')));
      }
      for (const std::string& row : asked.execute("explain overview")) {
        if (const std::size_t at = row.find("explain pod/"); at != std::string::npos) {
          const std::string pod = row.substr(at + 12, row.find(" -n") - at - 12);
          EXPECT_TRUE(asked.execute("explain pods/default/" + pod).at(0).starts_with("pod "));
        }
      }
    }
  }
}

// A scenario prints every write, and a dry run's notices only when it is asked to.
TEST(DryRun, SendsNoActionWhateverTheLoad) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Scenario scenario;
    scenario.execute("flags --dry-run");
    for (const std::string& line : random_script(seed)) {
      EXPECT_EQ(scenario.execute(line), std::vector<std::string>()) << "seed " << seed;
    }
    const std::vector<std::string> overview = scenario.execute("explain overview");
    EXPECT_EQ(std::ranges::count(overview, "Lately"), 1) << "seed " << seed;
  }
}

const Reply kOdd{.warnings = {"a\x1b[2J\nb\xc2\x9b"
                              "c"},
                 .body = explain::Answer{.subject = "group <b>\"g\"",
                                         .summary = "not UTF-8: \xff",
                                         .cost = Price{1, PriceSource::kProvider}}};

TEST(Rendering, TextStaysText) {
  EXPECT_TRUE(reply_text(kOdd).starts_with("Warning: a [2J b c\n")) << reply_text(kOdd);
  const Json json = parse_json(to_text(reply_json(kOdd))).value();
  EXPECT_EQ(json["subject"], "group <b>\"g\"");
  EXPECT_EQ(json["cost"], (Json{{"monthly", 730}, {"source", "provider"}}));
}

class Listener : public testing::Test {
 protected:
  HttpResponse get(const std::string& path, const std::string& host = "localhost:9000") {
    return loop
        .run(http.send({.url = fmt::format("http://127.0.0.1:{}{}", server->port(), path),
                        .headers = {{"Host", host}}}))
        .value();
  }

  EventLoop loop;
  HttpClient http{loop};
  std::vector<Question> asked;
  std::unique_ptr<UiServer> server =
      UiServer::start("127.0.0.1:0", {{"Bellows.Example"},
                                      std::bind_front(&EventLoop::post, &loop),
                                      [this](const Question& question) -> Result<Reply> {
                                        asked.push_back(question);
                                        return kOdd;
                                      }})
          .value();
};

TEST_F(Listener, AnswersOnlyUnderItsOwnNames) {
  for (const char* host : {"localhost", "LOCALHOST:1", "127.0.0.1:8086", "[::1]", "[::1]:80",
                           "10.0.0.7:8086", "bellows.example:443"}) {
    EXPECT_EQ(get("/api/v1/overview", host).status, 200) << host;
  }
  asked.clear();
  for (const char* host : {"other.example", "localhost.other.example", "127.0.0.1.other.example"}) {
    EXPECT_EQ(get("/api/v1/overview", host).status, 403) << host;
  }
  EXPECT_TRUE(asked.empty());
}

TEST_F(Listener, HearsTheQuestionThatWasAsked) {
  for (const Question& question : {Question{Question::About::kPod, "shop", "web-1", 3},
                                   Question{Question::About::kGroup, "", "Kind/ns/a b?&+%"},
                                   Question{Question::About::kAllNodes}}) {
    EXPECT_EQ(get(url_of(question, true)).body, reply_text(kOdd));
    const Question& heard = asked.at(asked.size() - 1);
    EXPECT_EQ(std::tie(heard.about, heard.ns, heard.name, heard.limit),
              std::tie(question.about, question.ns, question.name, question.limit));
  }
}

TEST_F(Listener, RefusesBadQuestions) {
  EXPECT_EQ(get("/metrics").status, 404);
  for (const char* path : {"/api/v1/pods/web", "/api/v1/groups/", "/api/v1/overview?limit=0",
                           "/api/v1/overview?limit=1001", "/api/v1/overview?format=xml"}) {
    EXPECT_EQ(get(path).status, 400) << path;
  }
  EXPECT_TRUE(asked.empty());
}

}  // namespace
}  // namespace bellows::test
