#include "cloud/azure/url.h"

#include <absl/strings/str_replace.h>

#include "base/symbol.h"

namespace bellows::azure {

std::string escape_spaces(std::string_view url) {
  return absl::StrReplaceAll(to_absl(url), {{" ", "%20"}});
}

}  // namespace bellows::azure
