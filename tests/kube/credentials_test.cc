#include <gtest/gtest.h>

#include "kube/exec_plugin.h"
#include "kube/json.h"
#include "net/encoding.h"
#include "playground/host/scratch.h"
#include "tests/net/run_until.h"

namespace bellows {
namespace {

constexpr std::string_view kPem = "-----BEGIN CERTIFICATE-----\n";

struct Kubeconfig : testing::Test {
  static std::string text(std::string_view user, std::string_view cluster = "") {
    return fmt::format(R"(current-context: b
contexts:
- {{name: a, context: {{cluster: other, user: other}}}}
- {{name: b, context: {{cluster: c, user: u}}}}
clusters:
- name: c
  cluster:
    {}
users:
- name: u
  user: {{{}}}
)",
                       cluster.empty() ? "server: https://127.0.0.1:6443/" : cluster, user);
  }
  ClusterSource source(std::string_view content) {
    return {.kubeconfig = folder.write("config", content)};
  }
  std::string authorization(std::string_view content) {
    auto access = read_access(source(content));
    return access ? access->headers["Authorization"] : access.error().message;
  }
  std::string signature(Credentials& credentials) {
    auto request = loop.run(credentials.sign({}));
    return request ? request->headers["Authorization"] : request.error().message;
  }

  // A user whose plug-in prints this status, in which $n counts its runs.
  std::string plugin_user(std::string_view status) {
    folder.write("plugin.sh", fmt::format(R"(echo >>"$RUNS"; n=$(wc -l <"$RUNS")
cat <<END
{{"apiVersion": "client.authentication.k8s.io/v1", "status": {}}}
END)",
                                          status));
    return fmt::format(
        "exec: {{apiVersion: client.authentication.k8s.io/v1, command: sh, args: [{0}/plugin.sh], "
        "env: [{{name: RUNS, value: {0}/runs}}]}}",
        folder.path().string());
  }

  playground::TempFolder folder;
  EventLoop loop;
};

TEST_F(Kubeconfig, ReadsEachWayOfSigningIn) {
  folder.write("token", "from-file\r\n");
  EXPECT_EQ(authorization(text("token: abc")), "Bearer abc");
  EXPECT_EQ(authorization(text("token: abc, tokenFile: token")), "Bearer from-file");
  EXPECT_EQ(authorization(text("username: me, password: secret")), "Basic bWU6c2VjcmV0");
}

TEST_F(Kubeconfig, ReadsTheRouteWithPathsFromItsOwnFolder) {
  folder.write("ca.pem", kPem);
  const std::string data = base64_encode(kPem);
  const auto access = read_access(
      source(text(fmt::format("client-certificate-data: {0}, client-key-data: {0}", data),
                  "{server: '127.0.0.1:1', certificate-authority: ca.pem, tls-server-name: api, "
                  "proxy-url: 'socks5://127.0.0.1:2'}")));
  ASSERT_TRUE(access) << access.error().message;
  EXPECT_EQ(access->server, "https://127.0.0.1:1");
  const std::string pem(kPem);
  EXPECT_EQ(access->route, (HttpRoute{pem, pem, pem, "api", false, "socks5://127.0.0.1:2"}));
}

TEST_F(Kubeconfig, ReadsTheSameAsWindowsSavesIt) {
  std::string crlf;
  for (const char c : text("token: abc")) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  std::string utf16 = "\xFF\xFE";
  for (const char c : crlf) utf16 += {c, '\0'};
  EXPECT_EQ(authorization("\xEF\xBB\xBF" + crlf), "Bearer abc");
  EXPECT_EQ(authorization(utf16), "Bearer abc");
}

TEST_F(Kubeconfig, KeepsSecretsOffAPlainNetwork) {
  EXPECT_EQ(authorization(text("token: abc", "server: http://example.invalid")), "");
}

TEST_F(Kubeconfig, NamesWhatIsWrongWithoutQuotingASecret) {
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {"a: b\nc: [hunter2", "line "},
           {"hunter2", "current-context is not set"},
           {"current-context: x", "no context named \"x\""},
           {text("client-key-data: hunter2*"), "client-key-data: not base64"},
           {text("client-certificate: lost.pem"), "lost.pem: No such file"},
           {text("auth-provider: {name: azure}"), "use an exec plug-in"},
           {text("", "{server: a, insecure-skip-tls-verify: maybe}"), "true or false"},
           {text("", "{}"), "server must be a URL"}}) {
    const std::string message = authorization(content);
    EXPECT_TRUE(message.contains(cause) && message.contains("/config")) << message;
    EXPECT_FALSE(message.contains("hunter2")) << message;
  }
}

TEST_F(Kubeconfig, APodUsesItsServiceAccount) {
  folder.write("ca.crt", kPem);
  folder.write("token", "mounted");
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "443", 1);
  auto access = read_access({.service_account_folder = folder.path()}).value();
  unsetenv("KUBERNETES_SERVICE_HOST");
  unsetenv("KUBERNETES_SERVICE_PORT");
  EXPECT_EQ(access.server, "https://[::1]:443");
  EXPECT_EQ(access.route.ca_pem, kPem);
  EXPECT_EQ(access.headers["Authorization"], "Bearer mounted");
}

TEST_F(Kubeconfig, APodSignsInAsItselfAtAnotherAddress) {
  folder.write("ca.crt", kPem);
  folder.write("token", "mounted");
  const auto at = [&](const char* url) {
    auto access = read_access({.server = url, .service_account_folder = folder.path()});
    return access ? access->server + " " + access->headers["Authorization"] : "refused";
  };
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  EXPECT_EQ(at("https://127.0.0.1:1"), "https://127.0.0.1:1 Bearer mounted");
  EXPECT_EQ(at("https://127.0.0.1:1?inClusterConfig=false"), "https://127.0.0.1:1 ");
  EXPECT_EQ(at("http://127.0.0.1:1"), "http://127.0.0.1:1 ");
  EXPECT_EQ(at("https://127.0.0.1:1?auth=/file"), "refused");
  unsetenv("KUBERNETES_SERVICE_HOST");
  EXPECT_EQ(at("https://127.0.0.1:1"), "https://127.0.0.1:1 ");
  EXPECT_EQ(at("https://me:hunter2@127.0.0.1:1"), "refused");
}

TEST_F(Kubeconfig, AHalfWrittenOneLeavesTheLastGoodInUse) {
  const auto credentials = Credentials::load(loop, source(text("token: old"))).value();
  source("users: [");
  credentials->invalidate();
  EXPECT_EQ(signature(*credentials), "Bearer old");
  source(text("token: new"));
  credentials->invalidate();
  EXPECT_EQ(signature(*credentials), "Bearer new");
}

TEST_F(Kubeconfig, APlugInRunsAgainWhenItsTokenIsRefused) {
  const auto credentials =
      Credentials::load(loop, source(text(plugin_user(R"({"token": "t$n"})")))).value();
  EXPECT_EQ(signature(*credentials), "Bearer t1");
  loop.run(loop.sleep(1100ms));
  EXPECT_EQ(signature(*credentials), "Bearer t1");
  credentials->invalidate();
  EXPECT_EQ(signature(*credentials), "Bearer t2");
}

TEST_F(Kubeconfig, APlugInRunsAgainWhenItsTokenExpires) {
  const auto user =
      plugin_user(R"({"token": "t$n", "expirationTimestamp": "2020-01-01T00:00:00Z"})");
  const auto credentials = Credentials::load(loop, source(text(user))).value();
  EXPECT_TRUE(run_until(loop, [&] { return signature(*credentials) == "Bearer t2"; }));
}

TEST(ExecPlugin, ThatMisbehavesFailsWithTheCause) {
  const auto failure = [](const std::string& script, Duration limit = 60s) {
    return run_plugin({"sh", {"-c", script}, {}, "v1"}, limit).error().message;
  };
  EXPECT_EQ(failure("exit 3"), "it ended with status 3");
  EXPECT_EQ(failure("exec sleep 600", 50ms), "it did not end in time");
  EXPECT_EQ(failure("echo secret"), "its output: not valid JSON, at line 1");
  EXPECT_TRUE(failure("exec yes").contains("printed more than"));
  EXPECT_TRUE(run_plugin({.command = "./absent", .install_hint = "Get it"})
                  .error()
                  .message.ends_with("Get it"));
}

TEST(Json, ReadsAndWritesThroughAnyType) {
  Json json = parse_json(R"({"a": {"b": 1}, "list": 3, "big": 18446744073709551615})").value();
  EXPECT_EQ(integer_at(json, {"a", "b"}), 1);
  EXPECT_EQ(integer_at(json, {"big"}), std::nullopt);
  EXPECT_EQ(text_at(json, {"a", "b", "c"}), "");
  EXPECT_TRUE(items_at(json, {"list"}).empty());
  place_at(json, {"list", "x"}) = "\xFF";
  EXPECT_TRUE(erase_at(json, {"a", "b"}));
  EXPECT_FALSE(erase_at(json, {"big", "b"}));
  EXPECT_EQ(to_text(json), R"({"a":{},"big":18446744073709551615,"list":{"x":"�"}})");
}

TEST(Json, RefusesWhatWouldExhaustTheStackOrTheMemory) {
  EXPECT_FALSE(parse_json(std::string(100'000, '[') + std::string(100'000, ']')));
  EXPECT_TRUE(parse_json('"' + std::string(1000, '[') + '"'));
  EXPECT_FALSE(parse_yaml(std::string(100'000, '[')));
  EXPECT_FALSE(parse_yaml("&a [*a]"));
  std::string aliases = "- &a0 " + std::string(1000, 'x') + "\n";
  for (int i = 1; i < 40; ++i) aliases += fmt::format("- &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_FALSE(parse_yaml(aliases));
}

}  // namespace
}  // namespace bellows
