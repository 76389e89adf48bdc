#include <algorithm>

#include <absl/container/inlined_vector.h>

#include "kube/decode/pod_spec.h"

namespace bellows {
namespace {

constexpr Field kLimits{1, "limits"};
constexpr Field kRequests{2, "requests"};

// Exact amounts by name. The scheduler rounds up only after it has summed the pod.
class Amounts {
 public:
  using Entry = std::pair<std::string_view, Quantity>;

  Amounts() = default;
  Amounts(const Reader& parent, Field field) {
    parent.each_quantity(field, [&](std::string_view name, Quantity amount) {
      entries_.emplace_back(name, amount);
    });
  }

  bool has(std::string_view name) const {
    return std::ranges::find(*this, name, &Entry::first) != end();
  }
  Quantity& operator[](std::string_view name) {
    const auto found = std::ranges::find(entries_, name, &Entry::first);
    return found != entries_.end() ? found->second : entries_.emplace_back(name, Quantity()).second;
  }
  void add(const Amounts& other) {
    for (const auto& [name, amount] : other) (*this)[name] = (*this)[name] + amount;
  }
  void raise_to(const Amounts& other) {
    for (const auto& [name, amount] : other) (*this)[name] = std::max((*this)[name], amount);
  }

  const Entry* begin() const { return entries_.begin(); }
  const Entry* end() const { return entries_.end(); }

 private:
  absl::InlinedVector<Entry, 4> entries_;
};

// What the kubelet has granted, which differs from the spec while a pod is resized in place.
class Granted {
 public:
  explicit Granted(const Reader* status) {
    if (status == nullptr) return;
    const auto note_container = [&](const Reader& container) {
      note(container.text({1, "name"}), container, {11, "resources"}, {10, "allocatedResources"});
    };
    status->each({8, "containerStatuses"}, note_container);
    status->each({10, "initContainerStatuses"}, note_container);
    note(kWholePod, *status, {20, "resources"}, {19, "allocatedResources"});
    if (by_name_.empty()) return;
    status->each({2, "conditions"}, [&](const Reader& condition) {
      if (condition.text({1, "type"}) != "PodResizePending") return;
      is_infeasible_ = condition.text({5, "reason"}) == "Infeasible";
    });
  }

  static constexpr std::string_view kWholePod = "/";  // No container has this name.

  Amounts settle(std::string_view name, Amounts wanted) const {
    const auto found = std::ranges::find(by_name_, name, &Grant::first);
    if (found == by_name_.end()) return wanted;
    if (is_infeasible_) return found->second;
    wanted.raise_to(found->second);
    return wanted;
  }

 private:
  using Grant = std::pair<std::string_view, Amounts>;

  void note(std::string_view name, const Reader& status, Field resources, Field allocated) {
    if (!status.has(resources)) return;
    by_name_.emplace_back(name, Amounts(status.child(resources), kRequests))
        .second.raise_to(Amounts(status, allocated));
  }

  absl::InlinedVector<Grant, 4> by_name_;
  bool is_infeasible_ = false;
};

Amounts wanted_by(const Reader& container, bool is_template) {
  const Reader resources = container.child({8, "resources"});
  Amounts wanted(resources, kRequests);
  if (is_template) {
    for (const auto& [name, limit] : Amounts(resources, kLimits)) {
      if (!wanted.has(name)) wanted[name] = limit;
    }
  }
  return wanted;
}

Amounts sum_containers(const PodSource& pod, const Granted& granted) {
  const auto running = [&](const Reader& container) {
    return granted.settle(container.text({1, "name"}), wanted_by(container, pod.is_template));
  };
  Amounts total;
  Amounts peak;
  pod.spec.each(kInitContainers, [&](const Reader& container) {
    if (is_sidecar(container)) return total.add(running(container));
    Amounts meanwhile = wanted_by(container, pod.is_template);
    meanwhile.add(total);
    peak.raise_to(meanwhile);
  });
  pod.spec.each(kContainers, [&](const Reader& container) { total.add(running(container)); });
  total.raise_to(peak);
  return total;
}

void apply_pod_level(const PodSource& pod, const Granted& granted, Amounts& total) {
  const Reader resources = pod.spec.child({40, "resources"});
  Amounts wanted(resources, kRequests);
  if (pod.is_template) {
    // A limit stands in for a request that no container makes. Huge pages always ask their limit.
    for (const auto& [name, limit] : Amounts(resources, kLimits)) {
      if (!wanted.has(name) && (!total.has(name) || name.starts_with("hugepages-"))) {
        wanted[name] = limit;
      }
    }
  }
  Amounts settled = granted.settle(Granted::kWholePod, wanted);
  for (const auto& [name, amount] : wanted) {
    if (name == "cpu" || name == "memory" || name.starts_with("hugepages-")) {
      total[name] = settled[name];
    }
  }
}

}  // namespace

bool is_sidecar(const Reader& init_container) {
  return init_container.text({24, "restartPolicy"}) == "Always";
}

Resources read_requests(const PodSource& pod) {
  const Granted granted(pod.status);
  Amounts total = sum_containers(pod, granted);
  apply_pod_level(pod, granted, total);
  total.add(Amounts(pod.spec, {32, "overhead"}));

  static const Symbol kCpu("cpu");  // Held, so that each pod does not intern them anew.
  static const Symbol kMemory("memory");
  Resources requests;
  for (const auto& [name, amount] : total) {
    requests.set(name == "cpu" ? kCpu : name == "memory" ? kMemory : Symbol(name), amount);
  }
  requests.pods = 1;
  return requests;
}

}  // namespace bellows
