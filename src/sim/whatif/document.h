#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kube/json.h"

namespace bellows::sim::whatif {

// A value in a file that a person wrote, which knows where it stands.
class Located {
 public:
  enum class Scalars { kText, kTyped };  // Typed as kubectl does: 3 is a number and yes is true.

  // Each document of YAML, or the one of JSON, that is not empty.
  static Result<std::vector<Located>> parse(const std::string& file, const std::string& text,
                                            Scalars scalars);

  const Json& json() const { return *value_; }

  // What is absent is null, and stands where this does.
  Located operator[](const std::string& key) const;
  std::vector<Located> items() const;
  std::vector<std::pair<std::string, Located>> entries() const;

  // "app.yaml:12". It reads the document again, so it is for errors only.
  std::string place() const;

  template <typename... Args>
  std::unexpected<Error> mistake(fmt::format_string<Args...> format, Args&&... args) const {
    return invalid("{}: {}", place(), fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  struct Document;

  Located inner(const Json& value, std::string step) const;

  std::shared_ptr<const Document> document_;
  const Json* value_ = nullptr;
  std::vector<std::string> path_;
};

}  // namespace bellows::sim::whatif
