#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "control/memory.h"

namespace bellows {

// The status ConfigMap's data key for the memory.
inline constexpr std::string_view kMemoryKey = "bellows-memory";

// A ConfigMap holds 1 MiB, which the memory shares with the page and the last good rules.
inline constexpr std::size_t kMaxMemoryBytes = std::size_t{384} * 1024;

// Versioned JSON. What does not fit is left out, starting with what is cheapest to learn again.
std::string encode_memory(const Memory& memory, std::size_t max_bytes = kMaxMemoryBytes);

// Fails on an unknown version or any damage. The caller reports that and starts without memory.
Result<Memory> decode_memory(std::string_view text);

}  // namespace bellows
