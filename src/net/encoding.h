#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace bellows {

// Escapes all but letters, digits and "-._~", for one path segment or query value.
std::string url_escape(std::string_view text);

// "a=1&b=2", escaped, for a query or a form. Pairs with an empty value are left out.
using Query = std::vector<std::pair<std::string, std::string>>;
std::string encode_query(const Query& query);

// The server that an http or https URL names.
struct Origin {
  bool is_tls = false;
  std::string host;  // In lower case; an IPv6 address is in brackets.
  std::string port;

  bool is_loopback() const;
  bool operator==(const Origin&) const = default;
};
Result<Origin> origin_of(const std::string& url);

// The same URL for another host.
std::string with_host(const std::string& url, const std::string& host);

std::string base64_encode(std::string_view bytes);
std::string base64url_encode(std::string_view bytes);  // Without padding.

// Either alphabet, with or without padding and white space.
Result<std::string> base64_decode(std::string_view text);

}  // namespace bellows
