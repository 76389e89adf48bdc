#pragma once

#include <string>
#include <vector>

#include "kube/decode/kinds.h"
#include "kube/json.h"
#include "tests/fit/dice.h"

// Random clusters as API objects, valid enough for a real API server. Names come from small sets,
// so that selectors, ports and volumes collide often.
namespace bellows::test {

struct Generated {
  Kind kind = Kind::kPod;
  Json json;
};

struct Size {
  int nodes = 0;
  int running = 0;  // Pods on nodes.
  int waiting = 0;  // Pods without one.
};

// An owner comes before what names its UID. Running pods' unbound claims are theirs alone.
std::vector<Generated> generate_cluster(std::uint64_t seed, Size size);

// The RuntimeClass that pods with overhead name.
Json sandbox_class();

// The rest is shared by the generator's files.
class Generator {
 public:
  Generator(std::uint64_t seed, Size size) : dice_(seed), size_(size) {}

  std::vector<Generated> cluster() &&;

 private:
  Json& add(Kind kind, const std::string& name, const std::string& ns, Json fields);
  std::string node_name() { return dice_.numbered("node-", size_.nodes); }
  std::string zone() { return dice_.numbered("zone-", 3); }

  void add_node(const std::string& name);
  void add_pod(const std::string& name, bool running);
  Json container(const std::string& name, bool running);
  Json resources(bool running);
  Json resize_status(const Json& spec);
  Json node_term();
  Json toleration();
  Json pod_selector();
  Json affinity_term(bool running);
  Json spread(const std::string& key);

  void add_storage();
  void add_csi_node(const std::string& node);
  Json& add_volume(const std::string& name, const std::string& storage_class);
  Json& add_claim(const std::string& name, const std::string& ns, const std::string& storage_class);
  void add_bound_claim(const std::string& name, const std::string& ns);
  void add_waiting_claim(const std::string& name, const std::string& ns);
  Json pod_volume(const std::string& name, bool running);
  Json inline_disk();
  void add_own_claims(const Json& pod);

  Dice dice_;
  Size size_;
  std::vector<Generated> objects_;
};

inline constexpr std::array<const char*, 3> kNamespaces{"red", "green", "blue"};

inline Json list_of(Json item) { return Json::array({std::move(item)}); }

inline Json requirement(const std::string& key, const std::string& op,
                        const std::vector<std::string>& values = {}) {
  return {{"key", key}, {"operator", op}, {"values", values}};
}

}  // namespace bellows::test
