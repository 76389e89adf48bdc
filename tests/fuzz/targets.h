#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace bellows::fuzz {

// A parser of ours. The fuzzer and the tests of limits both go through this table.
struct Target {
  std::string_view name;
  bool (*accepts)(const std::string& input);  // Throws if a property is broken.
  std::vector<std::string> seeds;             // All are accepted.
};

std::vector<Target> all_targets();

std::vector<Target> configuration_targets();
std::vector<Target> kubernetes_targets();
std::vector<Target> cloud_targets();
std::vector<Target> aws_targets();
std::vector<Target> gce_targets();
std::vector<Target> plugin_targets();
std::vector<Target> recording_targets();
std::vector<Target> simulate_targets();

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

inline std::vector<std::string> lines_of(std::string_view input) {
  const std::vector<std::string_view> lines = split(input, '\n');
  return {lines.begin(), lines.end()};
}

// For a parser that takes a path. The file is in memory, and lasts until the next call.
std::string file_with(std::string_view bytes);

}  // namespace bellows::fuzz
