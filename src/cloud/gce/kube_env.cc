#include "cloud/gce/kube_env.h"

#include "base/text.h"
#include "kube/json.h"

namespace bellows::gce {
namespace {

std::string_view unquote(std::string_view text) {
  constexpr std::string_view kWrapping = " \t\r\n\"'";
  text.remove_prefix(std::min(text.find_first_not_of(kWrapping), text.size()));
  return text.substr(0, text.find_last_not_of(kWrapping) + 1);
}

std::string_view flag_value(std::string_view arguments, std::string_view flag) {
  const std::size_t start = arguments.find(flag);
  if (start == std::string_view::npos) return "";
  const std::string_view rest = arguments.substr(start + flag.size());
  return rest.substr(0, rest.find_first_of(" \t\r\n"));
}

}  // namespace

Result<KubeEnv> KubeEnv::parse(std::string_view yaml) {
  const auto map = parse_yaml(yaml);
  if (!map) return within("kube-env", map.error());
  if (!map->is_object() && !map->is_null()) return invalid("kube-env is not a YAML map");

  KubeEnv env;
  for (const std::string_view item : split(text_at(*map, {"AUTOSCALER_ENV_VARS"}), ';')) {
    const std::size_t equals = item.find('=');
    if (equals != std::string_view::npos) {
      env.variables_.emplace(trim(item.substr(0, equals)), unquote(item.substr(equals + 1)));
    } else if (!trim(item).empty()) {
      env.note("AUTOSCALER_ENV_VARS", fmt::format("\"{}\" is not name=value", trim(item)));
    }
  }
  env.variables_.emplace("node_labels", unquote(text_at(*map, {"NODE_LABELS"})));
  env.variables_.emplace("node_taints", unquote(text_at(*map, {"NODE_TAINTS"})));
  env.variables_.emplace("kube_reserved", unquote(flag_value(text_at(*map, {"KUBELET_TEST_ARGS"}),
                                                             "--kube-reserved=")));
  return env;
}

std::string_view KubeEnv::get(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::string_view() : found->second;
}

void KubeEnv::each_item(const std::string& name,
                        const std::function<Result<>(std::string_view)>& use) {
  for (const std::string_view item : split(get(name), ',')) {
    if (unquote(item).empty()) continue;
    if (const Result<> used = use(unquote(item)); !used) {
      note(name, fmt::format("{}: {}", unquote(item), used.error().message));
    }
  }
}

void KubeEnv::each_pair(const std::string& name,
                        const std::function<Result<>(std::string_view, std::string_view)>& use) {
  each_item(name, [&](std::string_view item) -> Result<> {
    const std::size_t sign = item.find_first_of("=<");  // A kubelet's thresholds have "<".
    if (sign == std::string_view::npos) return invalid("expected key=value");
    return use(unquote(item.substr(0, sign)), unquote(item.substr(sign + 1)));
  });
}

void KubeEnv::note(std::string_view name, std::string_view problem) {
  problems_.push_back(fmt::format("kube-env {}: {}", name, problem));
}

}  // namespace bellows::gce
