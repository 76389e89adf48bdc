// What a real API server cannot be made to do on cue. tests/e2e has the rest.

#include <random>

#include <gtest/gtest.h>
#include <protozero/pbf_writer.hpp>

#include "kube/envelope.h"
#include "kube/events.h"
#include "kube/watch.h"
#include "tests/net/mock_server.h"
#include "tests/net/run_until.h"

namespace bellows {
namespace {

const ApiResource kThings{"example.invalid", "v1", "things"};

Json thing(std::uint64_t id, int version) {
  return {{"metadata", {{"uid", Uid{0, id}.text()}, {"resourceVersion", std::to_string(version)}}}};
}

std::string event(std::string_view type, const Json& object) {
  return to_text({{"type", type}, {"object", object}}) + "\n";
}

std::string end_of_list(int version) {
  Json bookmark = thing(0, version);
  bookmark["metadata"]["annotations"]["k8s.io/initial-events-end"] = "true";
  return event("BOOKMARK", bookmark);
}

std::string list_of(const Json::array_t& items, const std::string& next = "") {
  return to_text({{"metadata", {{"resourceVersion", "20"}, {"continue", next}}}, {"items", items}});
}

struct Mocked : testing::Test {
  void serve(MockServer::Script script) {
    server.emplace(std::move(script));
    client = KubeClient::connect(http, {.server = server->url()}).value();
  }

  // Tells what the handlers hear until the server has had so many requests, and the story is whole.
  void expect_story(const std::string& expected, std::size_t requests,
                    const ApiResource& resource = kThings) {
    const auto tell = [this](const std::string& word) {
      story += (story.empty() ? "" : " ") + word;
      if (word == "+13") throw std::runtime_error("unlucky");
    };
    const Watch watch(*client, {.resource = resource, .wire = wire},
                      {.seen = [&](const RawObject& raw) { tell(fmt::format("+{}", raw.uid.low)); },
                       .gone = [&](Uid uid) { tell(fmt::format("-{}", uid.low)); },
                       .state =
                           [&](WatchState state, const Error&) {
                             constexpr std::array kNames{"stale", "fresh", "forbidden", "unserved"};
                             tell(kNames.at(static_cast<std::size_t>(state)));
                           }});
    run_until(loop, [&] {
      return story.size() >= expected.size() && server->requests().size() >= requests;
    });
    EXPECT_EQ(story, expected);
  }

  std::string parameter(std::size_t request, const char* name) {
    return server->requests().at(request).get_param_value(name);
  }

  EventLoop loop;
  HttpClient http{loop};
  std::optional<MockServer> server;
  std::unique_ptr<KubeClient> client;
  Wire wire = Wire::kJson;
  std::string story;
};

TEST_F(Mocked, AWatchResumesFromItsBookmarkWithoutGoingStale) {
  serve([&](int number, auto&, auto& response) {
    if (number > 0) return server->stream(response, event("DELETED", thing(1, 31)));
    response.body = event("ADDED", thing(1, 9)) + end_of_list(20) + event("BOOKMARK", thing(0, 30));
  });
  expect_story("+1 fresh -1", 2);
  EXPECT_EQ(parameter(0, "sendInitialEvents"), "true");
  EXPECT_EQ(parameter(1, "sendInitialEvents"), "");
  EXPECT_EQ(parameter(1, "resourceVersion"), "30");
}

TEST_F(Mocked, AWatchThatHasFallenBehindRelistsAndTellsOnlyTheDifference) {
  serve([&](int number, auto&, auto& response) {
    const std::string same = event("ADDED", thing(1, 1));
    if (number > 0)
      return server->stream(response, same + event("ADDED", thing(2, 25)) + end_of_list(30));
    response.body = same + event("ADDED", thing(2, 2)) + event("ADDED", thing(3, 3)) +
                    end_of_list(20) + event("ERROR", {{"code", 410}, {"reason", "Expired"}});
  });
  expect_story("+1 +2 +3 fresh stale +2 -3 fresh", 2);
}

TEST_F(Mocked, AWatchResumesAfterAnOutageUnlessTheStoreHasGoneBack) {
  for (const int version : {20, 90}) {
    serve([&](int number, const httplib::Request& request, auto& response) {
      if (number == 0) {
        response.body = event("ADDED", thing(1, version)) + end_of_list(version);
      } else if (number <= 2) {
        response.status = 503;
      } else if (!request.has_param("watch")) {
        response.body = list_of({});
      } else if (request.has_param("sendInitialEvents")) {
        server->stream(response, event("ADDED", thing(2, 5)) + end_of_list(20));
      } else {
        server->stream(response, event("BOOKMARK", thing(0, version)));
      }
    });
    story.clear();
    expect_story(version == 20 ? "+1 fresh stale fresh" : "+1 fresh stale +2 stale -1 fresh", 5);
  }
}

TEST_F(Mocked, OnlyAnAuthorizersRefusalNamesARule) {
  serve([](int number, auto&, auto& response) {
    response.status = 403;
    response.body = to_text({{"message", number == 0 ? R"(User "a" cannot create resource "things")"
                                                     : "namespace ns is being terminated"}});
  });
  for (const bool names_rule : {true, false}) {
    const auto created = loop.run(client->create({kThings, "ns"}, thing(1, 1)));
    EXPECT_EQ(created.error().message.contains("grant it with"), names_rule);
  }
}

TEST_F(Mocked, AWatchListsByPagesWhereTheServerCannotStream) {
  serve([&](int number, auto&, auto& response) {
    if (number == 0) response.status = 422;
    if (number == 1) response.body = list_of({thing(1, 1)}, "a/b");
    if (number == 2) response.body = list_of({thing(2, 2)});
    if (number == 3) server->stream(response, "");
  });
  expect_story("+1 +2 fresh", 4);
  EXPECT_EQ(parameter(2, "continue"), "a/b");
  EXPECT_EQ(parameter(3, "resourceVersion"), "20");
}

TEST_F(Mocked, AListThatIsCutShortMakesNothingVanish) {
  serve([&](int number, auto&, auto& response) {
    const std::string first = event("ADDED", thing(1, 1));
    const std::string all = first + event("ADDED", thing(2, 2)) + end_of_list(20);
    const std::array<std::string, 5> bodies{all + "{damaged\n", first, "{}", first,
                                            list_of({thing(1, 1)}).substr(0, 40)};
    if (number >= 5) return server->stream(response, all);
    response.body = bodies.at(number);
  });
  expect_story("+1 +2 fresh stale fresh", 6);
}

TEST_F(Mocked, AWatchWhoseReconnectionHangsGoesStale) {
  serve([&](int number, auto&, auto& response) {
    if (number > 0) server->hang();
    response.body = end_of_list(20) + event("ADDED", thing(1, 21));
  });
  expect_story("fresh +1 stale", 2);
}

TEST_F(Mocked, AWatchOutlastsBeingForbiddenAndItsResourceGoing) {
  serve([&](int number, auto&, auto& response) {
    response.status = std::array{403, 200, 404}.at(std::min(number, 2));
    response.body = end_of_list(20) + event("ADDED", thing(1, 21));
  });
  expect_story("forbidden fresh +1 -1 unserved", 3);
}

TEST_F(Mocked, AGatewaysNotFoundEmptiesNothingThatIsBuiltIn) {
  serve([&](int number, auto&, auto& response) {
    response.status = number == 0 ? 200 : 404;
    response.body = end_of_list(20) + event("ADDED", thing(1, 21));
  });
  expect_story("fresh +1 stale", 3, {"policy", "v1", "poddisruptionbudgets"});
  story.clear();
  expect_story("stale", 5, {"", "v1", "nodes"});
  story.clear();
  expect_story("unserved", 6, {"storage.k8s.io", "v1", "csistoragecapacities"});
}

TEST_F(Mocked, AWatchOutlivesAHandlerThatThrows) {
  serve([&](int number, auto&, auto& response) {
    const std::string events = event("ADDED", thing(13, 21)) + event("ADDED", thing(2, 22));
    server->stream(response, number == 0 ? end_of_list(20) + events : events + end_of_list(22));
  });
  expect_story("fresh +13 stale +2 fresh", 2);
}

TEST_F(Mocked, AStaleWatchTellsOfANewKindOfCause) {
  serve([&](int number, auto&, auto& response) { response.status = number < 4 ? 500 : 401; });
  expect_story("stale stale", 6);
}

TEST_F(Mocked, AnEditStartsOverAfterAConflict) {
  serve([](int number, const auto& request, auto& response) {
    if (number == 1) response.status = 409;
    response.body = request.method == "GET" ? to_text(thing(1, number)) : request.body;
  });
  const auto edited = loop.run(client->modify({kThings, "ns", "a b/c"}, [](Json& object) {
    object["edited"] = true;
    return Result<>();
  }));
  EXPECT_EQ(text_at(edited.value(), {"metadata", "resourceVersion"}), "2");
  EXPECT_EQ(server->requests().at(3).target,
            "/apis/example.invalid/v1/namespaces/ns/things/a%20b%2Fc");
}

TEST_F(Mocked, EventsPassOnceAndNeverHoldUpAScalingWrite) {
  serve([&](int, const auto& request, auto& response) {
    if (request.body.contains("Stuck")) server->hang();
    response.body = "{}";
  });
  EventRecorder recorder(*client, false);
  for (const bool message_matters : {false, true}) {
    for (const char* message : {"a", "b", "a"}) {
      recorder.record({.kind = "Pod", .message = message, .message_matters = message_matters});
    }
  }
  loop.run(recorder.flush());
  EXPECT_EQ(server->requests().size(), 3);

  for (int i = 0; i < 100; ++i)
    recorder.record({.object = {.name = std::to_string(i)}, .reason = "Stuck"});
  ASSERT_TRUE(run_until(loop, [&] { return server->requests().size() > 3; }));
  EXPECT_TRUE(loop.run(with_timeout(loop, 20s, client->update({kThings, "", "a"}, thing(1, 1)))));
}

TEST_F(Mocked, AnEventIsRepeatedUnderOneNameOnlyWhileTheServerIsAway) {
  serve([](int number, const auto& request, auto& response) {
    response.status = request.body.contains("Refused") ? 500 : number < 2 ? 502 : 201;
    response.body = response.status == 500 ? R"({"kind":"Status","reason":"InternalError"})" : "";
  });
  EventRecorder recorder(*client, false);
  recorder.record({.reason = "Delayed"});
  loop.run(recorder.flush());
  ASSERT_EQ(server->requests().size(), 3);
  EXPECT_EQ(server->requests().front().body, server->requests().back().body);

  recorder.record({.reason = "Refused"});
  loop.run(recorder.flush());
  EXPECT_EQ(server->requests().size(), 4);
}

TEST_F(Mocked, AnEventInANamespaceThatIsGoingIsNoError) {
  const std::vector<std::tuple<int, std::string, std::string>> refusals = {
      {403, "Forbidden",
       "unable to create new content in namespace a because it is being terminated"},
      {404, "NotFound", R"(namespaces "a" not found)"},
      {409, "AlreadyExists", R"(events "b" already exists)"},
      {403, "Forbidden", "exceeded quota"}};
  serve([&](int number, const auto&, auto& response) {
    const auto& [status, reason, message] = refusals.at(number);
    response.status = status;
    response.body = to_text({{"kind", "Status"}, {"reason", reason}, {"message", message}});
  });
  EventRecorder recorder(*client, true);
  testing::internal::CaptureStdout();
  for (std::size_t i = 0; i < refusals.size(); ++i) {
    recorder.record({});
    loop.run(recorder.flush());
  }
  // Only the first error in five minutes is logged.
  EXPECT_TRUE(testing::internal::GetCapturedStdout().contains("events: exceeded quota"));
}

std::string message(unsigned number, const std::string& content) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(number, content);
  return bytes;
}

std::string protobuf_frame(std::uint64_t id) {
  const std::string object = message(1, message(5, Uid{0, id}.text()) + message(6, "7"));
  const std::string body =
      message(1, "ADDED") + message(2, message(1, std::string("k8s\0", 4) + message(2, object)));
  return std::string(3, '\0') + static_cast<char>(body.size()) + body;
}

TEST(WatchReader, FindsTheSameEventsHoweverTheBytesAreCutAndSurvivesDamage) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::string bytes;
    for (std::uint64_t id = 1; id <= 5; ++id) {
      bytes += seed % 2 == 0 ? protobuf_frame(id) : event("ADDED", thing(id, 7));
    }
    WatchReader reader;
    std::string found;
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::string_view piece = rest.substr(0, 1 + random() % (seed + 1));
      rest.remove_prefix(piece.size());
      ASSERT_TRUE(reader.feed(piece, [&](const WatchEvent& read) {
        found += fmt::format("{}@{} ", read.object.uid.low, read.object.version);
      }));
    }
    ASSERT_EQ(found, "1@7 2@7 3@7 4@7 5@7 ") << "seed " << seed;

    for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    ASSERT_NO_THROW(std::ignore = WatchReader().feed(bytes, [](const WatchEvent&) {}));
  }
  EXPECT_FALSE(WatchReader().feed("\x7F\xFF\xFF\xFF", [](const WatchEvent&) {}));
}

// With objects of more than 127 bytes, whose lengths take two.
std::string protobuf_list(const std::vector<std::uint64_t>& ids, const std::string& next = "") {
  std::string list = message(1, message(2, "20") + message(3, next));
  for (const std::uint64_t id : ids) {
    list += message(2, message(1, message(5, Uid{0, id}.text()) + message(6, "7")) +
                           message(2, std::string(200, 'x')));
  }
  return std::string("k8s\0", 4) + message(1, "kind") + message(2, list);
}

TEST(ListReader, FindsEveryObjectHoweverTheBytesAreCutAndKnowsAListThatIsNotWhole) {
  const std::string bytes = protobuf_list({1, 2, 3});
  for (std::size_t cut = 0; cut < bytes.size(); ++cut) {
    ListReader reader;
    std::string found;
    const auto visit = [&](const RawObject& raw) { found += std::to_string(raw.uid.low); };
    ASSERT_TRUE(reader.feed(bytes.substr(0, cut), visit)) << cut;
    ASSERT_FALSE(reader.finish()) << cut;
    ASSERT_TRUE(reader.feed(bytes.substr(cut) + message(3, ""), visit)) << cut;
    ASSERT_EQ(found, "123") << cut;
    ASSERT_EQ(reader.finish().value().version, "20");
  }
}

TEST_F(Mocked, ALongListIsAskedOfTheCacheAndPagedIfThatFails) {
  serve([this](int number, const httplib::Request&, httplib::Response& response) {
    const std::array lists = {protobuf_list({1}, "more"), protobuf_list({1, 2}).substr(0, 300),
                              protobuf_list({1}, "more"), protobuf_list({2})};
    if (number == 0) {
      response.status = 422;
    } else if (number <= 4) {
      response.body = lists.at(number - 1);
    } else {
      server->stream(response, "");
    }
  });
  wire = Wire::kProtobuf;
  expect_story("+1 stale +2 fresh", 6);
  EXPECT_EQ(parameter(2, "resourceVersion"), "7");  // The first page's newest object.
  EXPECT_EQ(parameter(2, "limit"), "");
  EXPECT_EQ(parameter(4, "continue"), "more");
}

}  // namespace
}  // namespace bellows
