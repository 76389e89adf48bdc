#include "cloud/aws/config.h"

#include <random>

#include <absl/strings/str_replace.h>

#include "cloud/aws/discovery.h"
#include "cloud/aws/errors.h"
#include "cloud/aws/signature.h"
#include "cloud/aws/sizes.h"
#include "tests/aws/rig.h"

// Nothing here makes a request.
namespace bellows::aws {
namespace {

const Environment kBasic{{"AWS_REGION", "eu-west-1"},
                         {"AWS_EC2_METADATA_DISABLED", "true"},
                         {"AWS_ACCESS_KEY_ID", "id"},
                         {"AWS_SECRET_ACCESS_KEY", "secret"}};

Result<Config> load(Environment environment, const std::string& path = "") {
  environment.insert(kBasic.begin(), kBasic.end());
  return load_config(path, environment);
}

TEST(Signature, EqualsBotocores) {
  NEEDS_MOTO();
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  const auto pick = [&](std::initializer_list<const char*> from) {
    return std::string(std::data(from)[random() % from.size()]);
  };
  const auto text = [&] {
    std::string made;
    for (auto n = random() % 20 + 1; n > 0; --n)
      made += pick({"a", "Z", "7", " ", "/", "+", "=", "&", "%", "~", "é", "$", ":"});
    return made;
  };
  Json cases;
  std::vector<std::string> ours;
  for (int i = 0; i < 300; ++i) {
    const Endpoint endpoint{
        pick({"https://ec2.example", "http://127.0.0.1:4566", "https://[::1]:8443/a%20b"}),
        pick({"us-east-1", "cn-north-1"}), pick({"ec2", "autoscaling", "eks"})};
    const Keys keys{"AKID", text(), pick({"", "to/ken+=="})};
    const Instant now =
        from_unix_seconds(1'700'000'000 + static_cast<std::int64_t>(random() % 400'000'000));
    HttpRequest request{.url = endpoint.url + "/clusters/" + url_escape(text())};
    if (i % 2 == 0) {
      request = {"POST",
                 endpoint.url + "/",
                 {{"content-type", "application/x-www-form-urlencoded; charset=utf-8"}},
                 encode_query({{text(), text()}})};
    }
    cases.push_back({{"id", keys.id},
                     {"secret", keys.secret},
                     {"token", keys.session_token},
                     {"service", endpoint.signing_name},
                     {"region", endpoint.signing_region},
                     {"method", request.method},
                     {"url", request.url},
                     {"headers", request.headers},
                     {"body", request.body},
                     {"time", absl::StrReplaceAll(format_time(now), {{"-", ""}, {":", ""}})}});
    sign(request, endpoint, keys, now);
    ours.push_back(request.headers.at("authorization"));
  }
  const Json theirs = ask_botocore("authorization", cases);
  for (std::size_t i = 0; i < ours.size(); ++i) ASSERT_EQ(theirs.at(i), ours[i]) << cases[i];
}

TEST(Endpoints, EqualBotocoresInEveryPartition) {
  NEEDS_MOTO();
  Json cases;
  std::vector<std::string> ours;
  for (const char* region :
       {"eu-west-1", "us-gov-west-1", "cn-north-1", "eusc-de-east-1", "us-iso-east-1",
        "us-isob-east-1", "eu-isoe-west-1", "us-isof-south-1"}) {
    for (const auto& [fips, dual] :
         {std::pair(false, false), {true, false}, {false, true}, {true, true}}) {
      const Config config = must(load({{"AWS_REGION", region},
                                       {"AWS_USE_FIPS_ENDPOINT", fmt::to_string(fips)},
                                       {"AWS_USE_DUALSTACK_ENDPOINT", fmt::to_string(dual)}}));
      for (const auto& [service, endpoint] : config.endpoints) {
        cases.push_back(
            {{"service", name_of(service)}, {"region", region}, {"fips", fips}, {"dual", dual}});
        ours.push_back(endpoint.url);
      }
    }
  }
  const Json theirs = ask_botocore("endpoint", cases);
  for (std::size_t i = 0; i < ours.size(); ++i) EXPECT_EQ(theirs.at(i), ours[i]) << cases[i];
}

TEST(Sizes, FromANameAreNeverMoreThanAwsRecorded) {
  NEEDS_MOTO();
  int known = 0;
  const Json recorded = ask_botocore("sizes", Json::array({Json::object()})).at(0);
  for (const Json& real : recorded) {
    const auto type = size_from_name(real[0]);
    if (!type) continue;
    ++known;
    EXPECT_EQ(type->vcpus, real[1]) << real;
    EXPECT_LE(type->memory_mib, real[2]) << real;
    EXPECT_EQ(type->is_arm, real[3]) << real;
  }
  EXPECT_GT(known, 500);
}

TEST(Endpoints, TheMostSpecificOverrideWins) {
  const playground::TempFolder folder;
  const std::string overrides = folder.write(
      "cloud.conf",
      "\xEF\xBB\xBF[Global]\r\nZone = x\r\n"
      "[ServiceOverride \"1\"] ; ours\r\n  Service = EC2\r\n  region = eu-west-1\r\n"
      "  URL = \"https://ec2.example/\"\r\n  SigningRegion = signing\r\n"
      "[serviceoverride \"2\"]\nService=eks\nRegion=other\nURL=https://x\nSigningRegion=x\n");
  const std::string profile =
      folder.write("config",
                   "[default]\nservices = mine\nendpoint_url = https://all.example\n[services "
                   "mine]\nsts =\n  endpoint_url = https://sts.example\n");
  const Config config = must(load({{"AWS_CONFIG_FILE", profile},
                                   {"AWS_ENDPOINT_URL_AUTO_SCALING", "https://asg.example"},
                                   {"AWS_ENDPOINT_URL_EC2", "https://lost.example"}},
                                  overrides));
  EXPECT_EQ(config.endpoints.at(Service::kEc2).url, "https://ec2.example");
  EXPECT_EQ(config.endpoints.at(Service::kEc2).signing_region, "signing");
  EXPECT_EQ(config.endpoints.at(Service::kAutoScaling).url, "https://asg.example");
  EXPECT_EQ(config.endpoints.at(Service::kSts).url, "https://sts.example");
  EXPECT_EQ(config.endpoints.at(Service::kEks).url, "https://all.example");
}

TEST(Config, BadSettingsAreRefusedByName) {
  const playground::TempFolder folder;
  const auto profile = [&](const std::string& text) {
    return load({{"AWS_ACCESS_KEY_ID", ""},
                 {"AWS_CONFIG_FILE", folder.write("config", "[default]\n" + text)}});
  };
  const auto keyless = [](const char* name, const char* value) {
    return load({{"AWS_ACCESS_KEY_ID", ""}, {name, value}});
  };
  const std::string section = "Service=ec2\nRegion=r\nURL=https://x\n";
  for (const auto& [config, expected] : std::vector<std::pair<Result<Config>, std::string>>{
           {load({{"AWS_REGION", " "}}), "give AWS_REGION"},
           {load({{"AWS_REGION", "x.example/"}}), "is not a name such as"},
           {load({{"AWS_MAX_ATTEMPTS", "many"}}), "AWS_MAX_ATTEMPTS"},
           {load({{"AWS_ENDPOINT_URL_EKS", "ftp://x"}}), "AWS_ENDPOINT_URL_EKS"},
           {load({{"AWS_CA_BUNDLE", "/no/such"}}), "AWS_CA_BUNDLE"},
           {load({{"AWS_PROFILE", "absent"}}), "AWS_PROFILE"},
           {load({}, folder.write("a", "[ServiceOverride \"7\"]\n" + section)),
            "[serviceoverride 7]: SigningRegion is missing"},
           {load({},
                 folder.write(
                     "a", fmt::format("[ServiceOverride \"1\"]\n{0}[ServiceOverride \"2\"]\n{0}",
                                      section + "SigningRegion=r\n"))),
            "overridden twice"},
           {keyless("AWS_WEB_IDENTITY_TOKEN_FILE", "/token"), "needs AWS_ROLE_ARN"},
           {keyless("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://agent.example/"), "plain http"},
           {keyless("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "@agent.example/"),
            "must start with /"},
           {keyless("X", ""), "no AWS credentials are given"},
           {profile("hunter2\n"), "line 2: expected"},
           {profile("aws_secret_access_key = hunter2\n"), "profile default: it needs both"},
           {profile("sso_session = s\n"), "credential_process"},
           {profile(
                "role_arn=a\nsource_profile=b\n[profile b]\nrole_arn=b\nsource_profile=default\n"),
            "leads back"}}) {
    ASSERT_FALSE(config) << expected;
    EXPECT_TRUE(mentions(config.error().message, expected));
    EXPECT_FALSE(config.error().message.contains("hunter2"));
  }
}

TEST(Config, BareCarriageReturnsEndLinesAndAPastedSpaceIsNamed) {
  const playground::TempFolder folder;
  const Config config = must(load(
      {{"AWS_REGION", ""}, {"AWS_CONFIG_FILE", folder.write("c", "[default]\rregion = a-1\r")}}));
  EXPECT_EQ(config.region, "a-1");
  const std::string why = load({{"AWS_SECRET_ACCESS_KEY", "\u00a0hunter2"}}).error().message;
  EXPECT_TRUE(why.contains("no-break") && !why.contains("hunter2")) << why;
}

TEST(Discovery, AGroupNeedsEveryTagOfAnyOneSpec) {
  const Discovery discovery = must(
      Discovery::parse({"1:3:a:b"}, {"asg:tag=on,team=red", "asg:tag=team=blue,eks:x=a=b,bare="}));
  const auto select = [&](const char* name, const Tags& tags) {
    Group group{.id = GroupId(name), .tags = tags};
    discovery.select(group);
    return group;
  };
  EXPECT_EQ(select("g", {{"on", ""}, {"team", "red"}}).selection, Selection::kSelected);
  EXPECT_EQ(select("g", {{"team", "blue"}, {"eks:x", "a=b"}, {"bare", "1"}}).selection,
            Selection::kSelected);
  EXPECT_EQ(select("g", {{"on", ""}, {"team", "blue"}}).selection, Selection::kUnselected);
  EXPECT_EQ(select("a:b", {}).fixed_bounds, (Bounds{1, 3}));
  const Group near = select("g", {{"On", ""}, {"team", "red "}});
  EXPECT_EQ(near.selection, Selection::kUnselected);
  EXPECT_TRUE(mentions(near.problems.at(0), "only in letter case or spaces"));

  for (const std::string spec :
       {"label:a=b", "asg:name=a", "asg:tag=", "asg:tag=a,,b", "asg:tag=a=1,a=2"}) {
    EXPECT_TRUE(mentions(Discovery::parse({}, {spec}).error().message,
                         "--node-group-auto-discovery=" + spec));
  }
}

TEST(Discovery, ASpecThatNamesTheClusterConfinesTheOthers) {
  const std::string cluster = "k8s.io/cluster-autoscaler/prod";
  const Discovery discovery =
      must(Discovery::parse({}, {"asg:tag=" + kEnabled, "asg:tag=" + cluster}));
  Group own{.tags = {{kEnabled, "true"}, {cluster, "owned"}}};
  Group other{.tags = {{kEnabled, "true"}, {"k8s.io/cluster-autoscaler/staging", "owned"}}};
  discovery.select(own);
  discovery.select(other);
  EXPECT_EQ(own.selection, Selection::kSelected);
  EXPECT_EQ(other.selection, Selection::kUnselected);
  EXPECT_TRUE(mentions(other.why_unselected, cluster));

  // Nor does a slip in it let them loose.
  EXPECT_FALSE(Discovery::parse({}, {"asg:tag=" + kEnabled, "asg:tags=" + cluster}));
  const Discovery confined = must(Discovery::parse({}, {"asg:tag=" + cluster, "asg:tags=x"}));
  EXPECT_TRUE(confined.faults().contains("asg:tags=x"));
  confined.select(own);
  EXPECT_EQ(own.selection, Selection::kSelected);
}

TEST(Errors, ALaunchsMessageGivesItsCause) {
  using enum ErrorKind;
  for (const auto& [message, kind, code] :
       std::vector<std::tuple<std::string, ErrorKind, std::string>>{
           {playground::kStockOut, kOutOfStock, "InsufficientInstanceCapacity"},
           {"Could not launch Spot Instances. UnfulfillableCapacity - Unable to fulfill capacity",
            kOutOfStock, "UnfulfillableCapacity"},
           {"You have requested more vCPU capacity than your current vCPU limit of 32 allows",
            kQuota, "VcpuLimitExceeded"},
           {"Max spot instance count exceeded. Launching EC2 instance failed.", kQuota,
            "MaxSpotInstanceCountExceeded"},
           {"The image id '[ami-1]' does not exist. Launching EC2 instance failed.", kInvalid,
            "LaunchFailed"}}) {
    EXPECT_EQ(launch_error(message), (Error{kind, message, code}));
  }
}

TEST(Errors, EachServicesFormIsReadAndNoRequestIsQuoted) {
  EXPECT_EQ(error_of({503,
                      {},
                      "<Response><Errors><Error><Code>RequestLimitExceeded</Code></Error></"
                      "Errors></Response>"})
                .kind,
            ErrorKind::kThrottled);
  EXPECT_EQ(
      error_of({404,
                {{"x-amzn-errortype", "ResourceNotFoundException:http://x"}},
                R"({"message":"No"})"}),
      (Error{ErrorKind::kNotFound, "ResourceNotFoundException: No", "ResourceNotFoundException"}));
  EXPECT_EQ(
      error_of({403,
                {},
                aws_error(403, "SignatureDoesNotMatch", "Wrong.\n\nx-amz-security-token:abc").body})
          .message,
      "SignatureDoesNotMatch: Wrong.");
  EXPECT_EQ(error_of({502, {}, "<html>"}).message, "HTTP 502");
}

}  // namespace
}  // namespace bellows::aws
