#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/labels.h"

namespace bellows::clusterapi {

// Which groups the --node-group-auto-discovery specs take in. With no spec, all of them.
class Discovery {
 public:
  static Result<Discovery> parse(const std::vector<std::string>& specs);

  bool matches(const Symbol& ns, const Symbol& cluster, const Labels& labels) const;

  bool names(const Symbol& cluster) const;  // As a clusterName.

  // The namespaces to watch. One empty name stands for all.
  std::vector<Symbol> namespaces() const;

 private:
  struct Spec {
    Symbol ns;
    Symbol cluster;
    Selector labels;
  };

  static Result<Spec> parse_spec(std::string_view text);

  std::vector<Spec> specs_;
};

}  // namespace bellows::clusterapi
