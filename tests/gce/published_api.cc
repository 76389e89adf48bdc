#include "tests/gce/published_api.h"

#include <re2/re2.h>

#include "base/text.h"
#include "kube/json.h"
#include "net/file.h"

namespace bellows::gcp {
namespace {

const Json& document() {
  static const Json kDocument = [] {
    const char* path = std::getenv(kDocumentVariable);
    return path == nullptr ? Json() : Json::parse(read_file(path).value());
  }();
  return kDocument;
}

bool is_of_type(const Json& value, const Json& schema) {
  const std::string_view type = text_at(schema, {"type"});
  if (type == "object") return value.is_object();
  if (type == "array") return value.is_array();
  if (type == "integer") return value.is_number_integer();
  if (type == "number") return value.is_number();
  if (type == "boolean") return value.is_boolean();
  return value.is_string() && (!text_at(schema, {"format"}).ends_with("int64") ||
                               RE2::FullMatch(value.get<std::string>(), "-?[0-9]+"));
}

class Checker {
 public:
  void check(const Json& value, const Json& schema, const std::string& place) {
    if (schema.contains("$ref")) {
      return check(value, value_at(document(), {"schemas", text_at(schema, {"$ref"})}), place);
    }
    if (schema.is_null()) return note(place, "is not in the document");
    if (!is_of_type(value, schema)) return note(place, "has the wrong type");
    if (schema.contains("enum") && std::ranges::count(items_at(schema, {"enum"}), value) == 0) {
      note(place, "is not one of its values");
    }
    const std::string pattern(text_at(schema, {"pattern"}));
    if (value.is_string() && !pattern.empty() &&
        !RE2::FullMatch(value.get<std::string>(), pattern)) {
      note(place, "does not match its pattern");
    }
    for (const Json& item : items_at(value, {})) check(item, schema.at("items"), place + "[]");
    if (!value.is_object()) return;
    for (const auto& [key, member] : value.items()) {
      const Json& own = value_at(schema, {"properties", key});
      check(member, own.is_null() ? value_at(schema, {"additionalProperties"}) : own,
            fmt::format("{}.{}", place, key));
    }
  }

  // Returns the path's parameters.
  Fields check_path(std::string_view path, const Json& method) {
    const std::string form =
        fmt::format("{}{}", text_at(document(), {"basePath"}), text_at(method, {"path"}));
    const auto wanted = split(form, '/');
    const auto given = split(path, '/');
    Fields parameters;
    if (wanted.size() != given.size()) note("the path", "has another length");
    for (std::size_t i = 0; i < std::min(wanted.size(), given.size()); ++i) {
      if (wanted[i].starts_with('{')) {
        parameters.emplace(wanted[i].substr(1, wanted[i].size() - 2), given[i]);
      } else if (wanted[i] != given[i]) {
        note("the path", fmt::format("lacks {}", wanted[i]));
      }
    }
    return parameters;
  }

  void check_parameters(const Fields& given, const Json& method) {
    for (const auto& [name, text] : given) {
      const Json& own = value_at(method, {"parameters", name});
      const Json& schema = own.is_null() ? value_at(document(), {"parameters", name}) : own;
      const bool is_text = text_at(schema, {"type"}) == "string";
      check(is_text ? Json(text) : parse_json(text).value_or(Json()), schema, name);
    }
    for (const auto& [name, schema] : method.at("parameters").items()) {
      if (bool_at(schema, {"required"}) == true && !given.contains(name)) note(name, "is missing");
    }
  }

  void note(std::string_view place, std::string_view what) {
    departures.push_back(fmt::format("{} {}", place, what));
  }

  std::vector<std::string> departures;
};

}  // namespace

bool has_published_api() { return !document().is_null(); }

std::vector<std::string> departures_of(const Call& call) {
  const auto name = split(call.method, '.');
  const Json& method = value_at(document(), {"resources", name.at(0), "methods", name.at(1)});
  if (method.is_null()) return {"the method is not in the document"};

  Checker checker;
  const Request& request = call.request;
  if (text_at(method, {"httpMethod"}) != request.method) checker.note("the verb", "is another");
  const auto target = split(request.target, '?');
  Fields parameters = checker.check_path(target.front(), method);
  if (target.size() > 1) parameters.merge(emulation::parse_fields(std::string(target[1])));
  checker.check_parameters(parameters, method);
  if (method.contains("request") || !request.body.empty()) {
    checker.check(parse_json(request.body).value_or(Json()), value_at(method, {"request"}),
                  "request");
  }
  if (call.reply.status == 200) {
    checker.check(Json::parse(call.reply.body), method.at("response"), "reply");
  }
  return checker.departures;
}

}  // namespace bellows::gcp
