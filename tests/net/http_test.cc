#include <gtest/gtest.h>

#include "net/encoding.h"
#include "net/http_server.h"
#include "net/retry.h"
#include "tests/net/mock_server.h"

namespace bellows {
namespace {

struct Http : testing::Test {
  Result<HttpResponse> send(HttpRequest request) { return loop.run(http.send(std::move(request))); }

  EventLoop loop;
  HttpClient http{loop};
  HttpLane lane{http, {.first_delay = 1ms}};
};

MockServer::Script answering(int status) {
  return [status](int, auto&, auto& response) { response.status = status; };
}

TEST_F(Http, CarriesBodiesAndHeadersBothWays) {
  const MockServer server([](int, const auto& request, auto& response) {
    response.set_header("X-Echo", request.get_header_value("X-Say"));
    response.body = request.body;
  });
  const std::string body(300'000, 'x');
  const auto response = send({.method = "PUT",
                              .url = server.url(),
                              .headers = {{"X-Say", "hello"}, {"Content-Type", "text/plain"}},
                              .body = body});
  ASSERT_TRUE(response) << response.error().message;
  EXPECT_EQ(response->header("x-echo"), "hello");
  EXPECT_EQ(response->body, body);
}

TEST_F(Http, FollowsNoRedirect) {
  const MockServer server([](int, auto&, auto& response) { response.set_redirect("/elsewhere"); });
  EXPECT_EQ(send({.url = server.url()})->status, 302);
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(Http, RefusesLineBreaksOtherSchemesAndLargeAnswers) {
  const MockServer server([](int, auto&, auto& response) { response.body.resize(1000); });
  EXPECT_FALSE(send({.url = server.url(), .headers = {{"A", "b\r\nC: d"}}}));
  EXPECT_FALSE(send({.url = "ftp://127.0.0.1:" + std::to_string(server.port())}));
  EXPECT_TRUE(server.requests().empty());
  EXPECT_FALSE(send({.url = server.url(), .max_body = 999}));
  EXPECT_TRUE(send({.url = server.url(), .max_body = 1000}));
}

TEST_F(Http, HandsOverAStreamAndNoticesItsSilence) {
  const MockServer server([&](int, auto&, auto& response) { server.stream(response, "first"); });
  std::string received;
  const auto response = send({.url = server.url(),
                              .timeout = 1h,
                              .silence_limit = 1s,
                              .on_data = [&](std::string_view bytes) {
                                received += bytes;
                                return true;
                              }});
  EXPECT_EQ(received, "first");
  EXPECT_EQ(response.error().kind, ErrorKind::kUnavailable);
  EXPECT_NE(response.error().code, kNotSent);
}

TEST_F(Http, GoesThroughAProxyThatIsNamed) {
  const MockServer origin(answering(200));
  const MockServer proxy(answering(204));
  EXPECT_EQ(send({.url = origin.url(), .route = {.proxy = proxy.url()}})->status, 204);
  EXPECT_TRUE(origin.requests().empty());
}

TEST_F(Http, NeverQuotesAProxysPassword) {
  const MockServer origin(answering(200));
  for (const char* proxy : {"htp://me:hunter2@127.0.0.1", "http://me:hunter2@127.0.0.1:port"}) {
    const Error error = send({.url = origin.url(), .route = {.proxy = proxy}}).error();
    EXPECT_FALSE(error.message.contains("hunter2")) << error.message;
    EXPECT_TRUE(error.message.contains("proxy")) << error.message;
  }
}

TEST_F(Http, BehindTheFenceOnlyReadsLeave) {
  const MockServer server(answering(200));
  http.allow_writes_until(loop.now());
  EXPECT_EQ(send({.method = "PUT", .url = server.url()}).error().code, kNotSent);
  EXPECT_TRUE(send({.url = server.url()}));
  EXPECT_EQ(server.requests().size(), 1);
  EXPECT_TRUE(send({.method = "PUT", .url = server.url(), .passes_fence = true}));
}

TEST_F(Http, RepeatsAWriteOnlyIfItCannotHaveHappened) {
  const auto attempts = [&](const char* method, int status, Retry retry = Retry::kIfSafe) {
    const MockServer server(answering(status));
    EXPECT_EQ(loop.run(lane.send({.method = method, .url = server.url()}, retry))->status, status);
    return server.requests().size();
  };
  EXPECT_EQ(attempts("GET", 503), 4);
  EXPECT_EQ(attempts("GET", 404), 1);
  EXPECT_EQ(attempts("POST", 503), 1);
  EXPECT_EQ(attempts("POST", 429), 4);
  EXPECT_EQ(attempts("POST", 429, Retry::kNever), 1);
}

TEST_F(Http, ObeysAShortRetryAfterAndHandsOverALongOne) {
  const MockServer server([](int number, auto&, auto& response) {
    response.status = 429;
    response.set_header("Retry-After", number == 0 ? "1" : "600");
  });
  const Instant start = loop.now();
  const auto response = loop.run(lane.send({.url = server.url()}));
  EXPECT_GE(loop.now() - start, 1s);
  EXPECT_EQ(retry_after(*response, start), 600s);
  EXPECT_EQ(server.requests().size(), 2);
}

TEST(RetryAfter, MayBeADate) {
  const HttpResponse response{.headers = {{"retry-after", "Thu, 01 Jan 1970 00:01:40 GMT"}}};
  EXPECT_EQ(retry_after(response, from_unix_seconds(40)), 60s);
  EXPECT_EQ(retry_after({}, from_unix_seconds(40)), std::nullopt);
}

TEST(TokenBucket, AllowsABurstAndThenTheRate) {
  TokenBucket bucket(5, 2);
  const Instant now = from_unix_seconds(1000);
  for (const Duration wait : {0ms, 0ms, 200ms, 400ms}) EXPECT_EQ(bucket.take(now), wait);
  EXPECT_EQ(bucket.take(now + 1h), 0s);
}

TEST(Encoding, KeepsTextAsText) {
  EXPECT_EQ(encode_query({{"a", "x=1&y/é"}, {"empty", ""}}), "a=x%3D1%26y%2F%C3%A9");
  EXPECT_EQ(base64_decode("aGVs\r\nbG8="), "hello");
  EXPECT_FALSE(base64_decode("a*b"));
  EXPECT_TRUE(origin_of("http://127.0.0.1:80/x")->is_loopback());
  EXPECT_FALSE(origin_of("http://127.0.0.1.example.invalid")->is_loopback());
}

TEST_F(Http, TheServerTakesOnlyAFreeAddress) {
  const auto echo = [](const PageRequest& request) { return Page{.body = request.path}; };
  const auto server = HttpServer::listen("127.0.0.1:0", echo).value();
  const std::string address = fmt::format("127.0.0.1:{}", server->port());
  EXPECT_FALSE(HttpServer::listen(address, echo));
  EXPECT_FALSE(HttpServer::listen("8085", echo));
  EXPECT_EQ(send({.url = "http://" + address + "/page"})->body, "/page");
}

}  // namespace
}  // namespace bellows
