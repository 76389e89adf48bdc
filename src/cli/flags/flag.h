#pragma once

#include <functional>
#include <limits>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/symbol.h"
#include "base/time.h"
#include "control/settings.h"

namespace bellows::cli {

enum class Fate {
  kWorks,
  kNeedless,  // Its value is checked and has no effect. The help says why.
  kRefused,   // A value that asks for what bellows lacks stops the start.
};

// How a flag's text is read, and where it goes.
struct Value {
  std::string_view type;
  std::string initial;  // The default, as help shows it.
  std::function<Result<>(std::string_view text)> read;
  Fate fate = Fate::kWorks;

  bool is_switch() const { return type == "bool"; }
  bool is_list() const { return type == "list"; }
};

struct Flag {
  std::string_view name;
  Value value;
  std::string_view help;
  char letter = 0;  // Its short form.
};

struct Section {
  std::string_view title;
  std::vector<Flag> flags;
};

using FlagTable = std::vector<Section>;

// Values that are stored in a field, which must outlive them. Its present value is the default.
Value boolean(bool& field);
Value negated(bool& field);
Value text(std::string& field);
Value integer(int& field, int least = 0);
Value number(double& field, double most);
Value duration(Duration& field, Duration least = 0s);
Value list(std::vector<std::string>& field);
Value list(std::vector<Symbol>& field);
Value comma_list(std::vector<Symbol>& field);
Value setting(const Setting& row, GroupSettings& field);

// Calls back with the place of the word in `words`. The first word is the default.
Value choice(std::vector<std::string_view> words, std::function<void(std::size_t)> store);

// A value of a type of Go's, "bool", "int", "float", "duration", "string" or "list".
Value needless(std::string_view type);

// Refuses true, or any text but the empty one.
Value refused(std::string_view type);

// Go's syntax: decimal, 0x, 0b, 0o or a leading zero, within the range of an int.
Result<int> parse_go_int(std::string_view text, int least = std::numeric_limits<int>::min());

struct CommandLine {
  std::set<std::string_view> given;  // The names of flags.
  std::vector<std::string> words;    // What is neither a flag nor a flag's value.
  bool wants_help = false;
};

// In pflag's syntax. The error has a line for each mistake.
Result<CommandLine> parse_flags(const FlagTable& table, std::span<const std::string> arguments);

}  // namespace bellows::cli
