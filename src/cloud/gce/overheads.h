#pragma once

#include <cstdint>

// What is left of a machine's memory and disks once its image has booted, in bytes.
namespace bellows::gce {

struct Image {
  enum class System { kCos, kUbuntu, kWindows };

  System system = System::kCos;
  bool is_arm = false;
};

std::int64_t usable_memory(Image image, std::int64_t physical);
std::int64_t usable_boot_disk(Image image, std::int64_t gib);
std::int64_t usable_local_ssds(Image image, std::int64_t count);

}  // namespace bellows::gce
