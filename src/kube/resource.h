#pragma once

#include <string>
#include <string_view>

#include "model/identity.h"

namespace bellows {

struct ApiResource {
  std::string group;  // Empty for the core group.
  std::string version;
  std::string plural;

  std::string name() const;  // "machines.cluster.x-k8s.io".
  bool operator==(const ApiResource&) const = default;
};

// One object or, without a name, a collection.
struct ApiPath {
  ApiResource resource;
  std::string ns;  // Empty for a cluster-scoped object, or for every namespace.
  std::string name;
  std::string subresource;

  std::string url() const;  // The path, escaped.

  // The RBAC rule that grants these verbs here: "list, watch".
  std::string rule(std::string_view verbs) const;
};

enum class Wire { kJson, kProtobuf };  // Custom resources have no protobuf.

// Some objects of one resource.
struct ApiSelection {
  ApiResource resource;
  std::string ns;  // Empty for every namespace.
  std::string labels;
  std::string fields;
  Wire wire = Wire::kJson;
};

// One object as the server sent it, valid only during the call that hands it over.
// In protobuf it is the object's own message, without the "k8s\0" envelope. In JSON it is the
// object's text, without padding, and may lack kind and apiVersion.
struct RawObject {
  Wire wire = Wire::kJson;
  std::string_view bytes;
  Uid uid;
  std::string_view version;  // Its resourceVersion.
};

}  // namespace bellows
