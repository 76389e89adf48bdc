// The configuration, tags and replies of Azure and of Cluster API.

#include "cloud/azure/config.h"
#include "cloud/azure/discovery.h"
#include "cloud/azure/errors.h"
#include "cloud/azure/node_template.h"
#include "cloud/azure/operation.h"
#include "cloud/azure/quotas.h"
#include "cloud/clusterapi/discovery.h"
#include "cloud/clusterapi/node_template.h"
#include "cloud/common/node_specs.h"
#include "cloud/common/oauth.h"
#include "tests/fuzz/targets.h"

namespace bellows::fuzz {
namespace {

bool node_specs(const std::string& input) { return parse_node_specs(lines_of(input)).has_value(); }

bool token(const std::string& input) {
  require(!read_token({.status = 400, .body = input}, Instant(1h)), "a refusal is no token");
  return read_token({.status = 200, .body = input}, Instant(1h)).has_value();
}

bool azure_config(const std::string& input) {
  return azure::load_config(file_with(input), {}).has_value();
}

bool azure_discovery(const std::string& input) {
  const auto discovery = azure::Discovery::parse({}, lines_of(input));
  Group group{.id = GroupId("web"), .tags = {{"team", "A "}}};
  if (discovery) discovery->select(group);
  return discovery.has_value();
}

bool azure_reply(const std::string& input) {
  azure::remaining_in(azure::error_of({.status = 409, .body = input}).message);
  const Result<Json> json = parse_json(input);
  if (!json) return false;
  azure::outcome_of(*json);
  azure::parse_vm(*json);
  const azure::ManagedCluster cluster = azure::parse_cluster(*json);
  const azure::Definition definition = azure::parse_scale_set(*json);
  const std::optional<azure::VmSize> sku = azure::parse_sku(*json);
  Group group;
  azure::describe_nodes(definition, sku ? sku : azure::built_in_size(definition.size),
                        cluster.pools.empty() ? nullptr : &cluster.pools.front(), true, group);
  return true;
}

bool cluster_api_discovery(const std::string& input) {
  return clusterapi::Discovery::parse(lines_of(input)).has_value();
}

bool cluster_api_object(const std::string& input) {
  using namespace clusterapi;
  const Api api{"cluster.x-k8s.io", "v1beta2"};
  read_cluster(input);
  const Infrastructure infrastructure = read_infrastructure(input);
  std::vector<std::string> problems;
  for (const GroupKind kind : {kMachineDeployment, kMachineSet, kMachinePool}) {
    make_node_template(read_scalable(input, kind, api), &infrastructure, Symbol("amd64"), problems);
  }
  return read_machine(input, api).uid != Uid();
}

constexpr const char* kAzureConfig = R"({"cloud": "AzurePublicCloud", "tenantId": "t",
"subscriptionId": "s", "resourceGroup": "g", "aadClientId": "c", "aadClientSecret": "x",
"vmType": "vmss", "vmssCacheTTL": 60, "useManagedIdentityExtension": false})";

constexpr const char* kScaleSet =
    R"({"name": "web", "id": "/subscriptions/s/web", "location": "eastus",
"zones": ["1"], "etag": "\"1\"", "sku": {"name": "Standard_D4s_v3", "capacity": 3},
"tags": {"aks-managed-poolName": "web",
 "k8s.io_cluster-autoscaler_node-template_label_a.io_b~2c": "d",
 "k8s.io_cluster-autoscaler_node-template_taint_k": "v:NoSchedule",
 "k8s.io_cluster-autoscaler_node-template_resources_memory": "15Gi"},
"properties": {"provisioningState": "Succeeded", "virtualMachineProfile": {"priority": "Spot",
 "storageProfile": {"osDisk": {"diskSizeGB": 128}}},
 "agentPoolProfiles": [{"name": "web", "maxPods": 30, "orchestratorVersion": "1.34.1",
  "nodeTaints": ["a=b:NoExecute"], "nodeLabels": {"a": "b"}}]}})";

constexpr const char* kVm = R"({"instanceId": "3", "id": "/subscriptions/s/resourceGroups/G/3",
"properties": {"provisioningState": "Failed", "instanceView": {"statuses": [
{"code": "PowerState/running"}, {"code": "ProvisioningState/failed/AllocationFailed", "message": "m"}]}}})";

constexpr const char* kSku =
    R"({"resourceType": "virtualMachines", "name": "Standard_X", "family": "f",
"capabilities": [{"name": "vCPUs", "value": "4"}, {"name": "MemoryGB", "value": "16.5"},
{"name": "GPUs", "value": "1"}, {"name": "MaxDataDiskCount", "value": "8"}]})";

constexpr const char* kRefusal =
    R"({"status": "Failed", "error": {"code": "OperationNotAllowed", "message":
"exceeding approved quota. Current Limit: 10, Current Usage: 8, Additional Required: 4"}})";

constexpr const char* kMachineGroup = R"({"metadata": {"name": "md", "namespace": "default",
"uid": "00000000-0000-4000-8000-000000000001", "resourceVersion": "7", "annotations": {
 "capacity.cluster-autoscaler.kubernetes.io/cpu": "4",
 "capacity.cluster-autoscaler.kubernetes.io/gpu-count": "1",
 "capacity.cluster-autoscaler.kubernetes.io/labels": "a=b,c=d",
 "capacity.cluster-autoscaler.kubernetes.io/taints": "k=v:NoSchedule",
 "capacity.cluster-autoscaler.kubernetes.io/csi-driver": "d=8",
 "cluster.x-k8s.io/delete-machine": "yes"},
 "ownerReferences": [{"kind": "MachineSet", "name": "ms", "controller": true}]},
"spec": {"replicas": 2, "clusterName": "c", "providerID": "azure:///subscriptions/s/resourceGroups/G/vm",
 "providerIDList": ["aws:///z/i-1"], "selector": {"matchLabels": {"a": "b"}},
 "template": {"spec": {"failureDomain": "z", "infrastructureRef": {"apiGroup": "g", "kind": "K", "name": "t"}}}},
"status": {"capacity": {"memory": "16Gi"}, "nodeRef": {"name": "n"}, "phase": "Running",
 "conditions": [{"type": "Paused", "status": "True"}]}})";

}  // namespace

std::vector<Target> cloud_targets() {
  return {
      {"node-specs", node_specs, {"1:5:web\n0:9:a:b"}},
      {"oauth-token",
       token,
       {R"({"access_token": "t", "expires_on": "1767366245", "error": "e"})"}},
      {"azure-config", azure_config, {kAzureConfig}},
      {"azure-discovery", azure_discovery, {"label:team=a,min=1,max=5"}},
      {"azure-reply", azure_reply, {kScaleSet, kVm, kSku, kRefusal}},
      {"cluster-api-discovery",
       cluster_api_discovery,
       {"clusterapi:namespace=a,clusterName=b,c=d"}},
      {"cluster-api-object", cluster_api_object, {kMachineGroup}},
  };
}

}  // namespace bellows::fuzz
