#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <yaml-cpp/yaml.h>

#include "base/result.h"

namespace bellows {

inline constexpr std::size_t kMaxConfigBytes = std::size_t{128} * 1024;

// One document, which is null if the text has only comments. Errors name the line.
Result<YAML::Node> parse_config_yaml(const std::string& text);

template <typename... Args>
std::unexpected<Error> invalid_at(const YAML::Node& node, fmt::format_string<Args...> format,
                                  Args&&... args) {
  return invalid("line {}: {}", node.Mark().line + 1,
                 fmt::format(format, std::forward<Args>(args)...));
}

// The text as a scalar that every YAML reader takes for that string, quoted only if need be.
std::string yaml_scalar(const std::string& text);

}  // namespace bellows
