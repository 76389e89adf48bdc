#pragma once

#include "kube/decode/objects.h"
#include "kube/decode/pod_spec.h"

namespace bellows {

// For the seven kinds of storage object.
Change read_storage(Kind kind, const ApiObject& object);

PodVolumes read_pod_volumes(const PodSource& pod);

}  // namespace bellows
