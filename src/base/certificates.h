#pragma once

// A library knows where the system that built it keeps its trusted certificates. Those that come
// with a wheel must be told where this one does.

#include <string>

namespace caulk {

/// The file that SSL_CERT_FILE names, else this system's bundle; empty if it has none.
std::string HostCertificates();

/// Sets SSL_CERT_FILE where the OpenSSL inside Arrow, which looks only in /etc/ssl, would find
/// nothing. Arrow has no other way to tell its clients for GCS and Azure.
void ShowCertificatesToArrow();

}  // namespace caulk
