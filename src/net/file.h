#pragma once

#include <cstddef>
#include <string>

#include "base/result.h"

namespace bellows {

inline constexpr std::size_t kFileLimit = std::size_t{16} << 20;

// The exact bytes. Errors name the path; a missing file is kNotFound.
Result<std::string> read_bytes(const std::string& path, std::size_t limit = kFileLimit);

// As UTF-8 without a byte order mark. UTF-16 that has one is converted.
Result<std::string> read_file(const std::string& path, std::size_t limit = kFileLimit);

}  // namespace bellows
