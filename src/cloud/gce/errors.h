#pragma once

#include <optional>
#include <span>

#include "kube/json.h"
#include "net/http_client.h"

namespace bellows::gce {

Error error_of(const HttpResponse& refusal);

// What the errors of an operation, or of an instance's last attempt, come to, under upstream's
// codes. Nothing if there are none.
std::optional<Error> failure_of(std::span<const Json> errors);

inline constexpr std::string_view kOtherCode = "OTHER";

}  // namespace bellows::gce
