#pragma once

#include <cstdint>
#include <string_view>

// A recording is the line "bellows recording 1", and then frames. Numbers are protobuf's varints,
// and a chunk is a length followed by that many bytes.
//
//   frame       a chunk, and the four bytes of its checksum
//   its chunk   a chunk of definitions, and an Entry; in the last frame, 0 and whether it is full
//   definition  a slot and a chunk. Slots count from 1; 0 is the empty text. A slot's last
//               definition holds for the whole file, so a withheld text can be disclosed later.
//
//   integer     zigzag           struct    for each field, the slot of its name and a chunk
//   double      its bits         variant   the slot of the type's name, and the value
//   text        a slot           list      a chunk for each item; an optional has at most one
//   enum        its name's slot  Result    0 and an Error, or 1 and the value
//   shared      a slot that holds the value: what is interned, and a group's instances
namespace bellows::record {

inline constexpr std::string_view kMagic = "bellows recording ";
inline constexpr std::string_view kVersionLine = "1\n";

// FNV-1a.
inline std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t sum = 2166136261U;
  for (const unsigned char byte : bytes) sum = (sum ^ byte) * 16777619U;
  return sum;
}

}  // namespace bellows::record
