#include "net/encoding.h"

#include <algorithm>
#include <memory>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <arpa/inet.h>
#include <curl/curl.h>

#include "base/symbol.h"
#include "base/text.h"

namespace bellows {
namespace {

using Url = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

Url parse_url(const std::string& text) {
  Url url(curl_url(), curl_url_cleanup);
  curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0);
  return url;
}

std::string part_of(const Url& url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

}  // namespace

std::string url_escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (absl::ascii_isalnum(byte) || std::string_view("-._~").contains(c)) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

std::string encode_query(const Query& query) {
  std::string text;
  for (const auto& [name, value] : query) {
    if (value.empty()) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", url_escape(name), url_escape(value));
  }
  return text;
}

bool Origin::is_loopback() const {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

Result<Origin> origin_of(const std::string& url) {
  const Url parsed = parse_url(url);
  const std::string scheme = part_of(parsed, CURLUPART_SCHEME);
  if ((scheme != "http" && scheme != "https") || url.contains('\0')) {
    return invalid("not an http or https URL");
  }
  return Origin{.is_tls = scheme == "https",
                .host = lower(part_of(parsed, CURLUPART_HOST)),
                .port = part_of(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT)};
}

std::string with_host(const std::string& url, const std::string& host) {
  const Url parsed = parse_url(url);
  curl_url_set(parsed.get(), CURLUPART_HOST, host.c_str(), 0);
  return part_of(parsed, CURLUPART_URL);
}

std::string base64_encode(std::string_view bytes) { return absl::Base64Escape(to_absl(bytes)); }

std::string base64url_encode(std::string_view bytes) {
  return absl::WebSafeBase64Escape(to_absl(bytes));
}

Result<std::string> base64_decode(std::string_view text) {
  std::string bytes;
  if (absl::Base64Unescape(to_absl(text), &bytes)) return bytes;
  if (absl::WebSafeBase64Unescape(to_absl(text), &bytes)) return bytes;
  return invalid("not base64");
}

}  // namespace bellows
