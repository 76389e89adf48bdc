#pragma once

#include <map>
#include <string>

#include <nlohmann/json.hpp>

// What the emulators of all clouds share.
namespace bellows::emulation {

using Fields = std::map<std::string, std::string>;

struct Request {
  std::string method = "GET";
  std::string target;  // The path and the query, escaped as on the wire.
  Fields headers;      // Names in lower case.
  std::string body;
};

struct Reply {
  int status = 200;
  Fields headers;  // Names in lower case.
  std::string body;
};

Fields parse_fields(const std::string& encoded);                   // A query or a form.
std::string field(const Fields& fields, const std::string& name);  // Empty if absent.

Reply json_reply(const nlohmann::json& body, int status = 200);

}  // namespace bellows::emulation
