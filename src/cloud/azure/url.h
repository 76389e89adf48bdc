#pragma once

#include <string>
#include <string_view>

namespace bellows::azure {

// "scheme://host:port" in lower case, as the HTTP client reads the URL. Empty unless it is a
// well-formed http or https URL without a user name.
std::string origin_of(const std::string& url);

// ARM leaves the spaces of a $filter in its links.
std::string escape_spaces(std::string_view url);

}  // namespace bellows::azure
