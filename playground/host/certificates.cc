#include "playground/host/certificates.h"

#include <memory>
#include <random>

#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "playground/host/wait.h"

namespace bellows::playground {
namespace {

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Buffer = std::unique_ptr<BIO, decltype(&BIO_free)>;

struct Draft {
  Key key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  Certificate certificate{X509_new(), X509_free};

  Draft() {
    constexpr long kDay = 24L * 60 * 60;
    X509_set_version(certificate.get(), X509_VERSION_3);
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate.get()), std::random_device()());
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -kDay);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 365 * kDay);
    X509_set_pubkey(certificate.get(), key.get());
  }

  void name(const char* part, const std::string& value) const {
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate.get()), part, MBSTRING_UTF8,
                               reinterpret_cast<const unsigned char*>(value.c_str()), -1, -1, 0);
  }

  void extend(int kind, const char* value) const {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, kind, value);
    X509_add_ext(certificate.get(), extension, -1);
    X509_EXTENSION_free(extension);
  }

  KeyPair sign(const X509& issuer, EVP_PKEY& issuer_key) const {
    X509_set_issuer_name(certificate.get(), X509_get_subject_name(&issuer));
    if (X509_sign(certificate.get(), &issuer_key, EVP_sha256()) == 0) give_up("cannot sign");
    const Buffer buffer(BIO_new(BIO_s_mem()), BIO_free);
    const auto take = [&] {
      std::string text(BIO_ctrl_pending(buffer.get()), '\0');
      BIO_read(buffer.get(), text.data(), static_cast<int>(text.size()));
      return text;
    };
    KeyPair pair;
    PEM_write_bio_X509(buffer.get(), certificate.get());
    pair.certificate = take();
    // The API server reads a public key only from this older form of a private one.
    PEM_write_bio_PrivateKey_traditional(buffer.get(), key.get(), nullptr, nullptr, 0, nullptr,
                                         nullptr);
    pair.key = take();
    return pair;
  }
};

Buffer reader(const std::string& text) { return {BIO_new_mem_buf(text.c_str(), -1), BIO_free}; }

}  // namespace

KeyPair make_authority() {
  const Draft draft;
  draft.name("CN", "playground-authority");
  draft.extend(NID_basic_constraints, "critical,CA:TRUE");
  draft.extend(NID_key_usage, "critical,keyCertSign");
  return draft.sign(*draft.certificate, *draft.key);
}

KeyPair issue_certificate(const KeyPair& authority, const std::string& user,
                          const std::string& group) {
  const Certificate issuer(
      PEM_read_bio_X509(reader(authority.certificate).get(), nullptr, nullptr, nullptr), X509_free);
  const Key issuer_key(
      PEM_read_bio_PrivateKey(reader(authority.key).get(), nullptr, nullptr, nullptr),
      EVP_PKEY_free);
  if (!issuer || !issuer_key) give_up("the authority is not a certificate and key in PEM");
  const Draft draft;
  if (!group.empty()) draft.name("O", group);
  draft.name("CN", user);
  draft.extend(NID_key_usage, "critical,digitalSignature");
  draft.extend(NID_ext_key_usage, "serverAuth,clientAuth");
  draft.extend(NID_subject_alt_name, "IP:127.0.0.1,DNS:localhost,DNS:unix");
  return draft.sign(*issuer, *issuer_key);
}

}  // namespace bellows::playground
