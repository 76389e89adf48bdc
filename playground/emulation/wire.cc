#include "playground/emulation/wire.h"

#include <httplib.h>

#include "base/text.h"

namespace bellows::emulation {

Fields parse_fields(const std::string& encoded) {
  Fields fields;
  for (const std::string_view pair : split(encoded, '&')) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos) continue;
    fields[httplib::detail::decode_url(std::string(pair.substr(0, equals)), true)] =
        httplib::detail::decode_url(std::string(pair.substr(equals + 1)), true);
  }
  return fields;
}

std::string field(const Fields& fields, const std::string& name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

Reply json_reply(const nlohmann::json& body, int status) {
  return {status,
          {{"content-type", "application/json; charset=utf-8"}},
          body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

}  // namespace bellows::emulation
