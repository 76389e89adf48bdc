#pragma once

#include <string>
#include <variant>
#include <vector>

#include "control/autoscaler.h"

// What a recording holds: each call that was made to one core, in order.
//
// Every field of every struct that these reach is stored under its own name, and so is every
// enumerator and every alternative of a variant. So:
// - To add one, just add it. Recordings that lack a field give it its default.
// - Call a field `message`, `problems`, `why_...` or `..._reason` if it holds text from outside.
//   Such text is left out, so no decision may depend on more than whether two are equal.
// - A class with private members needs a Stored<> in stored.h. The compiler says so.
// - To rename or retype one loses it from older recordings, and the golden test fails.
namespace bellows::record {

struct Started {
  std::string release;
  Options options;
  ProviderTraits traits;
};

struct Observed {
  Input input;
};

// It is written before the step, so that a step that crashes is in the file.
struct Stepped {
  Instant now;
};

struct Decided {
  struct Said {
    Symbol reason;
    ObjectRef object;
  };

  static Decided of(const Decisions& decisions);

  std::vector<Action> actions;
  std::vector<Said> notices;
  Instant next_step;
};

struct Finished {
  ActionId id{};
  Outcome outcome;
};

using Entry = std::variant<Started, Observed, Stepped, Decided, Finished>;

// A line for each action and notice, and one for the next step, with every field in it.
std::vector<std::string> describe(const Decided& decided);

}  // namespace bellows::record
