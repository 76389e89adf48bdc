#include "model/workloads.h"

#include <functional>

namespace bellows {

bool Workloads::put(Workload workload) {
  Catalog<Workload>& catalog = by_kind_[workload.kind];
  return catalog.put(std::move(workload), std::bind_front(&Workloads::index, this));
}

bool Workloads::erase(Uid uid) {
  for (auto& [kind, catalog] : by_kind_) {
    if (catalog.erase(uid, std::bind_front(&Workloads::index, this))) return true;
  }
  return false;
}

void Workloads::index(const Workload& workload, bool present) {
  const ScopedName name = workload.ref.scoped_name();
  if (workload.kind != WorkloadKind::kDaemonSet) {
    note_shortage({name, workload.kind}, present ? &workload : nullptr);
  } else if (present) {
    daemon_sets_.emplace(name, &workload);
  } else {
    daemon_sets_.erase(name);
  }
}

void Workloads::count_pod(const Pod& pod, int delta) {
  const WorkloadKind kind = pod.traits->owner_kind;
  if (kind == WorkloadKind::kNone) return;
  // Only a StatefulSet waits for a terminating pod to go before it makes the next.
  if (pod.is_terminating() && kind != WorkloadKind::kStatefulSet) return;
  const Key key{{pod.ref.ns, pod.traits->owner}, kind};
  const int count = pod_counts_[key] += delta;
  if (count == 0) pod_counts_.erase(key);
  note_shortage(key, find(key));
}

void Workloads::note_shortage(const Key& key, const Workload* workload) {
  const int lacking = workload != nullptr ? workload->replicas - value_under(pod_counts_, key) : 0;
  if (lacking > 0) {
    short_[key] = {workload, lacking};
  } else {
    short_.erase(key);
  }
}

const Workload* Workloads::find(const Key& key) const {
  const auto catalog = by_kind_.find(key.second);
  return catalog == by_kind_.end() ? nullptr : catalog->second.find(key.first);
}

const Workload* Workloads::owner_of(const Pod& pod) const {
  return find({{pod.ref.ns, pod.traits->owner}, pod.traits->owner_kind});
}

std::vector<const Workload*> Workloads::daemon_sets() const {
  std::vector<const Workload*> all;
  all.reserve(daemon_sets_.size());
  for (const auto& [name, workload] : daemon_sets_) all.push_back(workload);
  return all;
}

std::vector<std::pair<const Workload*, int>> Workloads::short_of_pods() const {
  std::vector<std::pair<const Workload*, int>> all;
  all.reserve(short_.size());
  for (const auto& [key, shortage] : short_) all.push_back(shortage);
  return all;
}

}  // namespace bellows
