#include "sim/checks/told_move.h"

#include <algorithm>

#include "base/text.h"
#include "base/week.h"

namespace bellows::sim {

ToldMove read_move(std::string_view message) {
  const std::vector<std::string_view> words = words_of(message);
  const auto end = std::ranges::find(words, "which");
  const auto with = std::find(words.begin(), end, "with");
  const auto names = std::find(words.begin(), with, "to") + 2;
  ToldMove move;
  if (!parse_integer(*names)) {
    for (auto name = names; name != with; ++name) move.going.emplace(std::string(*name));
  }
  for (auto word = with; word != end; ++word) {
    if (*word != "of") continue;
    move.bought[GroupId(std::string(word[1]))] = static_cast<int>(*parse_integer(word[-2]));
  }
  return move;
}

}  // namespace bellows::sim
