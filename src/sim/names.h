#pragma once

#include <string_view>

#include "model/identity.h"

namespace bellows::sim {

// The same text always gives the same UID.
inline Uid uid_of(std::string_view text) {
  std::uint64_t hash = 14695981039346656037U;
  for (const char letter : text)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 1099511628211U;
  return {.high = text.size(), .low = hash};
}

inline ObjectRef make_ref(std::string_view name, std::string_view ns = "default") {
  return {uid_of(fmt::format("{}/{}", ns, name)), Symbol(ns), std::string(name)};
}

}  // namespace bellows::sim
