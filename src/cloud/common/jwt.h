#pragma once

#include <memory>
#include <string>

#include <openssl/evp.h>

#include "base/result.h"
#include "kube/json.h"

namespace bellows {

// Holds an object of OpenSSL's.
template <auto Free>
struct Release {
  void operator()(auto* object) const { Free(object); }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Release<Free>>;

using PrivateKey = Owned<EVP_PKEY, EVP_PKEY_free>;

unsigned char* bytes_of(std::string& text);
Owned<BIO, BIO_free> reader_of(const std::string& bytes);  // The bytes must outlive it.

// The first key in PEM text, or null.
PrivateKey read_private_key(const std::string& pem, std::string password = "");

// The header's "alg" is RS256 or PS256.
Result<std::string> sign_jwt(EVP_PKEY& key, const Json& header, const Json& claims);

}  // namespace bellows
