#include "cloud/azure/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/rand.h>

#include "cloud/common/jwt.h"
#include "net/encoding.h"
#include "net/file.h"

namespace bellows::azure {
namespace {

struct KeyPair {
  Owned<X509, X509_free> certificate;
  PrivateKey key;
};

KeyPair read_pem(const std::string& text, std::string password) {
  KeyPair pair;
  pair.key = read_private_key(text, password);
  const auto certificates = reader_of(text);
  do {  // A chain may come in any order.
    pair.certificate.reset(
        PEM_read_bio_X509(certificates.get(), nullptr, nullptr, password.data()));
  } while (pair.key && pair.certificate &&
           X509_check_private_key(pair.certificate.get(), pair.key.get()) != 1);
  return pair;
}

KeyPair read_pkcs12(PKCS12& archive, const std::string& password) {
  // Windows and older tools still export with RC2.
  const Owned<OSSL_PROVIDER, OSSL_PROVIDER_unload> legacy(
      OSSL_PROVIDER_try_load(nullptr, "legacy", 1));
  EVP_PKEY* key = nullptr;
  X509* certificate = nullptr;
  PKCS12_parse(&archive, password.c_str(), &key, &certificate, nullptr);
  KeyPair pair;
  pair.certificate.reset(certificate);
  pair.key.reset(key);
  return pair;
}

Result<KeyPair> read_key_pair(const std::string& path, const std::string& password) {
  const auto bytes = read_bytes(path);
  if (!bytes) return std::unexpected(bytes.error());
  const Owned<PKCS12, PKCS12_free> archive(d2i_PKCS12_bio(reader_of(*bytes).get(), nullptr));
  KeyPair pair =
      archive ? read_pkcs12(*archive, password) : read_pem(read_file(path).value_or(""), password);
  ERR_clear_error();  // The queue is shared with TLS on this thread.
  if (!pair.key) {
    return invalid("{}: no private key could be read as PEM or PKCS#12; is the password right?",
                   path);
  }
  if (!pair.certificate) return invalid("{}: no certificate matches the private key", path);
  if (EVP_PKEY_is_a(pair.key.get(), "RSA") != 1) return invalid("{}: the key must be RSA", path);
  return pair;
}

std::string der_of(const X509& certificate) {
  std::string der(std::max(i2d_X509(&certificate, nullptr), 0), '\0');
  unsigned char* cursor = bytes_of(der);
  i2d_X509(&certificate, &cursor);
  return der;
}

std::string thumbprint(const std::string& der, const EVP_MD* algorithm) {
  std::string digest(EVP_MD_get_size(algorithm), '\0');
  EVP_Digest(der.data(), der.size(), bytes_of(digest), nullptr, algorithm, nullptr);
  return base64url_encode(digest);
}

std::string unique_id() {
  std::string id(16, '\0');
  RAND_bytes(bytes_of(id), static_cast<int>(id.size()));
  return base64url_encode(id);
}

}  // namespace

Result<std::string> sign_assertion(const Identity& identity, const std::string& token_url,
                                   Instant now) {
  const auto pair = read_key_pair(identity.certificate_path, identity.certificate_password);
  if (!pair) return std::unexpected(pair.error());

  const bool is_adfs = token_url.ends_with("/adfs/oauth2/token");
  const std::string der = der_of(*pair->certificate);
  const Json header = {
      {"typ", "JWT"},
      {"alg", is_adfs ? "RS256" : "PS256"},
      {is_adfs ? "x5t" : "x5t#S256", thumbprint(der, is_adfs ? EVP_sha1() : EVP_sha256())},
      {"x5c", Json::array({base64_encode(der)})}};
  const Json claims = {
      {"aud", token_url},   {"iss", identity.client_id},   {"sub", identity.client_id},
      {"jti", unique_id()}, {"nbf", to_unix_seconds(now)}, {"exp", to_unix_seconds(now + 10min)}};
  return sign_jwt(*pair->key, header, claims);
}

}  // namespace bellows::azure
