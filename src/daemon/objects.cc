#include "daemon/objects.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "kube/decode/decode.h"
#include "kube/decode/kinds.h"

namespace bellows {

ApiSelection selection_of(Kind kind, Wire wire) {
  const KindInfo& info = kind_info(kind);
  return {.resource = {std::string(info.group), std::string(split(info.api_version(), '/').back()),
                       std::string(info.resource)},
          .fields = kind == Kind::kPod ? "status.phase!=Succeeded,status.phase!=Failed" : "",
          .wire = wire};
}

std::optional<Change> change_of(Kind kind, const RawObject& object) {
  Decoded decoded = decode(kind, object.wire, object.bytes);
  if (decoded.fault) spdlog::warn("Cannot read all of an object: {}", decoded.fault->message);
  return std::move(decoded.change);
}

}  // namespace bellows
