#include "cli/providers.h"

#include <algorithm>

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "base/text.h"
#include "cloud/aws/aws.h"
#include "cloud/azure/azure.h"
#include "cloud/clusterapi/clusterapi.h"
#include "cloud/externalgrpc/externalgrpc.h"
#include "cloud/gce/gce.h"

namespace bellows::cli {
namespace {

constexpr std::string_view kLacking =
    "alicloud baiducloud bizflycloud brightbox cherryservers civo cloudstack coreweave "
    "digitalocean equinixmetal exoscale hetzner huaweicloud ionoscloud kamatera "
    "kubemark kwok linode magnum oci openshift ovhcloud packet rancher scaleway tencentcloud utho "
    "volcengine vultr";

// For a cloud that is configured by the environment.
template <typename Options>
ProviderFactory cloud_factory(const ProviderOptions& given,
                              Result<std::unique_ptr<Provider>> (*make)(HttpClient&,
                                                                        const Options&),
                              Options options = {}) {
  options.cloud_config = given.cloud_config;
  options.nodes = given.nodes;
  options.discovery = given.discovery;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    const std::size_t equals = pair.find('=');
    options.environment.emplace(pair.substr(0, equals), pair.substr(equals + 1));
  }
  return [options, make](EventLoop&, HttpClient& http, KubeClient&) { return make(http, options); };
}

Result<ProviderFactory> clusterapi_factory(const ProviderOptions& given,
                                           const KubeClientOptions& client) {
  if (!given.nodes.empty()) {
    spdlog::warn("--nodes has no effect on Cluster API: bounds come from annotations or rules");
  }
  const clusterapi::Options options{
      .discovery = given.discovery,
      .cloud_config = given.cloud_config,
      .cloud_config_is_authoritative = given.cloud_config_is_authoritative,
      .client = client,
      .api_group = environment_variable("CAPI_GROUP"),
      .api_version = environment_variable("CAPI_VERSION"),
      .default_arch = environment_variable("CAPI_SCALE_ZERO_DEFAULT_ARCH")};
  if (const Result<> valid = clusterapi::validate(options); !valid) {
    return std::unexpected(valid.error());
  }
  return [options](EventLoop&, HttpClient& http, KubeClient& cluster) {
    return clusterapi::make_provider(http, cluster, options);
  };
}

ProviderFactory plugin_factory(const ProviderOptions& given) {
  if (!given.nodes.empty() || !given.discovery.empty()) {
    spdlog::warn(
        "--nodes and --node-group-auto-discovery have no effect: the plug-in lists the groups");
  }
  externalgrpc::Options options{.cloud_config = given.cloud_config, .refresh = given.scan_interval};
  for (const Setting& row : all_settings()) {
    options.defaults.emplace(row.name, row.show(given.group_defaults));
  }
  return [options](EventLoop&, HttpClient& http, KubeClient& cluster) {
    const auto read_node = [&cluster](std::string name) {
      return cluster.get({.resource = {"", "v1", "nodes"}, .name = std::move(name)});
    };
    return externalgrpc::make_provider(http, read_node, options);
  };
}

}  // namespace

std::string default_provider(const ProviderOptions& options) {
  const auto is_for_gce = [](std::string_view spec) {
    return trim(spec).starts_with("mig:") || spec.contains("/instanceGroup");
  };
  const bool is_meant = std::ranges::any_of(options.nodes, is_for_gce) ||
                        std::ranges::any_of(options.discovery, is_for_gce);
  return is_meant ? "gce" : "";
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Value provider_name(std::string& field) {
  return {
      "string", "", [&field](std::string_view given) -> Result<> {
        if (std::ranges::count(split(kLacking, ' '), given) > 0) {
          return invalid(
              "bellows lacks the {} provider; it has aws, azure, clusterapi and gce, and "
              "externalgrpc for plug-ins",
              given);
        }
        field = lower(given);
        return choice({"aws", "azure", "clusterapi", "externalgrpc", "gce"}, nullptr).read(given);
      }};
}

Result<ProviderFactory> provider_factory(const ProviderOptions& options,
                                         const KubeClientOptions& client) {
  if (options.name == "aws") return cloud_factory(options, aws::make_provider);
  if (options.name == "azure") return cloud_factory(options, azure::make_provider);
  if (options.name == "externalgrpc") return plugin_factory(options);
  if (options.name == "gce") {
    return cloud_factory(options, gce::make_provider,
                         {{}, options.scan_interval, options.regional, options.user_agent});
  }
  return clusterapi_factory(options, client);
}

}  // namespace bellows::cli
