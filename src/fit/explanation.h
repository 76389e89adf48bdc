#pragma once

#include <string_view>

#include <fmt/format.h>

#include "fit/refusal.h"

namespace bellows {

inline Refusal cannot_evaluate(std::string cause) {
  return {Filter::kUnevaluable, "pod has a constraint that bellows cannot evaluate",
          std::move(cause)};
}

// Where a filter puts its reason, if anyone asked for one. A search pays for no words.
class Explanation {
 public:
  Explanation() = default;
  explicit Explanation(Refusal& refusal) : refusal_(&refusal) {}

  bool is_wanted() const { return refusal_ != nullptr; }

  // Returns false, for the filter to return.
  template <typename... Args>
  bool refuse(Filter filter, std::string_view reason, fmt::format_string<Args...> facts,
              Args&&... args) const {
    if (is_wanted()) {
      *refusal_ = {filter, std::string(reason), fmt::format(facts, std::forward<Args>(args)...)};
    }
    return false;
  }
  bool refuse(const Refusal& refusal) const {
    return refuse(refusal.filter, refusal.reason, "{}", refusal.facts);
  }

 private:
  Refusal* refusal_ = nullptr;
};

}  // namespace bellows
