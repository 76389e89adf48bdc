#include "playground/cluster/api.h"

#include <yaml-cpp/yaml.h>

#include "playground/cluster/connection.h"

namespace bellows::playground {
namespace {

Json to_json(const YAML::Node& node) {
  if (node.IsMap()) {
    Json object = Json::object();
    for (const auto& entry : node) object[entry.first.Scalar()] = to_json(entry.second);
    return object;
  }
  if (node.IsSequence()) {
    Json array = Json::array();
    for (const auto& item : node) array.push_back(to_json(item));
    return array;
  }
  if (!node.IsScalar()) return nullptr;
  const std::string& text = node.Scalar();
  if (node.Tag() != "?") return text;  // It was quoted.
  if (text.size() > 1 && text[0] == '0' && text.find_first_not_of("01234567") == text.npos) {
    return std::stoll(text, nullptr, 8);  // A file mode.
  }
  Json typed = Json::parse(text, nullptr, false);
  return typed.is_number() || typed.is_boolean() ? typed : Json(text);
}

}  // namespace

std::vector<Json> parse_manifests(std::string_view text) {
  std::vector<Json> documents;
  for (const YAML::Node& document : YAML::LoadAll(std::string(text))) {
    if (!document.IsNull()) documents.push_back(to_json(document));
  }
  return documents;
}

int count_at(const Json& object, JsonPath path) {
  return static_cast<int>(integer_at(object, path).value_or(0));
}

std::string name_of(const Json& object) {
  return std::string(text_at(object, {"metadata", "name"}));
}

bool is_deleting(const Json& object) {
  return !text_at(object, {"metadata", "deletionTimestamp"}).empty();
}

Uid uid_of(const Json& object) { return must(Uid::parse(text_at(object, {"metadata", "uid"}))); }

Json owner_reference(const Json& owner) {
  return {{"apiVersion", owner["apiVersion"]},
          {"kind", owner["kind"]},
          {"name", name_of(owner)},
          {"uid", owner["metadata"]["uid"]},
          {"controller", true}};
}

struct Api::State {
  Connection connection;
  std::map<std::string, Json> discovery;  // By the path of a group and version.

  Result<Json> send(Call call) { return connection.loop.run(connection.send(std::move(call))); }
};

Api::Api(const Path& kubeconfig) : state_(new State{Connection(kubeconfig)}) {}
Api::~Api() = default;

Result<Json> Api::request(std::string_view method, const std::string& path, const Json& body,
                          std::string_view content_type) {
  return state_->send({std::string(method), path, body, std::string(content_type)});
}

Json Api::get(const std::string& path) { return must(request("GET", path)); }

std::optional<Json> Api::find(const std::string& path) {
  Result<Json> object = request("GET", path);
  if (!object && object.error().kind == ErrorKind::kNotFound) return std::nullopt;
  return std::optional<Json>(std::in_place, must(std::move(object)));
}

std::vector<Json> Api::list(const std::string& path) {
  Json items = std::move(get(path)["items"]);
  return items.is_array() ? std::move(items.get_ref<Json::array_t&>()) : std::vector<Json>();
}

Json Api::post(const std::string& path, const Json& body) {
  return must(request("POST", path, body));
}

Json Api::put(const std::string& path, const Json& body) {
  return must(request("PUT", path, body));
}

Json Api::patch(const std::string& path, const Json& merge_patch) {
  return must(request("PATCH", path, merge_patch, kMergePatch));
}

void Api::remove(const std::string& path) {
  Result<Json> outcome = state_->send(deletion(path));
  if (!outcome && outcome.error().kind != ErrorKind::kNotFound) must(std::move(outcome));
}

std::string Api::path_of(const Json& object) {
  const std::string_view version = text_at(object, {"apiVersion"});
  const std::string_view kind = text_at(object, {"kind"});
  const std::string root = fmt::format("/{}/{}", version.contains('/') ? "apis" : "api", version);
  Json& served = state_->discovery[root];
  const auto look_up = [&]() -> const Json* {
    for (const Json& resource : items_at(served, {"resources"})) {
      if (text_at(resource, {"kind"}) == kind && !text_at(resource, {"name"}).contains('/')) {
        return &resource;
      }
    }
    return nullptr;
  };
  if (look_up() == nullptr) served = find(root).value_or(Json());
  const Json* resource = look_up();
  if (resource == nullptr) give_up("the server has no kind {} in {}", kind, version);

  std::string scope;
  if (bool_at(*resource, {"namespaced"}) == true) {
    const std::string_view space = text_at(object, {"metadata", "namespace"});
    scope = fmt::format("/namespaces/{}", space.empty() ? "default" : space);
  }
  return fmt::format("{}{}/{}/{}", root, scope, text_at(*resource, {"name"}), name_of(object));
}

Json Api::apply(const Json& object) {
  const std::string path = path_of(object);
  Json stored = must(request("PATCH", path + "?fieldManager=playground&force=true", object,
                             "application/apply-patch+yaml"));
  if (text_at(object, {"kind"}) == "CustomResourceDefinition") {
    const Json& spec = stored["spec"];
    const auto served = [&](const Json& version) {
      const Result<Json> group = request(
          "GET", fmt::format("/apis/{}/{}", text_at(spec, {"group"}), text_at(version, {"name"})));
      const auto is_ours = [&](const Json& resource) {
        return text_at(resource, {"name"}) == text_at(spec, {"names", "plural"});
      };
      return bool_at(version, {"served"}) == false ||
             (group && std::ranges::any_of(items_at(*group, {"resources"}), is_ours));
    };
    if (!wait_until([&] { return std::ranges::all_of(items_at(spec, {"versions"}), served); })) {
      give_up("{} is not served", name_of(object));
    }
  } else if (const Json& status = value_at(object, {"status"}); !status.empty()) {
    Result<Json> written = request("PATCH", path + "/status", {{"status", status}}, kMergePatch);
    // A kind without the subresource has taken its status already.
    if (written || written.error().kind != ErrorKind::kNotFound) return must(std::move(written));
  }
  return stored;
}

void Api::apply_yaml(std::string_view documents) {
  for (const Json& object : parse_manifests(documents)) apply(object);
}

}  // namespace bellows::playground
