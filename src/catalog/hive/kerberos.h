#pragma once

#include <gssapi/gssapi.h>

#include <string>
#include <string_view>

#include "caulk/result.h"

namespace caulk::catalog {

/// A client of SASL's mechanism GSSAPI (RFC 4752), with the user's Kerberos tickets.
class Kerberos {
 public:
  /// `service` is such as `hive@host`.
  explicit Kerberos(std::string service) : service_(std::move(service)) {}
  Kerberos(const Kerberos&) = delete;
  Kerberos& operator=(const Kerberos&) = delete;
  ~Kerberos();

  /// The response to the server's challenge. The first challenge is empty.
  Result<std::string> Answer(std::string_view challenge);
  bool is_complete() const { return protection_ != kUndecided; }

  /// Sign or encrypt a message, and undo that, if the server asked for it.
  Result<std::string> Wrap(std::string_view message);
  Result<std::string> Unwrap(std::string_view message);

 private:
  enum Protection : char { kUndecided = 0, kNone = 1, kIntegrity = 2, kPrivacy = 4 };

  Result<std::string> Establish(std::string_view token);
  Result<std::string> ChooseProtection(std::string_view offer);
  Error Failure(OM_uint32 major, OM_uint32 minor) const;

  std::string service_;
  gss_name_t name_ = GSS_C_NO_NAME;
  gss_ctx_id_t context_ = GSS_C_NO_CONTEXT;
  bool is_established_ = false;
  Protection protection_ = kUndecided;
};

}  // namespace caulk::catalog
