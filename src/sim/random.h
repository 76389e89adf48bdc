#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "base/time.h"

namespace bellows::sim {

// SplitMix64. The standard distributions differ between libraries, and a seed must not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
  }

  // A stream of its own, so that one part's draws do not shift another's.
  Random fork() { return Random(next()); }

  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  int between(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }
  bool chance(double odds) { return static_cast<double>(next() >> 11) * 0x1p-53 < odds; }
  Duration up_to(Duration most) { return 1ms * static_cast<std::int64_t>(below(most / 1ms + 1)); }

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  auto& pick(auto& choices) { return *std::next(choices.begin(), below(choices.size())); }

 private:
  std::uint64_t state_;
};

}  // namespace bellows::sim
