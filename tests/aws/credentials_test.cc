#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>

#include "cloud/aws/client.h"
#include "net/file.h"
#include "tests/aws/rig.h"

namespace bellows::aws {
namespace {

using emulation::field;
using emulation::Request;

// One loopback server is the instance's metadata, the container's agent, STS and Auto Scaling.
class SigningIn : public testing::Test {
 protected:
  std::string keys_json(const std::string& id) {
    return to_text({{"AccessKeyId", fmt::format("{}{}", id, ++issued)},
                    {"SecretAccessKey", "hunter2"},
                    {"Token", "session"},
                    {"Expiration", "2200-01-01T00:00:00Z"}});
  }

  Reply serve(const Request& request) {
    const std::scoped_lock lock(mutex);
    if (request.target == "/latest/api/token")
      return {gives_token && request.method == "PUT" ? 200 : 403, {}, "imds"};
    if (request.target.starts_with("/latest/")) {
      if (gives_token && field(request.headers, "x-aws-ec2-metadata-token") != "imds") return {401};
      return {.body =
                  request.target.ends_with("/node-role") ? keys_json("instance") : "node-role\n"};
    }
    if (request.target == "/agent") {
      return field(request.headers, "authorization") == "pod"
                 ? Reply{.body = keys_json("container")}
                 : Reply{403};
    }
    Fields form = emulation::parse_fields(request.body);
    const std::string header = field(request.headers, "authorization");
    const std::size_t start = header.find('=') + 1;
    const std::string signer = header.substr(start, header.find('/') - start);
    if (form["Action"].starts_with("Assume")) {
      return {.body = fmt::format("<R><{0}Result><Credentials><AccessKeyId>{1}{2}{3}-{4}</"
                                  "AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
                                  "</Credentials></{0}Result></R>",
                                  form["Action"], signer, form["WebIdentityToken"],
                                  form["ExternalId"], form["RoleArn"])};
    }
    const bool is_late =
        !date.empty() && !field(request.headers, "x-amz-date").starts_with(signed_date);
    Reply reply =
        signer == expired || is_late ? aws_error(403, "ExpiredToken") : Reply{.body = signer};
    if (!date.empty()) reply.headers["date"] = date;
    return reply;
  }

  // The ID of the key that signs a call, or else the error.
  std::string signer(Environment more) {
    more.merge(playground::confined_to(server.url()));
    HttpClient http(loop);
    http.allow_writes_until(Instant());  // As on a standby.
    Client client(http, must(load_config("", more)));
    const auto body =
        loop.run(client.send(Lane::kListing, {.action = "DescribeAutoScalingGroups"}));
    return body ? *body : body.error().message;
  }

  std::mutex mutex;
  int issued = 0;
  bool gives_token = true;
  std::string expired = "none";
  std::string date;
  std::string signed_date;
  playground::TempFolder folder;
  EventLoop loop;
  emulation::Listener server{std::bind_front(&SigningIn::serve, this)};
};

TEST_F(SigningIn, TheFirstSourceThatIsSetWins) {
  Environment all{{"AWS_EC2_METADATA_DISABLED", "false"}};
  EXPECT_EQ(signer(all), "instance1");
  all["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = server.url() + "/agent";
  all["AWS_CONTAINER_AUTHORIZATION_TOKEN"] = "wrong";
  EXPECT_EQ(signer(all), "getting AWS credentials: the container endpoint: HTTP 403");
  all["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = folder.write("pod", "pod\n");
  EXPECT_EQ(signer(all), "container2");
  all["AWS_SHARED_CREDENTIALS_FILE"] =
      folder.write("keys", "[default]\r\naws_access_key_id = file \r\naws_secret_access_key=s\r\n");
  EXPECT_EQ(signer(all), "file");
  all["AWS_WEB_IDENTITY_TOKEN_FILE"] = folder.write("jwt", "jwt\n");
  all["AWS_ROLE_ARN"] = "role";
  EXPECT_EQ(signer(all), "jwt-role");
  all["AWS_ACCESS_KEY"] = "variable\n";
  all["AWS_SECRET_KEY"] = "s";
  EXPECT_EQ(signer(all), "variable");
}

TEST_F(SigningIn, AProfileAssumesItsRolesInOrder) {
  const std::string output = folder.write("with space", keys_json("process"));
  Environment environment{
      {"AWS_EC2_METADATA_DISABLED", "false"},
      {"AWS_CONFIG_FILE",
       folder.write(
           "config",
           fmt::format("[profile outer]\nrole_arn = b\nexternal_id = X\nsource_profile = inner\n"
                       "[profile inner]\nrole_arn = a\ncredential_source = Ec2InstanceMetadata\n"
                       "[profile self]\nrole_arn = c\nsource_profile = self\naws_access_key_id = "
                       "own\naws_secret_access_key = s\n"
                       "[profile web]\nrole_arn = d\nweb_identity_token_file = {}\n"
                       "[profile program]\ncredential_process = cat \"{}\"\n"
                       "[profile broken]\ncredential_process = echo hunter2\n",
                       folder.write("jwt", "jwt").string(), output))}};
  for (const auto& [profile, expected] :
       Fields{{"outer", "instance2-aX-b"},
              {"self", "own-c"},
              {"web", "jwt-d"},
              {"program", "process1"},
              {"broken", "getting AWS credentials: credential_process: the answer is not JSON"}}) {
    environment["AWS_PROFILE"] = profile;
    EXPECT_EQ(signer(environment), expected);
  }
}

TEST_F(SigningIn, MetadataWithoutATokenIsUsedUnlessThatIsForbidden) {
  gives_token = false;
  EXPECT_EQ(signer({{"AWS_EC2_METADATA_DISABLED", "false"}}), "instance1");
  EXPECT_TRUE(mentions(
      signer({{"AWS_EC2_METADATA_DISABLED", "false"}, {"AWS_EC2_METADATA_V1_DISABLED", "true"}}),
      "instance metadata: HTTP 403"));
}

TEST_F(SigningIn, RefusedKeysAreRenewedAtOnce) {
  expired = "instance1";
  EXPECT_EQ(signer({{"AWS_EC2_METADATA_DISABLED", "false"}}), "instance2");
}

TEST_F(SigningIn, AWrongClockIsSetByTheRefusal) {
  const absl::Time later = absl::Now() + absl::Hours(72);
  date = absl::FormatTime("%a, %d %b %Y 12:00:00 GMT", later, absl::UTCTimeZone());
  signed_date = absl::FormatTime("%Y%m%dT12", later, absl::UTCTimeZone());
  EXPECT_EQ(signer({{"AWS_ACCESS_KEY_ID", "id"}, {"AWS_SECRET_ACCESS_KEY", "s"}}), "id");
}

TEST_F(OnMoto, AWebIdentityIsExchangedAtMotosSts) {
  aws->add({.name = "pool"});
  const playground::TempFolder folder;
  options.environment.erase("AWS_ACCESS_KEY_ID");
  options.environment["AWS_WEB_IDENTITY_TOKEN_FILE"] = folder.write("token", "a.b.c");
  options.environment["AWS_ROLE_ARN"] = "arn:aws:iam::123456789012:role/bellows";
  start();
  EXPECT_EQ(group("pool").node_template.capacity.cpu, 4000);
  EXPECT_EQ(aws->calls("AssumeRoleWithWebIdentity").size(), 1);
}

// With this switch on, moto checks each signature with botocore, and each action against IAM.
TEST_F(OnMoto, TheDocumentedActionsAreEnoughAndAWrongSecretIsNot) {
  aws->add({.name = "pool", .size = 1});
  const std::string page = must(read_file(BELLOWS_SOURCE_DIR "/docs/aws.md"));
  const std::size_t start_of_policy = page.find("```json") + 7;
  Json policy = must(parse_json(
      page.substr(start_of_policy, page.find("```", start_of_policy) - start_of_policy)));
  for (Json& statement : policy["Statement"]) statement.erase("Condition");  // moto knows no tags.
  Moto& moto = aws->moto;
  moto.call("iam", "CreateUser", {{"UserName", "bellows"}});
  moto.call("iam", "PutUserPolicy",
            {{"UserName", "bellows"}, {"PolicyName", "p"}, {"PolicyDocument", to_text(policy)}});
  const auto reply =
      must(parse_xml(moto.call("iam", "CreateAccessKey", {{"UserName", "bellows"}})));
  const Xml key = element_at(reply.document_element(), "CreateAccessKeyResult/AccessKey");
  options.environment = playground::confined_to(moto.url());
  options.environment["AWS_ACCESS_KEY_ID"] = text_in(key, "AccessKeyId");
  options.environment["AWS_SECRET_ACCESS_KEY"] = "wrong";

  const auto check_after = [&](const char* calls) {
    moto.post("iam", "/moto-api/reset-auth", calls, "text/plain");
  };
  check_after("0");
  const absl::Cleanup switch_off = [&] { check_after("inf"); };
  launch();
  EXPECT_TRUE(failed_with(ErrorKind::kForbidden, *driver.listed));

  options.environment["AWS_SECRET_ACCESS_KEY"] = text_in(key, "SecretAccessKey");
  start();
  EXPECT_EQ(problems("pool"), "");
  EXPECT_TRUE(succeeded(
      driver.order(RemoveInstances{pool, driver.instances(pool, InstanceState::kRunning)})));
  EXPECT_TRUE(succeeded(driver.order(GrowGroup{pool, 0, 1})));
}

}  // namespace
}  // namespace bellows::aws
