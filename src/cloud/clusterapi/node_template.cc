#include "cloud/clusterapi/node_template.h"

#include <algorithm>

#include "base/text.h"
#include "cloud/common/template_tags.h"
#include "kube/decode/common.h"

namespace bellows::clusterapi {
namespace {

constexpr std::int64_t kDefaultMaxPods = 110;

// The scale-from-zero annotations of one group.
class Annotations {
 public:
  Annotations(const Scalable& group, std::vector<std::string>& problems)
      : group_(group), problems_(problems) {}

  std::string_view text(std::string_view name) const {
    const std::string* value = group_.tag(key(name));
    return value != nullptr ? trim(*value) : "";
  }

  void complain(std::string_view name, std::string_view why) const {
    problems_.push_back(fmt::format("{}: {}", key(name), why));
  }

  void read_amount(std::string_view name, std::string_view resource, Resources& into) const {
    if (text(name).empty()) return;
    const Result<Quantity> amount = Quantity::parse(text(name));
    if (!amount) return complain(name, amount.error().message);
    if (amount->milli() < 0) return complain(name, "it may not be negative");
    if (resource != "cpu" && resource != "memory" && resource != "ephemeral-storage" &&
        amount->milli() % 1000 != 0) {
      return complain(name, fmt::format("\"{}\" is not a whole number", text(name)));
    }
    into.set(Symbol(resource), *amount);
  }

  // `read` returns whether the item has the given form.
  void read_list(std::string_view name, std::string_view form,
                 absl::FunctionRef<bool(std::string_view)> read) const {
    for (const std::string_view item : split(text(name), ',')) {
      if (trim(item).empty() || read(trim(item))) continue;
      complain(name, fmt::format("\"{}\" is not of the form {}", trim(item), form));
    }
  }

 private:
  static std::string key(std::string_view name) {
    return fmt::format("capacity.cluster-autoscaler.kubernetes.io/{}", name);
  }

  const Scalable& group_;
  std::vector<std::string>& problems_;
};

// The text before and after the first separator.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const std::size_t at = std::min(text.find(separator), text.size());
  return {trim(text.substr(0, at)), trim(text.substr(std::min(at + 1, text.size())))};
}

// Cluster API copies these from a Machine to its Node.
bool reaches_node(std::string_view key) {
  const std::string_view domain = cut(key, '/').first;
  const auto is_under = [&](std::string_view parent) {
    return domain == parent || domain.ends_with(fmt::format(".{}", parent));
  };
  return domain == "node-role.kubernetes.io" || is_under("node-restriction.kubernetes.io") ||
         is_under("node.cluster.x-k8s.io");
}

Resources read_declared(const Annotations& annotations) {
  Resources declared;
  annotations.read_amount("cpu", "cpu", declared);
  annotations.read_amount("memory", "memory", declared);
  annotations.read_amount("ephemeral-disk", "ephemeral-storage", declared);
  annotations.read_amount("maxPods", "pods", declared);
  if (const std::string_view type = annotations.text("gpu-type"); !type.empty()) {
    annotations.read_amount("gpu-count", type, declared);
  } else if (const std::string_view count = annotations.text("gpu-count");
             !count.empty() && count != "0" && annotations.text("dra-driver").empty()) {
    annotations.complain("gpu-count", "it needs gpu-type, such as nvidia.com/gpu");
  }
  return declared;
}

void read_lists(const Annotations& annotations, NodeTemplate& node) {
  annotations.read_list("labels", "key=value", [&](std::string_view item) {
    const auto [key, value] = cut(item, '=');
    if (!item.contains('=') || !is_label_key(key) || !is_label_value(value)) return false;
    node.labels.set(Symbol(key), Symbol(value));
    return true;
  });
  annotations.read_list("taints", "key[=value]:NoSchedule, PreferNoSchedule or NoExecute",
                        [&](std::string_view item) {
                          const auto [pair, effect_text] = cut(item, ':');
                          const auto [key, value] = cut(pair, '=');
                          const std::optional<Effect> effect = parse_effect(effect_text);
                          if (!effect || !is_label_key(key)) return false;
                          add_taint(node, {Symbol(key), Symbol(value), *effect});
                          return true;
                        });
  annotations.read_list("csi-driver", "driver=limit", [&](std::string_view item) {
    const auto [driver, limit_text] = cut(item, '=');
    const std::int64_t limit = parse_integer(limit_text).value_or(-1);
    if (driver.empty() || limit < 0 || limit > INT32_MAX) return false;
    if (limit > 0) node.attach_limits[Symbol(driver)] = static_cast<int>(limit);
    return true;
  });
}

// Most clouds name a failure domain after its zone. A bare number, as on Azure, is no zone's name.
void add_zones(const std::vector<Symbol>& domains, NodeTemplate& node) {
  const auto is_number = [](const Symbol& domain) {
    return parse_integer(domain.str()).has_value();
  };
  if (std::ranges::any_of(domains, is_number)) return;
  if (domains.size() == 1) return node.guessed_labels.set(kZoneLabel, domains.front());
  if (node.labels.find(kZoneLabel) != nullptr) return;
  for (const Symbol& domain : domains) node.zones.emplace_back().set(kZoneLabel, domain);
}

}  // namespace

NodeTemplate make_node_template(const Scalable& group, const Infrastructure* infrastructure,
                                const Symbol& default_arch, std::vector<std::string>& problems) {
  const Annotations annotations(group, problems);
  NodeTemplate node{.machine_type = fmt::format("{}/{}", group.infrastructure_kind.name,
                                                group.infrastructure_name),
                    .declared = read_declared(annotations),
                    .taints = group.taints};

  if (infrastructure != nullptr) {
    node.capacity = infrastructure->capacity;
    node.labels = infrastructure->labels;
    if (!infrastructure->problem.empty()) {
      problems.push_back(fmt::format("{}: {}", node.machine_type, infrastructure->problem));
    }
  }
  for (const auto& [name, amount] : node.declared.non_zero()) node.capacity.set(name, amount);
  if (node.capacity.pods == 0 && node.capacity.cpu > 0 && node.capacity.memory > 0) {
    node.capacity.pods = kDefaultMaxPods;
  }

  node.guessed_labels.set(kOsLabel, Symbol("linux"));
  node.guessed_labels.set(kArchLabel, default_arch);
  for (const auto& [key, value] : group.machine_labels) {
    if (reaches_node(key.str())) node.labels.set(key, value);
  }
  read_lists(annotations, node);
  add_zones(group.failure_domains, node);
  return node;
}

}  // namespace bellows::clusterapi
