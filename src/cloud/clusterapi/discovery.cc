#include "cloud/clusterapi/discovery.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "kube/decode/common.h"

namespace bellows::clusterapi {

Result<Discovery::Spec> Discovery::parse_spec(std::string_view text) {
  const std::vector<std::string_view> halves = split(text, ':');
  if (halves.size() != 2 || trim(halves[0]) != "clusterapi") {
    return invalid("expected clusterapi:[namespace=NAME][,clusterName=NAME][,LABEL=VALUE]...");
  }
  Spec spec;
  for (const std::string_view item : split(halves[1], ',')) {
    if (trim(item).empty()) continue;
    const std::vector<std::string_view> sides = split(item, '=');
    if (sides.size() != 2) return invalid("\"{}\" is not of the form key=value", item);
    const Symbol key(trim(sides[0]));
    const Symbol value(trim(sides[1]));
    if (!is_label_key(key.str())) return invalid("\"{}\" is not a valid label key", key);
    if (!is_label_value(value.str())) return invalid("\"{}\" is not a valid {}", value, key);
    if (key == "namespace" || key == "clusterName") {
      Symbol& field = key == "namespace" ? spec.ns : spec.cluster;
      if (!field.empty() && field != value) {
        return invalid("{} is given twice; repeat the flag to name several", key);
      }
      field = value;
    } else {
      require(spec.labels, {.key = key, .values = {value}});
    }
  }
  return spec;
}

Result<Discovery> Discovery::parse(const std::vector<std::string>& specs) {
  Discovery discovery;
  for (const std::string& text : specs) {
    Result<Spec> spec = parse_spec(text);
    if (!spec) return within(fmt::format("--node-group-auto-discovery={}", text), spec.error());
    discovery.specs_.push_back(std::move(*spec));
  }
  if (specs.empty()) discovery.specs_.emplace_back();
  return discovery;
}

bool Discovery::matches(const Symbol& ns, const Symbol& cluster, const Labels& labels) const {
  return std::ranges::any_of(specs_, [&](const Spec& spec) {
    return (spec.ns.empty() || spec.ns == ns) &&
           (spec.cluster.empty() || spec.cluster == cluster) && spec.labels.matches(labels);
  });
}

bool Discovery::names(const Symbol& cluster) const {
  return std::ranges::any_of(specs_, [&](const Spec& spec) { return spec.cluster == cluster; });
}

std::vector<Symbol> Discovery::namespaces() const {
  std::set<Symbol> names;
  for (const Spec& spec : specs_) {
    if (spec.ns.empty()) return {Symbol()};
    names.insert(spec.ns);
  }
  return {names.begin(), names.end()};
}

}  // namespace bellows::clusterapi
