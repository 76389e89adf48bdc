#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/quantity.h"
#include "base/time.h"

namespace bellows::test {

// One line of a scenario: a verb, words, and key=value pairs. A bare word is also a key.
class Command {
 public:
  explicit Command(std::string_view line);

  const std::string& verb() const { return words_.front(); }
  const std::string& subject() const { return words_.at(1); }
  std::vector<std::string> arguments() const { return {words_.begin() + 1, words_.end()}; }

  // Each leaves the field alone if the key is absent, and returns whether it was there.
  bool read(const std::string& key, std::string& field);
  bool read(const std::string& key, int& field);
  bool read(const std::string& key, bool& field);
  bool read(const std::string& key, Duration& field);
  bool read(const std::string& key, Quantity& field);
  bool has(const std::string& key);

  // The pairs whose key has the prefix, without it.
  std::map<std::string, std::string> read_all(const std::string& prefix);

  // Keys that nothing has read, which are mistakes in the scenario.
  std::vector<std::string> unread() const;

 private:
  std::vector<std::string> words_;
  std::map<std::string, std::string> unread_;
};

}  // namespace bellows::test
