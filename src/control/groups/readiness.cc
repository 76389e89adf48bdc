#include "control/groups/readiness.h"

#include <algorithm>
#include <array>
#include <span>

namespace bellows {
namespace {

constexpr std::string_view kStartupPrefix = "startup-taint.cluster-autoscaler.kubernetes.io/";
constexpr std::string_view kIgnorePrefix = "ignore-taint.cluster-autoscaler.kubernetes.io/";
constexpr std::string_view kStatusPrefix = "status-taint.cluster-autoscaler.kubernetes.io/";

// These trail the conditions, and pods cannot land until they have gone too.
constexpr auto kUnreadyTaints = std::to_array<std::string_view>({
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.cloudprovider.kubernetes.io/uninitialized",
});

constexpr auto kConditionTaints = std::to_array<std::string_view>({
    "node.kubernetes.io/unschedulable",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/pid-pressure",
    "node.cloudprovider.kubernetes.io/shutdown",
    "cloud.google.com/impending-node-termination",
    "NodeWithImpairedVolumes",
});

// Cluster API sets the first until it has synced a new node's labels, the second in a rollout.
constexpr std::string_view kClusterApiStartup = "node.cluster.x-k8s.io/uninitialized";
constexpr std::string_view kClusterApiStatus = "node.cluster.x-k8s.io/outdated-revision";

bool is_among(const Taint& taint, const auto& keys) {
  return std::ranges::find(keys, taint.key.str()) != keys.end();
}

bool is_built_in(const Taint& taint) {
  return taint.key == kDeletionTaint || taint.key == kCandidateTaint ||
         is_among(taint, kUnreadyTaints) || is_among(taint, kConditionTaints);
}

}  // namespace

bool offers_each(const Node& node, const Resources& expected) {
  return std::ranges::all_of(expected.extended, [&](const auto& resource) {
    return node.allocatable.get(resource.first) > 0;
  });
}

Readiness::Readiness(ForecastOptions options, Symbol gpu_label)
    : options_(std::move(options)), gpu_label_(std::move(gpu_label)) {}

bool Readiness::is_usable(const Node& node) const { return has_started(node) && !lacks_gpu(node); }

bool Readiness::only_lacks_gpu(const Node& node) const {
  return has_started(node) && lacks_gpu(node);
}

bool Readiness::is_passing(const Taint& taint) const {
  return is_built_in(taint) || is_startup(taint) || is_status(taint);
}

std::string Readiness::taint_type(const Taint& taint) const {
  if (is_built_in(taint)) return taint.key.str();
  if (taint.key.str().starts_with(kIgnorePrefix)) return std::string(kIgnorePrefix);
  if (is_startup(taint)) return "startup-taint";
  return is_status(taint) ? "status-taint" : "other";
}

bool Readiness::has_started(const Node& node) const {
  return node.ready && std::ranges::none_of(node.taints, [&](const Taint& taint) {
           return is_among(taint, kUnreadyTaints) || (!node.cordoned && is_startup(taint));
         });
}

bool Readiness::lacks_gpu(const Node& node) const {
  return !node.cordoned && node.labels.find(gpu_label_) != nullptr &&
         gpu_count(node.allocatable) == 0;
}

bool Readiness::is_startup(const Taint& taint) const {
  const std::string& key = taint.key.str();
  return key.starts_with(kStartupPrefix) || key.starts_with(kIgnorePrefix) ||
         key == kClusterApiStartup || is_among(taint, options_.startup_taints) ||
         std::ranges::any_of(options_.startup_taint_prefixes,
                             [&](const std::string& prefix) { return key.starts_with(prefix); });
}

bool Readiness::is_status(const Taint& taint) const {
  return taint.key.str().starts_with(kStatusPrefix) || taint.key == kClusterApiStatus ||
         is_among(taint, options_.status_taints);
}

}  // namespace bellows
