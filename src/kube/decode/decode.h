#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kube/decode/reader.h"
#include "model/change.h"

namespace bellows {

// One API object, as the model sees it.
struct Decoded {
  Uid uid;
  std::string resource_version;

  // Gone for a finished pod. Absent only when not even the object's identity could be read.
  std::optional<Change> change;

  // Names the object and the field that could not be read. The change then errs on the safe side:
  // a pod or node is marked unreadable, and a budget allows nothing in its namespace.
  std::optional<Error> fault;
};

// Protobuf is the bare message, without the "k8s" envelope. Never throws, whatever the bytes.
Decoded decode(Kind kind, Wire wire, std::string_view bytes);

// Reads the UID and the version alone, as a deletion or a bookmark needs. The change is Gone, or
// absent if the object has no UID.
Decoded decode_gone(Kind kind, Wire wire, std::string_view bytes);

}  // namespace bellows
