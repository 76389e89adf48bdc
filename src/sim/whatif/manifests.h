#pragma once

#include <span>

#include "sim/whatif/document.h"
#include "sim/whatif/world.h"

namespace bellows::sim::whatif {

// One API object of a file.
struct Manifest {
  std::string kind;
  std::string ns;  // Empty if it names none.
  std::string name;
  Located source;
};

// The objects in the text, with lists taken apart.
Result<std::vector<Manifest>> parse_manifests(const std::string& file, const std::string& text);

// What the API server and its controllers would make of them. Every Node is in no group yet.
Result<World> world_of(std::span<const Manifest> manifests);

}  // namespace bellows::sim::whatif
