#include "cloud/gce/config.h"
#include "playground/emulation/listener.h"
#include "playground/gce/identity.h"
#include "tests/gce/rig.h"

namespace bellows::gce {
namespace {

using gcp::Json;

class Access : public OnGoogle {
 protected:
  void use(const Json& file) {
    options.environment["GOOGLE_APPLICATION_CREDENTIALS"] = folder.write("key.json", file.dump(2));
  }
  void configure(std::string_view text) { options.cloud_config = folder.write("gce.conf", text); }

  std::size_t metadata_tokens() const {
    return std::ranges::count(google.calls("token"), "GET",
                              [](const gcp::Call& call) { return call.request.method; });
  }
};

TEST_F(Access, TheMetadataServerGivesOneTokenTheProjectAndTheZone) {
  const GroupId id = add({.name = "k8s-a", .size = 1});
  ASSERT_TRUE(succeeded(start()));
  EXPECT_EQ(group(id).target, 1);
  EXPECT_EQ(calls("token"), 1);

  google.revoke_tokens();
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{id, 1, 2})));
  EXPECT_EQ(calls("token"), 2);
}

TEST_F(Access, EachKindOfFileSignsInWithoutTheMetadataServer) {
  configure("[global]\nproject-id = playground-project\nlocal-zone = us-central1-a\n");
  const emulation::Listener issuer([](const gcp::Request& request) {
    return request.headers.contains("x-proof") ? emulation::json_reply({{"id", gcp::kSubjectToken}})
                                               : gcp::Reply{.status = 403};
  });
  const Json by_file = gcp::external_account_file(
      google.url(), {{"file", folder.write("jwt", std::string(gcp::kSubjectToken) + "\r\n")}});
  const Json by_url = gcp::external_account_file(
      google.url(), {{"url", issuer.url()},
                     {"headers", {{"X-Proof", "1"}}},
                     {"format", {{"type", "json"}, {"subject_token_field_name", "id"}}}});
  Json impersonating = by_file;
  impersonating["service_account_impersonation_url"] = gcp::impersonation_url(google.url());
  const Json wrapped = {{"type", "impersonated_service_account"},
                        {"service_account_impersonation_url", gcp::impersonation_url(google.url())},
                        {"source_credentials", gcp::service_account_file(google.url())}};

  for (const Json& file : {gcp::service_account_file(google.url()), gcp::user_file(google.url()),
                           by_file, by_url, impersonating, wrapped}) {
    use(file);
    EXPECT_TRUE(succeeded(start())) << file["type"];
  }
  EXPECT_EQ(calls("generateAccessToken"), 2);
  EXPECT_EQ(calls("metadata") + metadata_tokens(), 0);
}

TEST_F(Access, ARotatedTokenFileIsReadAgain) {
  use(gcp::external_account_file(google.url(), {{"file", folder.write("jwt", "an-old-secret")}}));
  const std::string why = refusal();
  EXPECT_TRUE(why.contains("invalid_grant") && !why.contains("an-old-secret")) << why;
  folder.write("jwt", gcp::kSubjectToken);
  UNTIL(driver.listed->has_value());
}

TEST_F(Access, ATokenUrlWinsOverAFile) {
  use({{"type", "unread"}});
  configure(fmt::format(R"([global]
token-url = {}
token-body = "{{\"scope\":[\"https://www.googleapis.com/auth/compute\"]}}")",
                        gcp::impersonation_url(google.url())));
  EXPECT_TRUE(succeeded(start()));
  EXPECT_EQ(calls("generateAccessToken"), 1);
}

TEST_F(Access, ABadFileIsRefusedByItsKeyBeforeAnythingIsSent) {
  const Json account = gcp::service_account_file(google.url());
  const Json external = gcp::external_account_file(google.url(), {{"file", "jwt"}});
  const std::vector<std::tuple<Json, Json, std::string>> cases = {
      {account, {{"type", "gdch"}}, "type \"gdch\""},
      {account, {{"client_email", nullptr}}, "client_email is missing"},
      {account, {{"private_key", "a-secret"}}, "private_key is no key"},
      {account, {{"token_uri", "ftp://127.0.0.1/"}}, "must be an https URL"},
      {account, {{"universe_domain", "example.test"}}, "universe_domain"},
      {external, {{"credential_source", {{"environment_id", "aws1"}}}}, "AWS"},
      {external, {{"credential_source", nullptr}}, "a file or a url"},
      {external, {{"credential_source", {{"format", {{"type", "json"}}}}}}, "field_name"}};
  for (auto [file, patch, expected] : cases) {
    file.merge_patch(patch);
    use(file);
    const std::string why = refusal();
    EXPECT_TRUE(why.contains("key.json") && why.contains(expected) && !why.contains("a-secret"))
        << why;
  }
  EXPECT_TRUE(google.calls().empty());
}

TEST_F(Access, TheCloudConfigIsReadAsPeopleSaveIt) {
  configure(
      "\xEF\xBB\xBF; Written by hand\r\n[Global]\r\n Project-ID = example.com:one # Ours\r\n"
      "local-zone=\"europe-west1-b\"\r\ntoken-url = nil\r\nmultizone\r\nnode-tags = a\r\n"
      "node-tags = b\r\ntoken-body = \"a;\\\r\nb\"\r\n[other]\r\nproject-id = two\r\n");
  const Config config = load_config(options).value();
  EXPECT_EQ(config.project, "example.com:one");
  EXPECT_EQ(config.zone, "europe-west1-b");
  EXPECT_EQ(config.token_url, "");
  EXPECT_EQ(config.token_body, "a;b");
  configure("[global]\rproject-id = one\r");
  EXPECT_EQ(load_config(options).value().project, "one");

  for (const auto& [text, expected] : std::map<std::string, std::string>{
           {"project-id = one", "line 1: expected [global]"},
           {"[global]\nproject-id: one", "line 2: expected key = value"},
           {"[global]\n\ntoken-body = \"a", "line 3: a quote is not closed"},
           {"[global]\nproject-id = a/b", "project-id \"a/b\""}}) {
    configure(text);
    EXPECT_TRUE(refusal().contains("gce.conf: " + expected)) << refusal();
  }
}

TEST_F(Access, AReplicaThatMayNotWriteStillReads) {
  const GroupId id = add({.name = "k8s-a", .size = 2});
  use(gcp::service_account_file(google.url()));
  driver.http.allow_writes_until(Instant());
  ASSERT_TRUE(succeeded(start()));
  EXPECT_EQ(driver.count(id, kRunning), 2);
  EXPECT_FALSE(driver.order(GrowGroup{id, 2, 3}));
  EXPECT_EQ(calls("createInstances"), 0);
}

TEST_F(Access, ARateLimitIsWaitedOutAndIsNoMissingPermission) {
  google.inject({.method = ".list", .status = 403, .reason = "rateLimitExceeded", .times = 1});
  EXPECT_TRUE(failed_with(ErrorKind::kThrottled, start()));
  UNTIL(driver.listed->has_value());

  google.inject({.method = ".list", .status = 403, .reason = "forbidden"});
  EXPECT_TRUE(failed_with(ErrorKind::kForbidden, start()));
}

TEST_F(Access, TheCheckAgainstTheDiscoveryDocumentCanFail) {
  if (!gcp::has_published_api()) GTEST_SKIP() << gcp::kDocumentVariable << " is not set";
  const GroupId id = add({.name = "k8s-a"});
  ASSERT_TRUE(succeeded(start()));
  ASSERT_TRUE(succeeded(driver.order(GrowGroup{id, 0, 1})));
  gcp::Call call = google.calls("createInstances").at(0);
  call.request.method = "PUT";
  call.request.target += "&colour=red";
  call.request.body = R"({"instances": [{"nome": "a"}]})";
  call.reply.body = R"({"id": 1, "status": "FINISHED"})";
  EXPECT_EQ(gcp::departures_of(call),
            (Texts{"the verb is another", "colour is not in the document",
                   "request.instances[].nome is not in the document", "reply.id has the wrong type",
                   "reply.status is not one of its values"}));
}

}  // namespace
}  // namespace bellows::gce
