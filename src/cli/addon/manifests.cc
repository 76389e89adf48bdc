#include <absl/strings/str_replace.h>

#include "cli/addon/addon.h"
#include "daemon/config/live_config.h"
#include "daemon/config/rules.h"
#include "daemon/config/yaml.h"
#include "net/encoding.h"

// Names and the selector are the engines', so that these objects take the place of theirs.
namespace bellows::cli {
namespace {

constexpr std::string_view kName = "cluster-autoscaler";
constexpr std::string_view kSecret = "cluster-autoscaler-azure";
constexpr std::string_view kRbac = "rbac.authorization.k8s.io/v1";

std::string header(std::string_view api_version, std::string_view kind, std::string_view name,
                   std::string_view mode) {
  return fmt::format(R"(---
apiVersion: {}
kind: {}
metadata:
  name: {}{}
  labels:
    app: cluster-autoscaler
    addonmanager.kubernetes.io/mode: {}
)",
                     api_version, kind, name,
                     kind.starts_with("Cluster") ? "" : "\n  namespace: kube-system", mode);
}

// Kubernetes expands $(NAME) in a container's arguments and variables.
std::string unexpanded(const std::string& text) {
  return yaml_scalar(absl::StrReplaceAll(text, {{"$", "$$"}}));
}

std::string role(const Addon& addon, const std::string& kind) {
  std::string out = header(kRbac, kind, kName, addon.mode) + "rules:\n";
  for (const Permission& permission : addon.permissions) {
    if (permission.ns.empty() == (kind == "ClusterRole")) out += "  - " + permission.rule() + '\n';
  }
  return out + header(kRbac, kind + "Binding", kName, addon.mode) +
         fmt::format(R"(roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: {0}, name: {1}}}
subjects:
  - {{kind: ServiceAccount, name: {1}, namespace: kube-system}}
)",
                     kind, kName);
}

struct Variable {
  std::string_view name;
  std::string_view secret_key;  // Empty if its value stands in the Deployment.
  std::string value;
};

std::vector<Variable> variables(const Addon& addon) {
  const AzureAccount& account = addon.account;
  std::vector<Variable> all{{"ARM_CLOUD", "", account.cloud},
                            {"ARM_SUBSCRIPTION_ID", "SubscriptionID", account.subscription},
                            {"ARM_RESOURCE_GROUP", "ResourceGroup", account.resource_group},
                            {"ARM_TENANT_ID", "TenantID", account.tenant},
                            {"ARM_VM_TYPE", "VMType", "vmss"}};
  if (addon.uses_managed_identity) {
    for (Variable& variable : all) variable.secret_key = "";
    all.push_back({"ARM_USE_MANAGED_IDENTITY_EXTENSION", "", "true"});
    all.push_back({"ARM_USER_ASSIGNED_IDENTITY_ID", "", account.client_id});
  } else {
    all.push_back({"ARM_CLIENT_ID", "ClientID", account.client_id});
    all.push_back({"ARM_CLIENT_SECRET", "ClientSecret", account.client_secret});
  }
  std::erase_if(all, [](const Variable& variable) { return variable.value.empty(); });
  return all;
}

std::string secret(const Addon& addon) {
  if (addon.uses_managed_identity) return "";
  std::string out = header("v1", "Secret", kSecret, addon.mode) + "data:\n";
  for (const auto& [name, key, value] : variables(addon)) {
    if (!key.empty()) out += fmt::format("  {}: {}\n", key, yaml_scalar(base64_encode(value)));
  }
  return out;
}

// Never Reconcile, under which the addon manager would undo every edit.
std::string group_rules(const Addon& addon) {
  std::string out = header("v1", "ConfigMap", kRulesConfigMap, "EnsureExists") +
                    fmt::format("data:\n  {}: |\n    version: 1\n    groups:\n", kRulesKey);
  for (const AddonPool& pool : addon.pools) {
    out += fmt::format("      - {}\n        min: {}\n        max: {}\n",
                       pool.scale_set.empty()
                           ? fmt::format("tags: {{poolName: {}}}", yaml_scalar(pool.name))
                           : "name: " + yaml_scalar(pool.scale_set),
                       pool.min, pool.max);
  }
  return out;
}

// Recreate, since two pods on one host's network would want the same port. It has no
// seccompProfile, for which kubectl would refuse it before Kubernetes 1.19.
constexpr std::string_view kDeployment = R"(spec:
  replicas: 1
  strategy: {{type: Recreate}}
  selector:
    matchLabels: {{app: cluster-autoscaler}}
  template:
    metadata:
      labels: {{app: cluster-autoscaler}}
    spec:
      serviceAccountName: cluster-autoscaler
      priorityClassName: system-node-critical
      hostNetwork: {host_network}
      dnsPolicy: Default
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{{key: kubernetes.azure.com/role, operator: In, values: [master]}}]
              - matchExpressions: [{{key: kubernetes.io/role, operator: In, values: [master]}}]
      tolerations:
        - {{key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}}
        - {{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}}
      containers:
        - name: cluster-autoscaler
          image: {image}
          command: [./cluster-autoscaler]
          args:{arguments}
          env:{variables}
          resources:
            requests: {{cpu: {cpu_requests}, memory: {memory_requests}}}
            limits: {{cpu: {cpu_limits}, memory: {memory_limits}}}
          livenessProbe:
            httpGet: {{path: /health-check, port: 8085}}
            timeoutSeconds: 5
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {{drop: [ALL]}}
)";

std::string deployment(const Addon& addon) {
  constexpr std::string_view kItem = "\n            - ";
  std::string arguments;
  for (const std::string& argument : addon.arguments) {
    arguments += fmt::format("{}{}", kItem, unexpanded(argument));
  }
  std::string environment;
  for (const auto& [name, key, value] : variables(addon)) {
    // When this is applied over the engine's Deployment, the null removes its reference.
    const std::string source =
        key.empty()
            ? fmt::format("value: {}, valueFrom: null", unexpanded(value))
            : fmt::format("valueFrom: {{secretKeyRef: {{name: {}, key: {}}}}}", kSecret, key);
    environment += fmt::format("{}{{name: {}, {}}}", kItem, name, source);
  }
  const AddonContainer& container = addon.container;
  return header("apps/v1", "Deployment", kName, addon.mode) +
         fmt::format(kDeployment, fmt::arg("host_network", addon.uses_managed_identity),
                     fmt::arg("image", yaml_scalar(container.image)),
                     fmt::arg("arguments", arguments), fmt::arg("variables", environment),
                     fmt::arg("cpu_requests", yaml_scalar(container.cpu_requests)),
                     fmt::arg("memory_requests", yaml_scalar(container.memory_requests)),
                     fmt::arg("cpu_limits", yaml_scalar(container.cpu_limits)),
                     fmt::arg("memory_limits", yaml_scalar(container.memory_limits)));
}

}  // namespace

std::string addon_manifests(const Addon& addon) {
  if (!addon.own_manifest.empty()) return addon.own_manifest;
  return header("v1", "ServiceAccount", kName, addon.mode) + role(addon, "ClusterRole") +
         role(addon, "Role") + secret(addon) + group_rules(addon) + deployment(addon);
}

}  // namespace bellows::cli
