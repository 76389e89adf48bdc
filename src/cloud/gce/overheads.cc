#include "cloud/gce/overheads.h"

#include <algorithm>
#include <array>

#include "base/quantity.h"

namespace bellows::gce {
namespace {

using enum Image::System;

constexpr std::int64_t kLocalSsdSize = 375 * kGiB;

// In KiB, for 1 to 8 disks, for up to 16, and for more.
using SsdOverheads = std::array<std::int64_t, 10>;
constexpr SsdOverheads kOnCos = {7289472,  13725224, 20031312, 26332924, 32634536,
                                 38946604, 45254008, 51556096, 52837800, 78686620};
constexpr SsdOverheads kOnUbuntu = {7219840,  13651496, 19953488, 26255100, 32556712,
                                    38860588, 45163896, 51465984, 52747688, 78601704};

std::int64_t share(double factor, std::int64_t amount) {
  return static_cast<std::int64_t>(factor * static_cast<double>(amount));
}

}  // namespace

std::int64_t usable_memory(Image image, std::int64_t physical) {
  if (image.system == kWindows) return physical;
  std::int64_t kernel = physical / 64 + 16 * kMiB + std::min(share(0.00175, physical), 248 * kMiB);
  if (physical > 3 * kGiB) kernel += 64 * kMiB;
  if (physical <= 8 * kGiB) kernel += 8 * kMiB;
  if (image.system == kUbuntu) kernel += 4 * kMiB;
  if (image.system == kCos && image.is_arm) kernel = share(0.9971, kernel);
  return std::max<std::int64_t>(physical - kernel, 0);
}

std::int64_t usable_boot_disk(Image image, std::int64_t gib) {
  const std::int64_t disk = gib * kGiB;
  std::int64_t system = std::min(100 * kMiB, share(0.001, disk));
  switch (image.system) {
    case kCos:
      system += share(0.015635, disk) + share(4.148, kGiB) + (image.is_arm ? 64 * kMiB : 0);
      break;
    case kUbuntu:
      system += share(0.03083, disk) + share(0.171, kGiB);
      break;
    case kWindows:
      system = share(0.1233, kGiB);
      break;
  }
  return std::max<std::int64_t>(disk - system, 0);
}

std::int64_t usable_local_ssds(Image image, std::int64_t count) {
  const SsdOverheads& overheads = image.system == kUbuntu ? kOnUbuntu : kOnCos;
  const std::int64_t row = count <= 8 ? count - 1 : count <= 16 ? 8 : 9;
  return count * kLocalSsdSize - overheads.at(row) * 1024;
}

}  // namespace bellows::gce
