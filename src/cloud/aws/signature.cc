#include "cloud/aws/signature.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/text.h"
#include "net/encoding.h"

namespace bellows::aws {
namespace {

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string hex_sha256(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytes_of(text), text.size(), reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

std::string hmac(std::string_view key, std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(text), text.size(),
       reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

}  // namespace

void sign(HttpRequest& request, const Endpoint& endpoint, const Keys& keys, Instant now) {
  const std::size_t host_start = request.url.find("://") + 3;
  const std::size_t path_start = request.url.find('/', host_start);
  const std::string time = absl::StrReplaceAll(format_time(now), {{"-", ""}, {":", ""}});
  request.headers["host"] = request.url.substr(host_start, path_start - host_start);
  request.headers["x-amz-date"] = time;
  if (!keys.session_token.empty()) request.headers["x-amz-security-token"] = keys.session_token;

  std::string headers;
  std::string names;
  for (const auto& [name, value] : request.headers) {
    headers += fmt::format("{}:{}\n", name, value);
    names += names.empty() ? name : ';' + name;
  }
  const std::string path =
      absl::StrReplaceAll(url_escape(request.url.substr(path_start)), {{"%2F", "/"}});
  const std::string canonical = fmt::format("{}\n{}\n\n{}\n{}\n{}", request.method, path, headers,
                                            names, hex_sha256(request.body));

  const std::string scope = fmt::format("{}/{}/{}/aws4_request", time.substr(0, 8),
                                        endpoint.signing_region, endpoint.signing_name);
  std::string key = "AWS4" + keys.secret;
  for (const std::string_view part : split(scope, '/')) key = hmac(key, part);
  const std::string signature =
      hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, hex_sha256(canonical)));
  request.headers["authorization"] =
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", keys.id,
                  scope, names, absl::BytesToHexString(signature));
}

}  // namespace bellows::aws
