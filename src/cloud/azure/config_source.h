#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "cloud/azure/azure.h"

namespace bellows::azure {

// Looks settings up in the variables and then in a JSON file, whose keys match in any case.
// A value that cannot be used reads as unset, and is remembered for outcome().
class ConfigSource {
 public:
  // Those in capitals are variables, the others keys. The first that is set wins.
  using Names = std::initializer_list<std::string_view>;

  static Result<ConfigSource> open(const std::string& path, const Environment& environment);

  std::string text(Names names);
  std::string url(Names names);  // Without a slash at the end.
  std::optional<bool> flag(Names names);
  std::optional<Duration> seconds(Names names);  // 0 is unset.

  // Blames the name that is set, or else all of them.
  void refuse(Names names, std::string_view why);
  Result<> outcome() const;

 private:
  struct Value {
    std::string place;
    std::optional<std::string> text;  // Unset for a list or an object.
  };

  const Value* find(Names names) const;

  std::map<std::string, Value, std::less<>> values_;  // By variable, or by key in lower case.
  std::vector<std::string> refusals_;
};

}  // namespace bellows::azure
