#include "net/audience.h"

#include <algorithm>

namespace bellows {

Result<Origin> credential_origin(const std::string& url) {
  // libcurl takes one to three slashes after the scheme.
  const std::size_t start = std::min(url.find_first_not_of('/', url.find('/')), url.size());
  if (url.find('@', start) < url.find_first_of("/?#", start)) {
    return invalid("a URL with a user name");
  }
  return origin_of(url);
}

bool is_confidential(const std::string& url) {
  const Result<Origin> origin = origin_of(url);
  return origin && (origin->is_tls || origin->is_loopback());
}

bool may_carry_credential(const std::string& url, bool is_direct) {
  const std::string host = credential_origin(url).value_or(Origin()).host;
  const bool is_agent =
      host == "169.254.170.2" || host == "169.254.170.23" || host == "[fd00:ec2::23]";
  return is_confidential(url) || (is_direct && is_agent);
}

Result<> check_audience(const std::string& url, std::initializer_list<std::string> endpoints) {
  const Result<Origin> origin = credential_origin(url);
  if (!origin) return invalid("refusing a link that is {}", origin.error().message);
  const auto names_it = [&](const std::string& endpoint) { return origin_of(endpoint) == origin; };
  if (std::ranges::any_of(endpoints, names_it)) return {};
  return invalid("refusing a link to {}://{}:{}, which is not {}",
                 origin->is_tls ? "https" : "http", origin->host, origin->port, *endpoints.begin());
}

}  // namespace bellows
