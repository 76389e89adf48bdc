#pragma once

#include <optional>

#include "kube/resource.h"
#include "model/change.h"

namespace bellows {

inline const ApiResource kConfigMaps{"", "v1", "configmaps"};

// The objects of a kind that the model wants: all of them, but for pods that have finished.
ApiSelection selection_of(Kind kind, Wire wire);

// Decodes, and logs what could not be read.
std::optional<Change> change_of(Kind kind, const RawObject& object);

}  // namespace bellows
