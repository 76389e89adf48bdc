#include "cloud/aws/xml.h"

#include <algorithm>
#include <climits>

#include "base/text.h"

namespace bellows::aws {

Result<pugi::xml_document> parse_xml(std::string_view text) {
  // Three bytes of text can take 64 in the tree.
  constexpr std::ptrdiff_t kMostMarks = 4'000'000;
  if (std::ranges::count(text, '<') + std::ranges::count(text, '=') > kMostMarks) {
    return fail(ErrorKind::kUnavailable, "the answer has over {} tags and attributes", kMostMarks);
  }
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
  if (!parsed)
    return fail(ErrorKind::kUnavailable, "the answer is no XML: {}", parsed.description());
  return document;
}

std::vector<std::string> texts_in(Xml xml, const char* path) {
  std::vector<std::string> texts;
  for (const Xml item : items_in(xml, path)) texts.emplace_back(item.child_value());
  return texts;
}

std::optional<int> count_in(Xml xml, const char* path) {
  const auto count = parse_integer(trim(element_at(xml, path).child_value()));
  if (!count || *count < 0 || *count > INT_MAX) return std::nullopt;
  return static_cast<int>(*count);
}

}  // namespace bellows::aws
