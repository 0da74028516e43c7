#include "base/certificates.h"

#include <unistd.h>

#include <cstdlib>

namespace caulk {
namespace {

constexpr const char* kVariable = "SSL_CERT_FILE";
constexpr const char* kDebian = "/etc/ssl/certs/ca-certificates.crt";
constexpr const char* kRedHat = "/etc/pki/tls/certs/ca-bundle.crt";
constexpr const char* kFedora = "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem";
constexpr const char* kSuse = "/etc/ssl/ca-bundle.pem";
constexpr const char* kOpenSsl = "/etc/ssl/cert.pem";

bool CanRead(const char* path) { return access(path, R_OK) == 0; }

}  // namespace

std::string HostCertificates() {
  if (const char* chosen = std::getenv(kVariable); chosen != nullptr && *chosen != '\0') {
    return chosen;
  }
  for (const char* bundle : {kDebian, kRedHat, kFedora, kSuse, kOpenSsl}) {
    if (CanRead(bundle)) return bundle;
  }
  return {};
}

void ShowCertificatesToArrow() {
  const std::string bundle = HostCertificates();
  // The others keep each certificate in /etc/ssl/certs too, under the name that OpenSSL asks for.
  if ((bundle == kRedHat || bundle == kFedora) && !CanRead(kOpenSsl)) {
    setenv(kVariable, bundle.c_str(), 0);
  }
}

}  // namespace caulk
