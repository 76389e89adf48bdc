#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <pugixml.hpp>

#include "base/result.h"

namespace bellows::aws {

// An element. One that is missing reads as empty.
using Xml = pugi::xml_node;

// Expands no entity but XML's own five, and fetches nothing.
Result<pugi::xml_document> parse_xml(std::string_view text);

// A path is names with slashes between them.
inline Xml element_at(Xml xml, const char* path) { return xml.first_element_by_path(path); }
inline std::string text_in(Xml xml, const char* path) {
  return element_at(xml, path).child_value();
}
inline auto items_in(Xml xml, const char* path) { return element_at(xml, path).children(); }
std::vector<std::string> texts_in(Xml xml, const char* path);

// A whole number from 0 to the largest int.
std::optional<int> count_in(Xml xml, const char* path);

}  // namespace bellows::aws
