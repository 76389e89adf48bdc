#include "kube/decode/pod_spec.h"

#include <algorithm>

#include "base/text.h"
#include "kube/decode/common.h"
#include "kube/decode/storage.h"

namespace bellows {
namespace {

constexpr Field kAffinity{18, "affinity"};
constexpr Field kRequired{1, "requiredDuringSchedulingIgnoredDuringExecution"};

Toleration read_toleration(const Reader& in) {
  using enum Toleration::Operator;
  const std::string_view op = in.text({2, "operator"});
  const std::string_view effect = in.text({4, "effect"});
  Toleration toleration{.key = in.symbol({1, "key"}),
                        .op = kOther,
                        .value = in.symbol({3, "value"}),
                        .effect = parse_effect(effect)};
  if (!effect.empty() && !toleration.effect) return toleration;
  if (op.empty() || op == "Equal") toleration.op = kEqual;
  if (op == "Exists") toleration.op = kExists;
  return toleration;
}

std::vector<HostPort> read_host_ports(const PodSource& pod) {
  const bool all_on_host = pod.is_template && pod.spec.flag(kHostNetwork);
  std::vector<HostPort> ports;
  const auto read_container = [&](const Reader& container) {
    container.each({6, "ports"}, [&](const Reader& port) {
      int number = port.int32({2, "hostPort"}).value_or(0);
      if (number == 0 && all_on_host) number = port.int32({3, "containerPort"}).value_or(0);
      if (number <= 0) return;
      const std::string_view ip = port.text({5, "hostIP"});
      const std::string_view protocol = port.text({4, "protocol"});
      ports.push_back({.ip = Symbol(ip == "0.0.0.0" ? "" : ip),
                       .protocol = Symbol(protocol.empty() ? "TCP" : protocol),
                       .port = number});
    });
  };
  pod.spec.each(kInitContainers, [&](const Reader& container) {
    if (is_sidecar(container)) read_container(container);
  });
  pod.spec.each(kContainers, read_container);
  return ports;
}

// Narrows a selector by the pod's own values of the keys that a field lists.
void merge_label_keys(Selector& selector, const Reader& in, Field keys, Requirement::Operator op,
                      const Labels& labels) {
  if (selector.is_null) return;
  for (const Symbol& key : read_symbols(in, keys)) {
    if (const Symbol* value = labels.find(key)) require(selector, {key, op, {*value}});
  }
}

std::vector<AffinityTerm> read_affinity(const Reader& in, const PodShape& owner, bool is_template) {
  std::vector<AffinityTerm> terms;
  in.each(kRequired, [&](const Reader& term) {
    constexpr Field kNamespaceSelector{4, "namespaceSelector"};
    PodQuery query{.selector = read_selector(term, {1, "labelSelector"}),
                   .namespaces = read_symbols(term, {2, "namespaces"})};
    if (term.has(kNamespaceSelector)) {
      query.namespace_selector = read_selector(term, kNamespaceSelector);
    } else if (query.namespaces.empty()) {
      query.namespaces = {owner.ns};
    }
    // A stored pod had them merged when it was created, from the labels that it had then.
    if (is_template) {
      using enum Requirement::Operator;
      merge_label_keys(query.selector, term, {5, "matchLabelKeys"}, kIn, owner.labels);
      merge_label_keys(query.selector, term, {6, "mismatchLabelKeys"}, kNotIn, owner.labels);
    }
    terms.push_back({Interned(std::move(query)), term.symbol({3, "topologyKey"})});
  });
  return terms;
}

std::vector<Spread> read_spread(const Reader& spec, const PodShape& owner) {
  std::vector<Spread> constraints;
  spec.each({33, "topologySpreadConstraints"}, [&](const Reader& in) {
    if (in.text({3, "whenUnsatisfiable"}) != "DoNotSchedule") return;
    PodQuery query{.selector = read_selector(in, {4, "labelSelector"}), .namespaces = {owner.ns}};
    merge_label_keys(query.selector, in, {8, "matchLabelKeys"}, Requirement::Operator::kIn,
                     owner.labels);
    constraints.push_back({.pods = Interned(std::move(query)),
                           .topology_key = in.symbol({2, "topologyKey"}),
                           .max_skew = in.int32({1, "maxSkew"}).value_or(1),
                           .min_domains = in.int32({5, "minDomains"}).value_or(1),
                           .honour_affinity = in.text({6, "nodeAffinityPolicy"}) != "Ignore",
                           .honour_taints = in.text({7, "nodeTaintsPolicy"}) == "Honor"});
  });
  return constraints;
}

bool claims_devices(const PodSource& pod) {
  bool found = pod.status != nullptr && pod.status->has({18, "extendedResourceClaimStatus"});
  pod.spec.each({39, "resourceClaims"}, [&](const Reader&) { found = true; });
  return found;
}

bool restarts_all_containers(const Reader& spec) {
  bool found = false;
  for (const Field containers : {kInitContainers, kContainers}) {
    spec.each(containers, [&](const Reader& container) {
      container.each({25, "restartPolicyRules"}, [&](const Reader& rule) {
        found |= rule.text({1, "action"}) == "RestartAllContainers";
      });
    });
  }
  return found;
}

// Empty if bellows can evaluate all that the pod asks for.
std::string_view find_unevaluable(const PodSource& pod, const Resources& requests) {
  const auto names_device_class = [](const auto& request) {
    return request.first.str().starts_with("deviceclass.resource.kubernetes.io/");
  };
  if (claims_devices(pod) || std::ranges::any_of(requests.extended, names_device_class)) {
    return "device claims";
  }
  return {};
}

std::vector<Symbol> needed_features(const Reader& spec) {
  constexpr Field kHostUsers{37, "hostUsers"};
  std::vector<Symbol> features;
  if (restarts_all_containers(spec)) features.emplace_back("RestartAllContainersOnContainerExits");
  if (spec.flag(kHostNetwork) && spec.has(kHostUsers) && !spec.flag(kHostUsers)) {
    features.emplace_back("UserNamespacesHostNetworkSupport");
  }
  return features;
}

bool has_local_storage(const Reader& spec, std::string_view exempt_list) {
  bool found = false;
  spec.each({1, "volumes"}, [&](const Reader& volume) {
    constexpr Field kEmptyDir{2, "emptyDir"};
    const Reader source = volume.embedded(2);
    const bool is_local =
        source.has({1, "hostPath"}) ||
        (source.has(kEmptyDir) && source.child(kEmptyDir).text({1, "medium"}) != "Memory");
    if (found || !is_local) return;
    const std::string_view name = volume.text({1, "name"});
    found = std::ranges::none_of(split(exempt_list, ','),
                                 [&](std::string_view exempt) { return trim(exempt) == name; });
  });
  return found;
}

SafeToEvict parse_safe_to_evict(std::string_view text) {
  if (text == "true") return SafeToEvict::kYes;
  if (text == "on-completion") return SafeToEvict::kOnCompletion;
  // Only the exact word gives leave, but "False" is plainly meant to protect the pod.
  return lower(trim(text)) == "false" ? SafeToEvict::kNo : SafeToEvict::kUnsaid;
}

}  // namespace

NodeRules read_node_rules(const Reader& spec) {
  NodeRules rules{
      .node_selector = read_labels(spec, {7, "nodeSelector"}),
      .affinity = read_node_selector(spec.child(kAffinity).child({1, "nodeAffinity"}), kRequired)};
  rules.tolerations.reserve(2);  // Admission gives nearly every pod two.
  spec.each({22, "tolerations"},
            [&](const Reader& each) { rules.tolerations.push_back(read_toleration(each)); });
  return rules;
}

PodShape read_shape(const PodSource& pod, const Symbol& ns, NodeRules rules) {
  PodShape shape{.ns = ns,
                 .labels = read_labels(pod.metadata, kLabels),
                 .requests = read_requests(pod),
                 .node_rules = Interned(std::move(rules)),
                 .host_ports = read_host_ports(pod),
                 .volumes = Interned(read_pod_volumes(pod)),
                 .features = needed_features(pod.spec)};
  const Reader affinity = pod.spec.child(kAffinity);
  shape.affinity = read_affinity(affinity.child({2, "podAffinity"}), shape, pod.is_template);
  shape.anti_affinity =
      read_affinity(affinity.child({3, "podAntiAffinity"}), shape, pod.is_template);
  shape.spread = read_spread(pod.spec, shape);
  shape.unevaluable = Symbol(find_unevaluable(pod, shape.requests));
  return shape;
}

PodTraits read_traits(const PodSource& pod, WorkloadKind owner_kind, Symbol owner) {
  const std::string_view scheduler = pod.spec.text({19, "schedulerName"});
  const std::int64_t grace = pod.spec.integer({4, "terminationGracePeriodSeconds"}).value_or(30);
  PodTraits traits{.owner_kind = owner_kind,
                   .owner = std::move(owner),
                   .scheduler = Symbol(scheduler.empty() ? "default-scheduler" : scheduler),
                   .priority = pod.spec.int32({25, "priority"}),
                   .grace = std::chrono::seconds(std::clamp<std::int64_t>(grace, 0, INT32_MAX)),
                   .is_daemon = owner_kind == WorkloadKind::kDaemonSet};

  std::string_view exempt_volumes;
  pod.metadata.each_pair(kAnnotations, [&](std::string_view key, std::string_view value) {
    if (key == "kubernetes.io/config.mirror") traits.is_mirror = true;
    if (!key.starts_with(kAutoscalerPrefix)) return;
    key.remove_prefix(kAutoscalerPrefix.size());
    if (key == "safe-to-evict") traits.safe_to_evict = parse_safe_to_evict(value);
    if (key == "safe-to-evict-local-volumes") exempt_volumes = value;
    if (key == "enable-ds-eviction") traits.evict_daemon = value == "true";
    if (key == "daemonset-pod" && value == "true") traits.is_daemon = true;
    if (key == "pod-scale-up-delay") {
      traits.scale_up_delay = std::max<Duration>(parse_duration(trim(value)).value_or(0s), 0s);
    }
  });
  traits.has_local_storage = has_local_storage(pod.spec, exempt_volumes);
  return traits;
}

}  // namespace bellows
