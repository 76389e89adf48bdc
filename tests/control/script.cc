#include "tests/control/script.h"

#include "base/text.h"

namespace bellows::test {

Command::Command(std::string_view line) {
  for (const std::string_view word : split(line, ' ')) {
    if (word.empty()) continue;
    words_.emplace_back(word);
    if (words_.size() <= 2 || word.starts_with('-')) continue;
    const std::size_t equals = word.find('=');
    unread_[std::string(word.substr(0, equals))] =
        equals == std::string_view::npos ? "true" : word.substr(equals + 1);
  }
}

bool Command::read(const std::string& key, std::string& field) {
  const auto entry = unread_.extract(key);
  if (entry) field = entry.mapped();
  return !entry.empty();
}

bool Command::read(const std::string& key, int& field) {
  std::string text;
  if (!read(key, text)) return false;
  field = static_cast<int>(parse_integer(text).value());
  return true;
}

bool Command::read(const std::string& key, bool& field) {
  std::string text;
  if (!read(key, text)) return false;
  field = parse_bool(text).value();
  return true;
}

bool Command::read(const std::string& key, Duration& field) {
  std::string text;
  if (!read(key, text)) return false;
  field = parse_duration(text).value();
  return true;
}

bool Command::read(const std::string& key, Quantity& field) {
  std::string text;
  if (!read(key, text)) return false;
  field = Quantity::parse(text).value();
  return true;
}

bool Command::has(const std::string& key) { return unread_.erase(key) > 0; }

std::map<std::string, std::string> Command::read_all(const std::string& prefix) {
  std::map<std::string, std::string> found;
  std::erase_if(unread_, [&](const auto& entry) {
    if (!entry.first.starts_with(prefix)) return false;
    found[entry.first.substr(prefix.size())] = entry.second;
    return true;
  });
  return found;
}

std::vector<std::string> Command::unread() const {
  std::vector<std::string> keys;
  keys.reserve(unread_.size());
  for (const auto& [key, value] : unread_) keys.push_back(key);
  return keys;
}

}  // namespace bellows::test
