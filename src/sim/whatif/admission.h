#pragma once

#include "kube/decode/kinds.h"
#include "sim/whatif/manifests.h"

namespace bellows::sim::whatif {

// The API server's part in reading a manifest: identities, defaults and priorities.
class Admission {
 public:
  // Takes note of PriorityClasses and LimitRanges. Returns whether it was one.
  bool learn(const Manifest& manifest);

  // `object` is the manifest's, or one made from it. A fault is reported at its line.
  Result<Change> admit(Kind kind, const Manifest& manifest, Json object);

  // Those that pods name and no manifest defines.
  const std::set<std::string>& missing_classes() const { return missing_classes_; }

 private:
  void fill_in(Json& pod_spec, const std::string& ns);

  std::map<std::string, std::int64_t, std::less<>> priorities_;  // The default is under "".
  std::multimap<std::string, Json> container_limits_;            // By namespace.
  std::set<std::string> missing_classes_;
};

std::string namespace_of(const Manifest& manifest);

}  // namespace bellows::sim::whatif
