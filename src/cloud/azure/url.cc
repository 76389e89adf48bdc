#include "cloud/azure/url.h"

#include <memory>

#include <absl/strings/str_replace.h>
#include <curl/curl.h>

#include "base/symbol.h"
#include "base/text.h"

namespace bellows::azure {

std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return "";
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
    return lower(text != nullptr ? text : "");
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if ((scheme != "http" && scheme != "https") || !part(CURLUPART_USER).empty()) return "";
  return fmt::format("{}://{}:{}", scheme, part(CURLUPART_HOST), part(CURLUPART_PORT));
}

std::string escape_spaces(std::string_view url) {
  return absl::StrReplaceAll(to_absl(url), {{" ", "%20"}});
}

}  // namespace bellows::azure
