#include "cloud/aws/config.h"

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "net/audience.h"
#include "net/file.h"

namespace bellows::aws {
namespace {

constexpr int kMostAttempts = 100;

struct ServiceNames {
  Service service;
  std::string_view name;
  std::string_view in_settings;
};

constexpr ServiceNames kServices[] = {{Service::kAutoScaling, "autoscaling", "auto_scaling"},
                                      {Service::kEc2, "ec2", "ec2"},
                                      {Service::kEks, "eks", "eks"},
                                      {Service::kSts, "sts", "sts"}};

struct Partition {
  std::string_view region_prefix;
  std::string_view domain;
  std::string_view dual_stack_domain;
};

constexpr Partition kPartitions[] = {{"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
                                     {"eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
                                     {"eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
                                     {"us-iso-", "c2s.ic.gov", "api.aws.ic.gov"},
                                     {"us-isob-", "sc2s.sgov.gov", "api.aws.scloud"},
                                     {"us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
                                     {"", "amazonaws.com", "api.aws"}};

std::string usual_url(const ServiceNames& names, const std::string& region,
                      const Profiles& profiles) {
  const Partition& partition = *std::ranges::find_if(
      kPartitions, [&](const Partition& each) { return region.starts_with(each.region_prefix); });
  const bool is_dual = profiles.is_on("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint");
  std::string host(names.name);
  // GovCloud's usual endpoints are its FIPS ones.
  if (profiles.is_on("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint") &&
      (is_dual || !region.starts_with("us-gov-"))) {
    const bool is_odd =
        names.service == Service::kEks && !is_dual && partition.region_prefix.empty();
    host = is_odd ? "fips.eks" : host + "-fips";
  }
  return fmt::format("https://{}.{}.{}", host, region,
                     is_dual ? partition.dual_stack_domain : partition.domain);
}

Result<std::string> checked_url(std::string_view place, std::string url) {
  if (const auto origin = origin_of(url); !origin) return within(place, origin.error());
  if (url.find_first_of("?#@") != std::string::npos) {
    return invalid("{}: an endpoint has no user, query or fragment", place);
  }
  if (!is_confidential(url))
    return invalid("{}: only loopback may be reached without https", place);
  while (url.ends_with('/')) url.pop_back();
  return url;
}

Result<std::string> url_of(const ServiceNames& names, const std::string& region,
                           const Profiles& profiles) {
  const std::string variable =
      "AWS_ENDPOINT_URL_" + absl::AsciiStrToUpper(to_absl(names.in_settings));
  const std::string key = fmt::format("{}.endpoint_url", names.in_settings);
  const std::pair<std::string, std::string> overrides[] = {
      {variable, profiles.setting(variable, "")},
      {"AWS_ENDPOINT_URL", profiles.setting("AWS_ENDPOINT_URL", "")},
      {key, profiles.service_setting(key)},
      {"endpoint_url", profiles.setting("", "endpoint_url")}};
  if (!profiles.is_on("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls")) {
    for (const auto& [place, url] : overrides) {
      if (!url.empty()) return checked_url(place, url);
    }
  }
  return usual_url(names, region, profiles);
}

Result<> apply_override(const Section& section, std::set<std::string>& seen, Config& config) {
  const auto value = [&](std::string_view key) { return value_of(section, {lower(key)}); };
  for (const std::string_view key : {"Service", "Region", "URL", "SigningRegion"}) {
    if (value(key).empty()) return invalid("{} is missing", key);
  }
  const std::string service = lower(value("Service"));
  if (!seen.insert(service + ' ' + lower(value("Region"))).second) {
    return invalid("{} in {} is overridden twice", service, value("Region"));
  }
  const auto names = std::ranges::find(kServices, service, &ServiceNames::name);
  // The file is often shared with the cloud controller, which calls other services.
  if (names == std::end(kServices) || lower(value("Region")) != config.region) return {};

  const std::string given = value("URL");
  const auto url = checked_url("URL", given.contains("://") ? given : "https://" + given);
  if (!url) return std::unexpected(url.error());
  config.endpoints[names->service] = {
      *url, value("SigningRegion"), value("SigningName").empty() ? service : value("SigningName")};
  return {};
}

Result<> apply_cloud_config(const std::string& path, Config& config) {
  const auto ini = read_ini(path);
  if (!ini) return within("--cloud-config", ini.error());
  std::set<std::string> seen;
  for (const auto& [heading, section] : *ini) {
    if (!lower(heading).starts_with("serviceoverride")) continue;
    if (const auto applied = apply_override(section, seen, config); !applied) {
      return within(fmt::format("{}, [{}]", path, heading), applied.error());
    }
  }
  return {};
}

Result<std::string> region_of(const Profiles& profiles) {
  std::string region = lower(profiles.setting("AWS_REGION", ""));
  if (region.empty()) region = lower(profiles.setting("AWS_DEFAULT_REGION", "region"));
  if (region.empty()) return invalid("the AWS region is not set: give AWS_REGION");
  if (!std::ranges::all_of(region, [](char c) { return absl::ascii_isalnum(c) || c == '-'; })) {
    return invalid("the AWS region \"{}\" is not a name such as eu-west-1", region);
  }
  return region;
}

// AWS would only say that the signature is wrong.
Result<> check_spelling(const Identity& identity) {
  const Keys* keys = std::get_if<Keys>(&identity.source);
  if (keys == nullptr ||
      std::ranges::all_of(keys->id + keys->secret + keys->session_token, absl::ascii_isgraph)) {
    return {};
  }
  return invalid(
      "the AWS keys hold a space, such as a no-break one, or a character that is not ASCII");
}

}  // namespace

Result<Config> load_config(const std::string& path, const Environment& environment) {
  const auto profiles = Profiles::load(environment);
  if (!profiles) return std::unexpected(profiles.error());
  const auto region = region_of(*profiles);
  if (!region) return std::unexpected(region.error());
  const auto identity = choose_identity(*profiles);
  if (!identity) return std::unexpected(identity.error());
  if (auto spelt = check_spelling(*identity); !spelt) return std::unexpected(spelt.error());
  Config config{.region = *region, .identity = *identity};

  for (const ServiceNames& names : kServices) {
    const auto url = url_of(names, *region, *profiles);
    if (!url) return std::unexpected(url.error());
    config.endpoints[names.service] = {*url, *region, std::string(names.name)};
  }
  if (!path.empty()) {
    if (auto applied = apply_cloud_config(path, config); !applied) {
      return std::unexpected(applied.error());
    }
  }
  if (const auto bundle = profiles->setting("AWS_CA_BUNDLE", "ca_bundle"); !bundle.empty()) {
    const auto pem = read_file(bundle);
    if (!pem) return within("AWS_CA_BUNDLE", pem.error());
    if (!pem->contains("-----BEGIN")) return invalid("AWS_CA_BUNDLE: {} is not PEM", bundle);
    config.route.ca_pem = *pem;
  }
  if (const auto text = profiles->setting("AWS_MAX_ATTEMPTS", "max_attempts"); !text.empty()) {
    const std::int64_t attempts = parse_integer(text).value_or(0);
    if (attempts < 1 || attempts > kMostAttempts) {
      return invalid("AWS_MAX_ATTEMPTS must be from 1 to {}, not \"{}\"", kMostAttempts, text);
    }
    config.attempts = static_cast<int>(attempts);
  }
  return config;
}

std::string_view name_of(Service service) {
  return std::ranges::find(kServices, service, &ServiceNames::service)->name;
}

}  // namespace bellows::aws
