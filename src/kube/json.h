#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "base/result.h"

namespace bellows {

// Its own accessors throw on an unexpected type. Nothing here does.
using Json = nlohmann::json;

// Refuses nesting deeper than 200.
Result<Json> parse_json(std::string_view text);

// One YAML document, of which JSON is a case. Every scalar but null becomes a string.
Result<Json> parse_yaml(std::string_view text);

// Compact. Bytes that are not UTF-8 are replaced.
std::string to_text(const Json& json);

// Keys of nested objects: text_at(pod, {"metadata", "name"}). {} is the value itself.
using JsonPath = std::initializer_list<std::string_view>;

// What is missing, or of another type, reads as null or empty. Views last as long as the value.
const Json& value_at(const Json& json, JsonPath path);
std::string_view text_at(const Json& json, JsonPath path);
std::optional<std::int64_t> integer_at(const Json& json, JsonPath path);
std::optional<double> number_at(const Json& json, JsonPath path);
std::optional<bool> bool_at(const Json& json, JsonPath path);
std::span<const Json> items_at(const Json& json, JsonPath path);
std::map<std::string, std::string> strings_at(const Json& json, JsonPath path);

// The place to assign to. Whatever is not an object on the way there becomes one.
Json& place_at(Json& json, JsonPath path);

// Returns whether it was there.
bool erase_at(Json& json, JsonPath path);

}  // namespace bellows
