#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/json.h"
#include "model/identity.h"
#include "playground/host/scratch.h"
#include "playground/host/wait.h"

namespace bellows::playground {

// Each document of a YAML stream, with numbers and booleans typed as kubectl would.
std::vector<Json> parse_manifests(std::string_view text);

// Beside the accessors of kube/json.h.
int count_at(const Json& object, JsonPath path);  // Zero if absent.
std::string name_of(const Json& object);
Uid uid_of(const Json& object);
bool is_deleting(const Json& object);
Json owner_reference(const Json& owner);

// Blocking calls to an API server, by path: "/api/v1/namespaces/default/pods/web". For one thread
// at a time. All but `request` throw when the server refuses.
class Api {
 public:
  explicit Api(const Path& kubeconfig);
  ~Api();

  Result<Json> request(std::string_view method, const std::string& path, const Json& body = {},
                       std::string_view content_type = "application/json");

  Json get(const std::string& path);
  std::optional<Json> find(const std::string& path);
  std::vector<Json> list(const std::string& path);
  Json post(const std::string& path, const Json& body);
  Json put(const std::string& path, const Json& body);
  Json patch(const std::string& path, const Json& merge_patch);
  void remove(const std::string& path);  // Without grace. Absence is fine.

  // Where an object lives, by its apiVersion, kind, namespace (else "default") and name.
  std::string path_of(const Json& object);

  // Creates or updates the object, then writes its status if it has one. Waits for a
  // CustomResourceDefinition to be served.
  Json apply(const Json& object);
  void apply_yaml(std::string_view documents);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bellows::playground
