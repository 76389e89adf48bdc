#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cloud/common/node_specs.h"
#include "cloud/gce/names.h"

namespace re2 {
class RE2;
}

namespace bellows::gce {

// What --nodes and --node-group-auto-discovery select.
class Discovery {
 public:
  // A malformed spec becomes a fault, unless no sound one is left.
  static Result<Discovery> parse(const std::vector<std::string>& nodes,
                                 const std::vector<std::string>& specs);

  // Whether groups are looked for in our own zone or region, and not only where --nodes says.
  bool searches_home() const { return !prefixes_.empty() || named_.empty(); }

  // Sets the selection and the bounds. Prefixes match at home only.
  void select(std::string_view name, bool is_at_home, Group& group) const;

  const NamedGroups& named() const { return named_; }  // By group ID.
  const SpecFaults& faults() const { return faults_; }

 private:
  struct Prefix {
    std::shared_ptr<const re2::RE2> pattern;
    Bounds bounds;
  };

  static Result<Prefix> parse_prefix(std::string_view spec);
  void add_named(const std::string& spec);

  NamedGroups named_;
  std::vector<Prefix> prefixes_;
  SpecFaults faults_;
};

}  // namespace bellows::gce
