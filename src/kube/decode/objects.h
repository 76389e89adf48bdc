#pragma once

#include "kube/decode/reader.h"
#include "model/change.h"

// A reader for each kind. It takes the whole object, and the identity already read from it.
namespace bellows {

struct ApiObject {
  const Reader& body;
  const Reader& metadata;
  ObjectRef ref;
};

Change read_pod(ApiObject object);
Node read_node(const ApiObject& object);
Budget read_budget(ApiObject object);
Workload read_workload(ApiObject object, WorkloadKind kind);

}  // namespace bellows
