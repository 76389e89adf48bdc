#include "fit/node_filters.h"

#include <algorithm>

#include "fit/describe.h"

namespace bellows {
namespace {

const Taint kCordon{.key = Symbol("node.kubernetes.io/unschedulable")};
const Symbol kCpu("cpu");
const Symbol kMemory("memory");
const Symbol kEphemeralStorage("ephemeral-storage");

std::string unmet(const NodeRules& rules, const Node& node) {
  for (const auto& [key, wanted] : rules.node_selector) {
    const Symbol* value = node.labels.find(key);
    if (value == nullptr) return fmt::format("needs {}={}, has no such label", key, wanted);
    if (*value != wanted) return fmt::format("needs {}={}, has {}", key, wanted, *value);
  }
  return "needs " + describe(*rules.affinity);
}

bool clash(const HostPort& a, const HostPort& b) {
  return a.port == b.port && a.protocol == b.protocol &&
         (a.ip.empty() || b.ip.empty() || a.ip == b.ip);
}

std::int64_t left(std::int64_t allocatable, std::int64_t requested) {
  return allocatable > requested ? allocatable - std::max<std::int64_t>(requested, 0) : 0;
}

}  // namespace

bool passes_rules(const NodeRules& rules, const Node& node, Explanation why) {
  if (node.cordoned && !rules.tolerates(kCordon)) {
    return why.refuse(Filter::kNodeUnschedulable, "node(s) were unschedulable", "it is cordoned");
  }
  if (const Taint* taint = rules.untolerated(node)) {
    return why.is_wanted() &&
           why.refuse(Filter::kTaintToleration, "node(s) had untolerated taint(s)", "{}",
                      describe(*taint));
  }
  if (rules.selects(node)) return true;
  return why.is_wanted() &&
         why.refuse(Filter::kNodeAffinity, "node(s) didn't match Pod's node affinity/selector",
                    "{}", unmet(rules, node));
}

bool passes_ports(const PodShape& shape, std::span<const HostPort> in_use, Explanation why) {
  for (const HostPort& wanted : shape.host_ports) {
    if (std::ranges::any_of(in_use, [&](const HostPort& used) { return clash(wanted, used); })) {
      return why.refuse(Filter::kNodePorts,
                        "node(s) didn't have free ports for the requested pod ports",
                        "{}/{} is in use", wanted.port, wanted.protocol);
    }
  }
  return true;
}

bool passes_resources(const Resources& requests, const Resources& allocatable,
                      const Resources& requested, Explanation why) {
  if (requests.pods > left(allocatable.pods, requested.pods)) {
    return why.refuse(Filter::kNodeResourcesFit, "Too many pods", "has {} of at most {}",
                      requested.pods, allocatable.pods);
  }
  const auto enough = [&](const Symbol& name, std::int64_t wanted, std::int64_t free) {
    if (wanted <= free) return true;
    return why.is_wanted() &&
           why.refuse(Filter::kNodeResourcesFit, "Insufficient " + name.str(), "needs {}, {} free",
                      describe_amount(name, wanted), describe_amount(name, free));
  };
  const auto enough_of = [&](const Symbol& name, std::int64_t Resources::* amount) {
    return enough(name, requests.*amount, left(allocatable.*amount, requested.*amount));
  };
  return enough_of(kCpu, &Resources::cpu) && enough_of(kMemory, &Resources::memory) &&
         enough_of(kEphemeralStorage, &Resources::ephemeral_storage) &&
         std::ranges::all_of(requests.extended, [&](const auto& each) {
           const auto& [name, wanted] = each;
           return enough(name, wanted, left(allocatable.get(name), requested.get(name)));
         });
}

bool passes_features(const PodShape& shape, const Node& node, Explanation why) {
  return std::ranges::all_of(shape.features, [&](const Symbol& feature) {
    return std::ranges::count(node.features, feature) > 0 ||
           why.refuse(Filter::kNodeDeclaredFeatures, "node(s) didn't match Pod's required features",
                      "does not declare {}", feature);
  });
}

}  // namespace bellows
