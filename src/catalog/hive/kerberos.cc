#include "catalog/hive/kerberos.h"

#include <gssapi/gssapi_krb5.h>

#include "base/error.h"

namespace caulk::catalog {
namespace {

gss_buffer_desc Lend(std::string_view bytes) {
  return {.length = bytes.size(), .value = const_cast<char*>(bytes.data())};
}

std::string Take(gss_buffer_desc& buffer) {
  std::string bytes(std::string_view(static_cast<const char*>(buffer.value), buffer.length));
  OM_uint32 minor = 0;
  gss_release_buffer(&minor, &buffer);
  return bytes;
}

}  // namespace

Kerberos::~Kerberos() {
  OM_uint32 minor = 0;
  gss_delete_sec_context(&minor, &context_, GSS_C_NO_BUFFER);
  gss_release_name(&minor, &name_);
}

Result<std::string> Kerberos::Answer(std::string_view challenge) {
  return is_established_ ? ChooseProtection(challenge) : Establish(challenge);
}

Result<std::string> Kerberos::Establish(std::string_view token) {
  OM_uint32 minor = 0;
  if (name_ == GSS_C_NO_NAME) {
    gss_buffer_desc service = Lend(service_);
    const OM_uint32 major = gss_import_name(&minor, &service, GSS_C_NT_HOSTBASED_SERVICE, &name_);
    if (major != GSS_S_COMPLETE) return Failure(major, minor);
  }
  constexpr OM_uint32 kWanted =
      GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
  gss_buffer_desc input = Lend(token);
  gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
  const OM_uint32 major =
      gss_init_sec_context(&minor, GSS_C_NO_CREDENTIAL, &context_, name_, gss_mech_krb5, kWanted, 0,
                           GSS_C_NO_CHANNEL_BINDINGS, &input, nullptr, &output, nullptr, nullptr);
  std::string answer = Take(output);
  if (major != GSS_S_COMPLETE && major != GSS_S_CONTINUE_NEEDED) return Failure(major, minor);
  is_established_ = major == GSS_S_COMPLETE;
  return answer;
}

/// The offer and the choice are a byte of protections, and three of the longest message.
Result<std::string> Kerberos::ChooseProtection(std::string_view offer) {
  CAULK_ASSIGN(const std::string offered, Unwrap(offer));
  for (const Protection protection : {kPrivacy, kIntegrity, kNone}) {
    if (offered.size() != 4 || (offered[0] & protection) == 0) continue;
    const std::string longest(3, protection == kNone ? '\0' : '\xff');
    Result<std::string> choice = Wrap(char{protection} + longest);
    protection_ = protection;
    return choice;
  }
  return Fail(ErrorKind::kUnavailable, "it offers no known protection of messages");
}

Result<std::string> Kerberos::Wrap(std::string_view message) {
  if (protection_ == kNone) return std::string(message);
  OM_uint32 minor = 0;
  gss_buffer_desc input = Lend(message);
  gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
  const OM_uint32 major = gss_wrap(&minor, context_, protection_ == kPrivacy ? 1 : 0,
                                   GSS_C_QOP_DEFAULT, &input, nullptr, &output);
  if (major != GSS_S_COMPLETE) return Failure(major, minor);
  return Take(output);
}

Result<std::string> Kerberos::Unwrap(std::string_view message) {
  if (protection_ == kNone) return std::string(message);
  OM_uint32 minor = 0;
  gss_buffer_desc input = Lend(message);
  gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
  const OM_uint32 major = gss_unwrap(&minor, context_, &input, &output, nullptr, nullptr);
  std::string plain = Take(output);
  if (major != GSS_S_COMPLETE) return Failure(major, minor);
  return plain;
}

Error Kerberos::Failure(OM_uint32 major, OM_uint32 minor) const {
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
  gss_display_status(&ignored, minor != 0 ? minor : major,
                     minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more, &text);
  const bool lacks_ticket = major == GSS_S_NO_CRED || major == GSS_S_CREDENTIALS_EXPIRED;
  return Fail(ErrorKind::kConfig, "Kerberos failed for the service {}: {}{}", service_, Take(text),
              lacks_ticket ? ". Run kinit" : "");
}

}  // namespace caulk::catalog
