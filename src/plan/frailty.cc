#include "plan/frailty.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/labels.h"

namespace bellows {
namespace {

// With no value, the label alone says so.
const std::array<std::pair<Symbol, std::string_view>, 8> kSpotLabels = {{
    {Symbol("cluster.x-k8s.io/interruptible"), ""},
    {Symbol("kubernetes.azure.com/scalesetpriority"), "spot"},
    {Symbol("kubernetes.azure.com/priority"), "spot"},
    {Symbol("eks.amazonaws.com/capacityType"), "spot"},
    {Symbol("karpenter.sh/capacity-type"), "spot"},
    {Symbol("node.kubernetes.io/lifecycle"), "spot"},
    {Symbol("cloud.google.com/gke-spot"), "true"},
    {Symbol("cloud.google.com/gke-preemptible"), "true"},
}};

constexpr std::array kBurstablePrefixes = {"standard_b", "t2.",      "t3.",      "t3a.",
                                           "t4g.",       "e2-micro", "e2-small", "e2-medium"};

}  // namespace

bool is_spot(const Group& group, const Node& node) {
  return group.is_spot || std::ranges::any_of(kSpotLabels, [&](const auto& label) {
           const Symbol* value = node.labels.find(label.first);
           return value != nullptr && (label.second.empty() || lower(value->str()) == label.second);
         });
}

bool is_burstable(const Group& group, const Node& node) {
  const std::string size = lower(node.labels.get(kInstanceTypeLabel).str());
  return group.is_burstable || std::ranges::any_of(kBurstablePrefixes, [&](const char* prefix) {
           return size.starts_with(prefix);
         });
}

}  // namespace bellows
