#include "tests/fuzz/targets.h"

#include <fstream>

#include <sys/mman.h>

namespace bellows::fuzz {

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const auto table : {configuration_targets, kubernetes_targets, cloud_targets, aws_targets,
                           gce_targets, plugin_targets, recording_targets, simulate_targets}) {
    std::ranges::move(table(), std::back_inserter(targets));
  }
  return targets;
}

std::string file_with(std::string_view bytes) {
  static const std::string path = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace bellows::fuzz
