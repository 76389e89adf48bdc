#include "cloud/aws/ini.h"

#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "net/file.h"

namespace bellows::aws {
namespace {

std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool starts_word = i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t';
    if (starts_word && (line[i] == '#' || line[i] == ';')) return line.substr(0, i);
  }
  return line;
}

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool is_quoted = text.starts_with('"') && text.find('"', 1) == text.size() - 1;
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::string heading_of(std::string_view inside) {
  const std::size_t space = inside.find_first_of(" \t");
  if (space == std::string_view::npos) return std::string(inside);
  return fmt::format("{} {}", lower(inside.substr(0, space)), unquoted(inside.substr(space)));
}

}  // namespace

Result<Ini> read_ini(const std::string& path) {
  const auto text = read_file(path);
  if (!text) return std::unexpected(text.error());
  const std::string lines = absl::StrReplaceAll(*text, {{"\r\n", "\n"}, {"\r", "\n"}});

  Ini ini;
  Section* section = nullptr;
  std::string outer;
  std::size_t outer_indent = 0;
  int number = 0;
  for (const std::string_view raw : split(lines, '\n')) {
    ++number;
    const std::string_view line = trim(without_comment(raw));
    if (line.empty()) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      section = &ini[heading_of(trim(line.substr(1, line.size() - 2)))];
      outer.clear();
      continue;
    }
    const std::size_t equals = line.find('=');
    if (section == nullptr || equals == std::string_view::npos) {
      return invalid("{}, line {}: expected {}", path, number,
                     section == nullptr ? "a [heading]" : "a [heading] or key = value");
    }
    const std::string key = lower(trim(line.substr(0, equals)));
    const std::string_view value = unquoted(line.substr(equals + 1));
    const std::size_t indent = raw.find_first_not_of(" \t");
    if (indent <= outer_indent) outer.clear();
    (*section)[outer + key] = value;
    if (outer.empty() && value.empty()) {
      outer = key + '.';
      outer_indent = indent;
    }
  }
  return ini;
}

std::string value_of(const Section& section, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = section.find(std::string(name));
    if (found != section.end() && !trim(found->second).empty()) {
      return std::string(trim(found->second));
    }
  }
  return "";
}

}  // namespace bellows::aws
