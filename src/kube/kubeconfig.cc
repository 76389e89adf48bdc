#include "kube/kubeconfig.h"

#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "kube/json.h"
#include "net/encoding.h"
#include "net/file.h"

namespace bellows {
namespace {

using Path = std::filesystem::path;

std::string string_at(const Json& json, JsonPath path) {
  return std::string(trim(text_at(json, path)));
}

// YAML 1.1, which kubectl reads, has more spellings than Go.
Result<bool> switch_at(const Json& json, std::string_view key) {
  const std::string text = lower(string_at(json, {key}));
  if (text == "true" || text == "yes" || text == "on") return true;
  if (text == "false" || text == "no" || text == "off" || text.empty()) return false;
  return invalid("{} must be true or false", key);
}

Result<std::string> server_url(std::string_view text) {
  while (text.ends_with('/')) text.remove_suffix(1);
  std::string url = fmt::format("{}{}", text.contains("://") ? "" : "https://", text);
  // It is logged, so it may hold no password.
  if (!origin_of(url) || split(url, '/').at(2).contains('@') || url.contains('?')) {
    return invalid("server must be a URL such as https://host:6443, with no user or query");
  }
  return url;
}

// The `kind` of that name in the list of `kind`s.
Result<Json> find_entry(const Json& config, const std::string& kind, std::string_view name) {
  for (const Json& entry : items_at(config, {kind + "s"})) {
    if (string_at(entry, {"name"}) == name) return value_at(entry, {kind});
  }
  return invalid("there is no {} named \"{}\"", kind, name);
}

// From `key`-data, else from the file that `key` names.
Result<> read_pem(const Json& entry, const std::string& key, const Path& folder,
                  std::string& into) {
  const std::string data = string_at(entry, {key + "-data"});
  const std::string file = string_at(entry, {key});
  if (data.empty() && file.empty()) return {};
  auto pem = data.empty() ? read_file(folder / file) : base64_decode(data);
  if (pem && !pem->contains("-----BEGIN ")) pem = invalid("not in PEM format");
  if (!pem) return within(data.empty() ? key : key + "-data", pem.error());
  into = *std::move(pem);
  return {};
}

Result<> read_cluster(const Json& cluster, const Path& folder, ClusterAccess& access) {
  const auto server = server_url(string_at(cluster, {"server"}));
  if (!server) return std::unexpected(server.error());
  const auto insecure = switch_at(cluster, "insecure-skip-tls-verify");
  if (!insecure) return std::unexpected(insecure.error());
  access.server = *server;
  access.route = {.server_name = string_at(cluster, {"tls-server-name"}),
                  .insecure = *insecure,
                  .proxy = string_at(cluster, {"proxy-url"})};
  auto read = read_pem(cluster, "certificate-authority", folder, access.route.ca_pem);
  if (*insecure && !access.route.ca_pem.empty()) {
    return invalid("insecure-skip-tls-verify cannot go with a certificate authority");
  }
  return read;
}

Result<ExecPlugin> read_plugin(const Json& exec, const Path& folder, const ClusterAccess& access) {
  ExecPlugin plugin{.command = string_at(exec, {"command"}),
                    .api_version = string_at(exec, {"apiVersion"}),
                    .install_hint = string_at(exec, {"installHint"})};
  if (plugin.command.empty() || plugin.api_version.empty()) {
    return invalid("exec needs a command and an apiVersion");
  }
  if (string_at(exec, {"interactiveMode"}) == "Always") {
    return invalid("exec has interactiveMode Always, but there is nobody to answer it");
  }
  if (plugin.command.contains('/')) plugin.command = folder / plugin.command;
  for (const Json& argument : items_at(exec, {"args"})) {
    plugin.arguments.emplace_back(text_at(argument, {}));
  }
  for (const Json& variable : items_at(exec, {"env"})) {
    plugin.environment[string_at(variable, {"name"})] = text_at(variable, {"value"});
  }

  const auto wants_cluster = switch_at(exec, "provideClusterInfo");
  if (!wants_cluster) return std::unexpected(wants_cluster.error());
  Json spec = {{"interactive", false}};
  if (*wants_cluster) {
    spec["cluster"] = {{"server", access.server},
                       {"tls-server-name", access.route.server_name},
                       {"insecure-skip-tls-verify", access.route.insecure},
                       {"certificate-authority-data", base64_encode(access.route.ca_pem)},
                       {"proxy-url", access.route.proxy}};
  }
  plugin.environment["KUBERNETES_EXEC_INFO"] =
      to_text({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
  return plugin;
}

Result<> read_user(const Json& user, const Path& folder, ClusterAccess& access) {
  if (!value_at(user, {"auth-provider"}).is_null()) {
    return invalid("auth-provider is not supported; use an exec plug-in, such as kubelogin");
  }
  // Ignoring these would act with more rights than the file means to give.
  if (!string_at(user, {"as"}).empty()) return invalid("impersonation (as) is not supported");

  HttpRoute& route = access.route;
  if (auto read = read_pem(user, "client-certificate", folder, route.cert_pem); !read) return read;
  if (auto read = read_pem(user, "client-key", folder, route.key_pem); !read) return read;
  if (route.cert_pem.empty() != route.key_pem.empty()) {
    return invalid("a client certificate and its key must be given together");
  }

  std::string token = string_at(user, {"token"});
  if (const std::string file = string_at(user, {"tokenFile"}); !file.empty()) {
    auto text = read_file(folder / file);
    if (text && trim(*text).empty()) text = invalid("{} is empty", file);
    if (text) token = trim(*text);
    if (token.empty()) return within("tokenFile", text.error());
  }
  if (!token.empty()) {
    access.headers["Authorization"] = "Bearer " + token;
  } else if (const std::string name = string_at(user, {"username"}); !name.empty()) {
    access.headers["Authorization"] =
        "Basic " + base64_encode(fmt::format("{}:{}", name, text_at(user, {"password"})));
  } else if (const Json& exec = value_at(user, {"exec"}); !exec.is_null()) {
    auto plugin = read_plugin(exec, folder, access);
    if (!plugin) return std::unexpected(plugin.error());
    access.plugin = *std::move(plugin);
  }
  return {};
}

Result<ClusterAccess> read_entries(const Json& cluster, const Json& user, const Path& folder) {
  ClusterAccess access;
  if (auto read = read_cluster(cluster, folder, access); !read)
    return within("cluster", read.error());

  // As with kubectl, no secret crosses a network in the clear.
  const Origin origin = *origin_of(access.server);
  if (!origin.is_tls && !origin.is_loopback()) return access;
  if (auto read = read_user(user, folder, access); !read) return within("user", read.error());
  return access;
}

Result<ClusterAccess> read_kubeconfig(std::string_view text, const ClusterSource& source) {
  const auto config = parse_yaml(text);
  if (!config) return std::unexpected(config.error());
  const std::string name =
      source.context.empty() ? string_at(*config, {"current-context"}) : source.context;
  if (name.empty()) return invalid("current-context is not set");

  const auto context = find_entry(*config, "context", name);
  if (!context) return std::unexpected(context.error());
  const auto cluster = find_entry(*config, "cluster", string_at(*context, {"cluster"}));
  if (!cluster) return std::unexpected(cluster.error());
  const std::string user_name = string_at(*context, {"user"});
  const auto user = user_name.empty() ? Json() : find_entry(*config, "user", user_name);
  if (!user) return std::unexpected(user.error());

  std::error_code ignored;
  const Path folder = std::filesystem::absolute(source.kubeconfig, ignored).parent_path();
  auto access = read_entries(*cluster, *user, folder);
  if (access) access->ns = string_at(*context, {"namespace"});
  return access;
}

Result<ClusterAccess> read_service_account(std::string_view server, const Path& folder) {
  auto access = read_entries({{"server", server}, {"certificate-authority", "ca.crt"}},
                             {{"tokenFile", "token"}}, folder);
  return access ? access : within("the pod's service account", access.error());
}

// As in upstream, the URL replaces only the address of the pod's own cluster, unless it says not.
Result<ClusterAccess> read_named_server(const ClusterSource& source) {
  const std::string_view given = source.server;
  const std::string_view address = given.substr(0, given.find('?'));
  bool as_pod = std::getenv("KUBERNETES_SERVICE_HOST") != nullptr;
  if (address.size() < given.size()) {
    const auto option = split(given.substr(address.size() + 1), '=');
    if (option.size() != 2 || option[0] != "inClusterConfig" || !parse_bool(option[1])) {
      return invalid("--kubernetes takes no option but inClusterConfig; use --kubeconfig");
    }
    as_pod = *parse_bool(option[1]);
  }
  const auto server = server_url(address);
  if (!server) return within("--kubernetes", server.error());
  if (!as_pod || !origin_of(*server)->is_tls) return ClusterAccess{.server = *server};
  return read_service_account(*server, source.service_account_folder);
}

Result<ClusterAccess> read_own_cluster(const ClusterSource& source) {
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr) {
    return invalid(
        "no kubeconfig was given, and this is not a pod: KUBERNETES_SERVICE_HOST and "
        "KUBERNETES_SERVICE_PORT are not set");
  }
  const std::string server = std::string_view(host).contains(':')
                                 ? fmt::format("[{}]:{}", host, port)
                                 : fmt::format("{}:{}", host, port);
  return read_service_account(server, source.service_account_folder);
}

}  // namespace

Result<ClusterAccess> read_access(const ClusterSource& source) {
  if (source.kubeconfig.empty()) {
    return source.server.empty() ? read_own_cluster(source) : read_named_server(source);
  }
  const auto text = read_file(source.kubeconfig);
  if (!text) return within("kubeconfig", text.error());
  auto access = read_kubeconfig(*text, source);
  return access ? access : within("kubeconfig " + source.kubeconfig, access.error());
}

}  // namespace bellows
