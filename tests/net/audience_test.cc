#include "net/audience.h"

#include <gtest/gtest.h>

#include "net/http_client.h"
#include "net/http_server.h"

namespace bellows {
namespace {

TEST(Audience, IsTheEndpointsSchemeHostAndPort) {
  const auto takes = [](const std::string& url) {
    return check_audience(url, {"https://a.invalid/v1", "http://127.0.0.1:81"}).has_value();
  };
  for (const char* url : {"https://A.invalid:443/x?y=@", "http://127.0.0.1:81/@"}) {
    EXPECT_TRUE(takes(url)) << url;
  }
  for (const char* url :
       {"http://a.invalid", "https://a.invalid:444", "https://a.invalid.b.invalid", "//a.invalid",
        "https://a.invalid@b.invalid", "https://b.invalid#@a.invalid", "https:/b@a.invalid",
        "https://b.invalid\\@a.invalid", "http://127.0.0.1:82", "file:///a.invalid", ""}) {
    EXPECT_FALSE(takes(url)) << url;
  }
}

TEST(Audience, OnlyTheNodesOwnAgentIsTrustedWithoutTls) {
  EXPECT_TRUE(may_carry_credential("http://169.254.170.23/v1/credentials", true));
  EXPECT_FALSE(may_carry_credential("http://169.254.170.23/v1/credentials", false));
  EXPECT_FALSE(may_carry_credential("http://169.254.170.23.invalid/", true));
}

TEST(Audience, NoTokenLeavesTheMachineInClear) {
  EventLoop loop;
  HttpClient http(loop);
  // Were it sent, it would get no further than this proxy.
  const auto proxy = HttpServer::listen("127.0.0.1:0", [](const auto&) { return Page(); }).value();
  const auto sent =
      loop.run(http.send({.url = "http://a.invalid/",
                          .headers = {{"authorization", "Bearer secret"}},
                          .route = {.proxy = fmt::format("http://127.0.0.1:{}", proxy->port())}}));
  EXPECT_EQ(sent.error().message, "refusing to send a credential to a.invalid without TLS");
}

}  // namespace
}  // namespace bellows
