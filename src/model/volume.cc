#include "model/volume.h"

#include <absl/strings/str_split.h>

#include "base/text.h"

namespace bellows {

std::vector<Symbol> split_zones(const Symbol& label_value) {
  std::vector<Symbol> zones;
  for (const auto zone : absl::StrSplit(label_value.str(), "__")) {
    zones.emplace_back(trim(to_std(zone)));
  }
  return zones;
}

}  // namespace bellows
