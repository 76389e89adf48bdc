#pragma once

#include <string>

#include "control/explain/answer.h"
#include "kube/json.h"

namespace bellows {

// For a terminal. Control characters in what users wrote are replaced.
std::string reply_text(const explain::Reply& reply);

// docs/explain.md describes the fields. Adding one keeps the version.
Json reply_json(const explain::Reply& reply);
Json price_json(const Price& price);

}  // namespace bellows
