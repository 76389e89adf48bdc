#include "cloud/common/jwt.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include "net/encoding.h"

namespace bellows {

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

Owned<BIO, BIO_free> reader_of(const std::string& bytes) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())));
}

PrivateKey read_private_key(const std::string& pem, std::string password) {
  PrivateKey key(PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, nullptr, password.data()));
  ERR_clear_error();  // The queue is shared with TLS on this thread.
  return key;
}

Result<std::string> sign_jwt(EVP_PKEY& key, const Json& header, const Json& claims) {
  std::string message =
      fmt::format("{}.{}", base64url_encode(to_text(header)), base64url_encode(to_text(claims)));
  const bool with_pss = text_at(header, {"alg"}) == "PS256";
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  EVP_PKEY_CTX* options = nullptr;
  std::size_t length = EVP_PKEY_get_size(&key);
  std::string signature(length, '\0');
  const bool is_signed =
      EVP_PKEY_is_a(&key, "RSA") == 1 &&
      EVP_DigestSignInit(context.get(), &options, EVP_sha256(), nullptr, &key) == 1 &&
      (!with_pss || (EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) > 0 &&
                     EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) > 0)) &&
      EVP_DigestSign(context.get(), bytes_of(signature), &length, bytes_of(message),
                     message.size()) == 1;
  ERR_clear_error();
  if (!is_signed) return invalid("the key cannot make an RSA signature");
  return fmt::format("{}.{}", message, base64url_encode(signature.substr(0, length)));
}

}  // namespace bellows
