#include "cloud/aws/identity.h"

#include "base/text.h"
#include "net/audience.h"

namespace bellows::aws {
namespace {

constexpr std::string_view kRelativeUri = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
constexpr std::string_view kFullUri = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
constexpr std::size_t kLongestChain = 32;

Keys keys_in(const Environment& environment) {
  return {value_of(environment, {"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"}),
          value_of(environment, {"AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"}),
          value_of(environment, {"AWS_SESSION_TOKEN"})};
}

bool is_whole(const Keys& keys) { return !keys.id.empty() && !keys.secret.empty(); }

Result<Identity> from_container(const Environment& environment) {
  const std::string path = value_of(environment, {kRelativeUri});
  if (!path.empty() && !path.starts_with('/')) return invalid("{} must start with /", kRelativeUri);
  const std::string url =
      path.empty() ? value_of(environment, {kFullUri}) : "http://169.254.170.2" + path;
  const auto origin = origin_of(url);
  if (!origin) return within(kFullUri, origin.error());
  if (!may_carry_credential(url, /*is_direct=*/true)) {
    return invalid("{}: plain http may only reach loopback or the agent of ECS or EKS", kFullUri);
  }
  return Identity{
      ContainerEndpoint{url, value_of(environment, {"AWS_CONTAINER_AUTHORIZATION_TOKEN"}),
                        value_of(environment, {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"})}};
}

Result<Identity> from_instance(const Profiles& profiles) {
  if (profiles.is_on("AWS_EC2_METADATA_DISABLED", "")) {
    return invalid(
        "no AWS credentials are given, and AWS_EC2_METADATA_DISABLED rules out the instance's");
  }
  constexpr std::string_view kVariable = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
  std::string url = profiles.setting(kVariable, "ec2_metadata_service_endpoint");
  if (url.empty()) {
    const std::string mode = profiles.setting("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                              "ec2_metadata_service_endpoint_mode");
    url = lower(mode) == "ipv6" ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
  }
  if (const auto origin = origin_of(url); !origin) return within(kVariable, origin.error());
  if (url.ends_with('/')) url.pop_back();
  return Identity{InstanceMetadata{
      url, !profiles.is_on("AWS_EC2_METADATA_V1_DISABLED", "ec2_metadata_v1_disabled")}};
}

Result<Identity> from_surroundings(const Profiles& profiles) {
  return value_of(profiles.environment(), {kRelativeUri, kFullUri}).empty()
             ? from_instance(profiles)
             : from_container(profiles.environment());
}

Result<Identity> from_credential_source(const Profiles& profiles, const std::string& source) {
  if (lower(source) == "ec2instancemetadata") return from_instance(profiles);
  if (lower(source) == "ecscontainer") return from_container(profiles.environment());
  if (lower(source) != "environment") {
    return invalid("credential_source must be Environment, Ec2InstanceMetadata or EcsContainer");
  }
  const Keys keys = keys_in(profiles.environment());
  if (!is_whole(keys)) return invalid("credential_source is Environment, which has no keys");
  return Identity{keys};
}

// What a profile offers without the help of another.
Result<Identity> own_source(const Profiles& profiles, const Section& profile, const Keys& keys) {
  if (is_whole(keys)) return Identity{keys};
  if (!keys.id.empty() || !keys.secret.empty()) {
    return invalid("it needs both aws_access_key_id and aws_secret_access_key");
  }
  if (const auto source = value_of(profile, {"credential_source"}); !source.empty()) {
    return from_credential_source(profiles, source);
  }
  if (const auto command = value_of(profile, {"credential_process"}); !command.empty()) {
    return Identity{CredentialProcess{command}};
  }
  if (!value_of(profile, {"sso_session", "sso_start_url", "login_session"}).empty()) {
    return invalid(
        "it needs a sign-in by browser; use another profile with credential_process = aws "
        "configure export-credentials --profile <this one>");
  }
  return from_surroundings(profiles);
}

Result<Identity> from_profile(const Profiles& profiles, const std::string& name,
                              std::set<std::string> referrers) {
  const Section* profile = profiles.find(name);
  if (profile == nullptr) return invalid("there is no profile \"{}\"", name);
  const auto value = [&](std::string_view key) { return value_of(*profile, {key}); };
  const Keys keys{value("aws_access_key_id"), value("aws_secret_access_key"),
                  value("aws_session_token")};
  if (!referrers.empty() && is_whole(keys)) return Identity{keys};
  if (!referrers.insert(name).second) return invalid("source_profile leads back to {}", name);
  if (referrers.size() > kLongestChain) {
    return invalid("source_profile leads through over {} profiles", kLongestChain);
  }

  const std::string place = "profile " + name;
  const Role role{value("role_arn"), value("role_session_name"), value("external_id"),
                  value("duration_seconds")};
  if (!role.arn.empty() && !value("mfa_serial").empty()) {
    return invalid("{}: nobody can type a code for mfa_serial", place);
  }
  if (const auto file = value("web_identity_token_file"); !file.empty()) {
    if (role.arn.empty()) return invalid("{}: web_identity_token_file needs role_arn", place);
    return Identity{WebIdentity{file, role}};
  }
  auto identity = value("source_profile").empty()
                      ? own_source(profiles, *profile, keys)
                      : from_profile(profiles, value("source_profile"), std::move(referrers));
  if (!identity) return within(place, identity.error());
  if (!role.arn.empty()) identity->roles.push_back(role);
  return identity;
}

}  // namespace

Result<Identity> choose_identity(const Profiles& profiles) {
  const Environment& environment = profiles.environment();
  if (const Keys keys = keys_in(environment); is_whole(keys)) return Identity{keys};

  if (const auto file = value_of(environment, {"AWS_WEB_IDENTITY_TOKEN_FILE"}); !file.empty()) {
    const Role role{value_of(environment, {"AWS_ROLE_ARN"}),
                    value_of(environment, {"AWS_ROLE_SESSION_NAME"})};
    if (role.arn.empty()) return invalid("AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
    return Identity{WebIdentity{file, role}};
  }
  if (profiles.find(profiles.chosen()) == nullptr) return from_surroundings(profiles);
  return from_profile(profiles, profiles.chosen(), {});
}

}  // namespace bellows::aws
