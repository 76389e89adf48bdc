#include <atomic>

#include "base/text.h"
#include "cloud/azure/certificate.h"
#include "cloud/azure/operation.h"
#include "net/file.h"
#include "playground/emulation/listener.h"
#include "tests/azure/rig.h"

namespace bellows::azure {
namespace {

using arm::Api;

// Keys are made, and signatures checked, by the openssl program.
bool openssl(const std::string& arguments) {
  // NOLINTNEXTLINE(bugprone-command-processor)
  return std::system(fmt::format("openssl {} >/dev/null 2>&1", arguments).c_str()) == 0;
}

class Login : public testing::Test {
 protected:
  Login() { rig.add({.name = "pool", .capacity = 1}); }

  void use_principal(const Environment& proof) {
    rig.environment.erase("ARM_USE_MANAGED_IDENTITY_EXTENSION");
    rig.environment["ARM_TENANT_ID"] = rig.azure.options().tenant;
    rig.environment["ARM_CLIENT_ID"] = rig.azure.options().client_id;
    for (const auto& [name, value] : proof) rig.environment[name] = value;
  }
  arm::Request token_request() const { return rig.azure.calls(Api::kToken).back().request; }

  Rig rig;
};

TEST_F(Login, ASecretGetsOneTokenEvenWhereWritesAreFenced) {
  use_principal({{"ARM_CLIENT_SECRET", rig.azure.options().client_secret}});
  rig.http.allow_writes_until(Instant());
  ASSERT_TRUE(rig.start());
  EXPECT_EQ(rig.azure.calls(Api::kToken).size(), 1);
  EXPECT_TRUE(mentions(token_request().body,
                       "scope=" + url_escape("https://management.azure.com//.default")));
}

TEST_F(Login, AWrongSecretIsReportedWithoutQuotingIt) {
  use_principal({{"ARM_CLIENT_SECRET", "hunter2"}});
  rig.launch();
  ASSERT_TRUE(rig.until([&] { return rig.listed.has_value(); }));
  EXPECT_TRUE(failed_with(ErrorKind::kUnavailable, *rig.listed));
  EXPECT_TRUE(refused_for(*rig.listed, "AADSTS7000215"));
  EXPECT_FALSE(refused_for(*rig.listed, "hunter2"));
}

TEST_F(Login, AWorkloadIdentityReadsItsFileEachTime) {
  const TestFile file("token", "expired");
  use_principal({{"AZURE_FEDERATED_TOKEN_FILE", file.path}});
  rig.launch();
  ASSERT_TRUE(rig.until([&] { return rig.listed.has_value(); }));
  EXPECT_FALSE(*rig.listed);
  file.write(rig.azure.options().federated_token + "\n");
  EXPECT_TRUE(rig.until([&] { return rig.listed->has_value(); }));
}

TEST_F(Login, TheInstanceMetadataGivesATokenAndTheSubscription) {
  rig.environment.erase("IDENTITY_ENDPOINT");
  rig.environment.erase("ARM_SUBSCRIPTION_ID");
  rig.environment["ARM_USER_ASSIGNED_IDENTITY_ID"] = "/subscriptions/s/identity";
  ASSERT_EQ(load_config("", rig.environment).value().endpoints.instance_metadata, rig.azure.url());
  ASSERT_TRUE(rig.start());
  EXPECT_TRUE(token_request().target.starts_with("/metadata/identity/oauth2/token"));
  EXPECT_TRUE(mentions(token_request().target, "msi_res_id=%2Fsubscriptions"));
}

TEST_F(Login, ARevokedTokenIsReplacedAtOnce) {
  ASSERT_TRUE(rig.start());
  rig.azure.revoke_tokens();
  EXPECT_TRUE(succeeded(rig.order(GrowGroup{GroupId("pool"), 1, 2})));
}

TEST(Token, IsRenewedBeforeItExpires) {
  Rig rig({.token_lifetime = 2s});
  rig.refresh = 100ms;
  ASSERT_TRUE(rig.start());
  EXPECT_TRUE(rig.until([&] { return rig.azure.calls(Api::kToken).size() >= 2; }));
}

TEST_F(Login, ACertificateSignsInEachOfItsForms) {
  const TestFile key("key.pem", ""), certificate("cert.pem", ""), public_key("public.pem", "");
  const TestFile modern("modern.pfx", ""), legacy("legacy.pfx", ""), digest("digest", "");
  if (!openssl("version")) GTEST_SKIP() << "needs the openssl program";
  ASSERT_TRUE(
      openssl(fmt::format("req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout {} -out {}",
                          key.path, certificate.path)));
  ASSERT_TRUE(openssl(
      fmt::format("x509 -in {} -pubkey -noout -out {}", certificate.path, public_key.path)));
  const std::string archive =
      fmt::format("pkcs12 -export -inkey {} -in {} -passout pass:word", key.path, certificate.path);
  ASSERT_TRUE(openssl(fmt::format("{} -out {}", archive, modern.path)));
  ASSERT_TRUE(openssl(fmt::format("{} -legacy -out {}", archive, legacy.path)));
  const TestFile pem("both.pem", read_file(certificate.path).value() + read_file(key.path).value());

  const auto verifies = [&](const std::string& jwt, std::string_view options) {
    const TestFile message("message", jwt.substr(0, jwt.rfind('.')));
    const TestFile signature("signature", base64_decode(jwt.substr(jwt.rfind('.') + 1)).value());
    return openssl(fmt::format("dgst -sha256 {} -verify {} -signature {} {}", options,
                               public_key.path, signature.path, message.path));
  };
  for (const TestFile* file : {&pem, &modern, &legacy}) {
    use_principal({{"ARM_CLIENT_CERT_PATH", file->path}, {"ARM_CLIENT_CERT_PASSWORD", "word"}});
    ASSERT_TRUE(rig.start()) << file->path;
    const std::string form = token_request().body;
    const std::string jwt = form.substr(form.rfind('=') + 1);
    EXPECT_TRUE(verifies(jwt, "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:32"));
    EXPECT_FALSE(verifies(jwt, ""));

    const Json header = parse_json(base64_decode(split(jwt, '.')[0]).value()).value();
    const TestFile der("der", base64_decode(text_at(header.at("x5c").at(0), {})).value());
    ASSERT_TRUE(openssl(fmt::format("dgst -sha256 -binary -out {} {}", digest.path, der.path)));
    EXPECT_EQ(text_at(header, {"alg"}), "PS256");
    EXPECT_EQ(text_at(header, {"x5t#S256"}), base64url_encode(read_bytes(digest.path).value()));
  }
  EXPECT_TRUE(verifies(
      sign_assertion({.certificate_path = pem.path}, "https://a.example/adfs/oauth2/token", {})
          .value(),
      ""));
  EXPECT_TRUE(refused_for(
      sign_assertion({.certificate_path = modern.path, .certificate_password = "no"}, "", {}),
      "password"));
  EXPECT_TRUE(
      refused_for(sign_assertion({.certificate_path = key.path}, "", {}), "no certificate"));
}

TEST(Token, GoesToNoOtherHostWhateverALinkSays) {
  std::atomic<int> strays = 0;
  const emulation::Listener elsewhere([&](const arm::Request&) {
    ++strays;
    return arm::Reply{.body = R"({"value": [], "status": "Succeeded"})"};
  });
  const emulation::Listener leading([&](const arm::Request& request) {
    if (request.target.contains("redirect"))
      return arm::Reply{307, {{"location", elsewhere.url()}}};
    if (request.target.contains("garbled")) return arm::Reply{.body = "<html>"};
    return arm::Reply{
        .body = to_text({{"value", Json::array()}, {"nextLink", elsewhere.url() + "/next"}})};
  });
  Rig rig;
  rig.environment["HOSTED_RESOURCE_PROXY_URL"] = leading.url();
  const Config config = load_config("", rig.environment).value();
  ArmClient client(rig.http, config);
  const auto list = [&](std::string url) {
    return rig.loop.run(client.list(CallKind::kRead, std::move(url), [](const Json&) {}));
  };

  EXPECT_TRUE(refused_for(list(client.compute_url("paged")), "refusing a link"));
  EXPECT_TRUE(
      refused_for(list(leading.url() + "@" + elsewhere.url().substr(7)), "refusing a link"));
  EXPECT_TRUE(refused_for(list(client.compute_url("redirect")), "307"));
  EXPECT_TRUE(refused_for(list(client.compute_url("garbled")), "not a list"));
  for (const char* header : {"azure-asyncoperation", "location"}) {
    EXPECT_TRUE(refused_for(rig.loop.run(follow(client, {{202, {{header, elsewhere.url()}}}})),
                            "refusing a link"));
  }
  EXPECT_EQ(strays, 0);
}

}  // namespace
}  // namespace bellows::azure
