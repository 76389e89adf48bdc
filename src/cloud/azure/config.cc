#include "cloud/azure/config.h"

#include <array>

#include "base/text.h"
#include "cloud/azure/config_source.h"
#include "net/audience.h"

namespace bellows::azure {
namespace {

struct Cloud {
  std::string_view name;
  std::string_view arm;
  std::string_view authority;
};

constexpr std::array<Cloud, 6> kClouds = {{
    {"azurepubliccloud", "management.azure.com", "login.microsoftonline.com"},
    {"azurecloud", "management.azure.com", "login.microsoftonline.com"},
    {"azureusgovernmentcloud", "management.usgovcloudapi.net", "login.microsoftonline.us"},
    {"azureusgovernment", "management.usgovcloudapi.net", "login.microsoftonline.us"},
    {"azurechinacloud", "management.chinacloudapi.cn", "login.chinacloudapi.cn"},
    {"azuregermancloud", "management.microsoftazure.de", "login.microsoftonline.de"},
}};

std::string required(ConfigSource& source, ConfigSource::Names names) {
  std::string value = source.text(names);
  if (value.empty()) source.refuse(names, "must be set");
  return value;
}

void override_with(std::string& setting, std::string value) {
  if (!value.empty()) setting = std::move(value);
}

Result<Endpoints> read_stack_file(const std::string& path) {
  auto file = ConfigSource::open(path, {});
  if (!file) return std::unexpected(file.error());
  required(*file, {"resourceManagerEndpoint"});
  required(*file, {"activeDirectoryEndpoint"});
  Endpoints endpoints{.arm = file->url({"resourceManagerEndpoint"}),
                      .audience = required(*file, {"tokenAudience"}),
                      .authority = file->url({"activeDirectoryEndpoint"}),
                      .is_stack = true};
  if (auto outcome = file->outcome(); !outcome) return std::unexpected(outcome.error());
  return endpoints;
}

Endpoints cloud_endpoints(ConfigSource& source) {
  const ConfigSource::Names names = {"ARM_CLOUD", "cloud"};
  const std::string name = source.text(names);
  if (lower(name) == "azurestackcloud") {
    const std::string path = required(source, {"AZURE_ENVIRONMENT_FILEPATH"});
    if (path.empty()) return {};
    const auto endpoints = read_stack_file(path);
    if (!endpoints) source.refuse({"AZURE_ENVIRONMENT_FILEPATH"}, endpoints.error().message);
    return endpoints.value_or(Endpoints{});
  }
  const auto* cloud =
      name.empty() ? kClouds.begin() : std::ranges::find(kClouds, lower(name), &Cloud::name);
  if (cloud == kClouds.end()) {
    source.refuse(names, fmt::format("\"{}\" is not AzurePublicCloud, AzureUSGovernmentCloud, "
                                     "AzureChinaCloud, AzureGermanCloud or AzureStackCloud",
                                     name));
    return {};
  }
  return {.arm = fmt::format("https://{}", cloud->arm),
          .audience = fmt::format("https://{}/", cloud->arm),
          .authority = fmt::format("https://{}", cloud->authority)};
}

Endpoints read_endpoints(ConfigSource& source) {
  Endpoints endpoints = cloud_endpoints(source);
  override_with(endpoints.arm, source.url({"HOSTED_RESOURCE_PROXY_URL", "hostedResourceProxyURL"}));
  endpoints.aks = endpoints.arm;
  override_with(endpoints.aks, source.url({"ARM_BASE_URL_FOR_AP_CLIENT", "armBaseURLForAPClient"}));
  override_with(endpoints.authority, source.url({"AZURE_AUTHORITY_HOST"}));
  if (!endpoints.authority.empty() && !is_confidential(endpoints.authority)) {
    source.refuse({"AZURE_AUTHORITY_HOST", "AZURE_ENVIRONMENT_FILEPATH"},
                  "the authority must be an https URL");
  }
  endpoints.instance_metadata = "http://169.254.169.254";
  override_with(endpoints.instance_metadata, source.url({"AZURE_POD_IDENTITY_AUTHORITY_HOST"}));
  if (source.flag({"AZURE_ENABLE_RETAIL_PRICES", "enableRetailPrices"}).value_or(false)) {
    endpoints.retail_prices = "https://prices.azure.com";
    override_with(endpoints.retail_prices,
                  source.url({"AZURE_RETAIL_PRICES_URL", "retailPricesURL"}));
  }
  return endpoints;
}

Identity read_identity(ConfigSource& source) {
  const ConfigSource::Names managed_switch = {"ARM_USE_MANAGED_IDENTITY_EXTENSION",
                                              "useManagedIdentityExtension"};
  const ConfigSource::Names token_file = {"AZURE_FEDERATED_TOKEN_FILE", "aadFederatedTokenFile"};
  const bool wants_managed = source.flag(managed_switch).value_or(false);
  const bool wants_workload =
      source
          .flag({"ARM_USE_WORKLOAD_IDENTITY_EXTENSION",
                 "ARM_USE_FEDERATED_WORKLOAD_IDENTITY_EXTENSION", "useWorkloadIdentityExtension",
                 "useFederatedWorkloadIdentityExtension"})
          .value_or(false);
  if (wants_managed && wants_workload) {
    source.refuse(managed_switch, "a managed identity and a workload identity cannot both be used");
    return {};
  }

  Identity identity{
      .secret = source.text({"AZURE_CLIENT_SECRET", "ARM_CLIENT_SECRET", "aadClientSecret"}),
      .certificate_path = source.text({"ARM_CLIENT_CERT_PATH", "aadClientCertPath"}),
      .certificate_password = source.text({"ARM_CLIENT_CERT_PASSWORD", "aadClientCertPassword"}),
      .user_assigned = source.text({"ARM_USER_ASSIGNED_IDENTITY_ID", "userAssignedIdentityID"}),
      .endpoint_header = source.text({"IDENTITY_HEADER"})};
  if (wants_workload || !source.text({"AZURE_FEDERATED_TOKEN_FILE"}).empty()) {
    identity.kind = Identity::Kind::kWorkload;
    identity.federated_token_path = required(source, token_file);
  } else if (wants_managed) {
    identity.kind = Identity::Kind::kManaged;
    if (!identity.endpoint_header.empty()) identity.endpoint = source.url({"IDENTITY_ENDPOINT"});
    return identity;
  } else if (!identity.secret.empty()) {
    identity.kind = Identity::Kind::kSecret;
  } else if (!identity.certificate_path.empty()) {
    identity.kind = Identity::Kind::kCertificate;
  } else {
    source.refuse({"ARM_CLIENT_SECRET", "ARM_CLIENT_CERT_PATH", "AZURE_FEDERATED_TOKEN_FILE"},
                  "there is no credential: set one, or ARM_USE_MANAGED_IDENTITY_EXTENSION=true");
    return identity;
  }
  identity.tenant = required(source, {"AZURE_TENANT_ID", "ARM_TENANT_ID", "tenantId"});
  identity.client_id = required(source, {"AZURE_CLIENT_ID", "ARM_CLIENT_ID", "aadClientId"});
  return identity;
}

void check_choices(ConfigSource& source) {
  const ConfigSource::Names names = {"ARM_VM_TYPE", "vmType"};
  const std::string type = lower(source.text(names));
  if (type == "standard") {
    source.refuse(names, "vmType standard (availability sets) is not supported; use vmss");
  } else if (!type.empty() && type != "vmss") {
    source.refuse(names, fmt::format("\"{}\" is not a vmType; use vmss", type));
  }
  const std::string method = lower(source.text({"authMethod"}));
  if (!method.empty() && method != "principal" && method != "cli") {
    source.refuse({"authMethod"}, fmt::format("\"{}\" is not a method; use principal", method));
  }
}

}  // namespace

Result<Config> load_config(const std::string& path, const Environment& environment) {
  auto opened = ConfigSource::open(path, environment);
  if (!opened) return within("--cloud-config", opened.error());
  ConfigSource& source = *opened;

  check_choices(source);
  Config config{
      .endpoints = read_endpoints(source),
      .identity = read_identity(source),
      .subscription = source.text({"ARM_SUBSCRIPTION_ID", "subscriptionId"}),
      .resource_group = required(source, {"ARM_RESOURCE_GROUP", "resourceGroup"}),
      .cluster_name = source.text({"CLUSTER_NAME", "clusterName"}),
      .cluster_resource_group = source.text({"ARM_CLUSTER_RESOURCE_GROUP", "clusterResourceGroup"}),
      .user_agent = "bellows" + source.text({"AZURE_CLUSTER_AUTOSCALER_USER_AGENT_SUFFIX"}),
      .refresh = source
                     .seconds({"AZURE_VMSS_CACHE_TTL", "AZURE_VMSS_CACHE_TTL_IN_SECONDS",
                               "vmssCacheTTL", "vmssCacheTTLInSeconds"})
                     .value_or(1min),
      .instance_ttl =
          source.seconds({"AZURE_VMSS_VMS_CACHE_TTL", "AZURE_VMSS_VMS_CACHE_TTL_IN_SECONDS",
                          "vmssVmsCacheTTL", "vmssVirtualMachinesCacheTTLInSeconds"}),
      .force_delete =
          source.flag({"AZURE_ENABLE_FORCE_DELETE", "enableForceDelete"}).value_or(false),
      .reads_skus = source.flag({"AZURE_ENABLE_DYNAMIC_INSTANCE_LIST", "enableDynamicInstanceList"})
                        .value_or(true),
      .predicts_labels = source
                             .flag({"AZURE_ENABLE_LABEL_PREDICTIONS_ON_TEMPLATE",
                                    "enableLabelPredictionsOnTemplate"})
                             .value_or(true)};
  override_with(config.subscription,
                source.text({"HOSTED_SUBSCRIPTION_ID", "hostedSubscriptionID"}));
  override_with(config.resource_group,
                source.text({"HOSTED_RESOURCE_GROUP", "hostedResourceGroup"}));

  if (auto outcome = source.outcome(); !outcome)
    return within("Azure configuration", outcome.error());
  return config;
}

}  // namespace bellows::azure
