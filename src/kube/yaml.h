#pragma once

#include "kube/json.h"

namespace bellows {

struct YamlReading {
  int first_line = 1;            // For errors.
  bool is_typed = false;         // As kubectl reads: unquoted, 3 is a number and yes is true.
  bool refuses_repeats = false;  // Of a key.
};

// parse_yaml, with a choice of how. Its limits are the same.
Result<Json> parse_yaml(std::string_view text, const YamlReading& how);

}  // namespace bellows
