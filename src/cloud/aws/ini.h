#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace bellows::aws {

// Keys are in lower case. One that is indented under a key with no value is "outer.inner".
using Section = std::map<std::string, std::string>;

// By heading: [profile Dev] and [Profile "Dev"] are both "profile Dev".
using Ini = std::map<std::string, Section>;

// Errors give the line's number and never its text, which may be a secret.
Result<Ini> read_ini(const std::string& path);

// The value under the first of these names that has one, trimmed. Empty if none has.
std::string value_of(const Section& section, std::initializer_list<std::string_view> names);

}  // namespace bellows::aws
