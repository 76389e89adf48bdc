#pragma once

#include <initializer_list>
#include <random>
#include <string>

namespace bellows::test {

// Avoids the standard distributions, so that a seed means the same with any library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int below(std::size_t limit) { return static_cast<int>(engine_() % limit); }
  bool percent(int chance) { return below(100) < chance; }
  std::string word(std::initializer_list<const char*> words) {
    return *(words.begin() + below(words.size()));
  }
  std::string numbered(const std::string& prefix, int count) {
    return prefix + std::to_string(below(count));
  }

  template <typename Items>
  const auto& one_of(const Items& items) {
    return *std::next(std::begin(items), below(std::size(items)));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace bellows::test
