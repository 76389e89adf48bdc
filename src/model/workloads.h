#pragma once

#include <map>
#include <utility>
#include <vector>

#include "model/change.h"
#include "model/index/catalog.h"

namespace bellows {

// The controllers of pods, and how many pods each has.
class Workloads {
 public:
  // These return whether anything differs.
  bool put(Workload workload);
  bool erase(Uid uid);

  void count_pod(const Pod& pod, int delta);

  const Workload* owner_of(const Pod& pod) const;
  std::vector<const Workload*> daemon_sets() const;
  std::vector<std::pair<const Workload*, int>> short_of_pods() const;

 private:
  using Key = std::pair<ScopedName, WorkloadKind>;

  const Workload* find(const Key& key) const;
  void index(const Workload& workload, bool present);
  void note_shortage(const Key& key, const Workload* workload);

  std::map<WorkloadKind, Catalog<Workload>> by_kind_;
  absl::flat_hash_map<Key, int> pod_counts_;
  std::map<ScopedName, const Workload*> daemon_sets_;
  std::map<Key, std::pair<const Workload*, int>> short_;
};

}  // namespace bellows
