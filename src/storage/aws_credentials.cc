#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/module.h"
#include "base/system.h"
#include "base/text.h"
#include "storage/aws.h"
#include "storage/json_reply.h"
#include "storage/objects.h"
#include "storage/settings.h"
#include "storage/wait.h"
#include "storage/xml.h"

namespace caulk::storage {
namespace {

constexpr int64_t kMinuteMs = 60'000;
constexpr int kMaxSourceProfiles = 8;

void ReadSection(const std::string& path, std::string_view section, Properties& out) {
  const Result<std::string> file = MakeLocalStorage()->ReadAll(path, 16 << 20);
  if (!file.ok()) return;
  std::string_view text = WithoutBom(*file);
  for (bool inside = false; !text.empty();) {
    const std::string_view line = Trim(TakeUntil(text, '\n'));
    if (line.starts_with('[')) {
      inside = Trim(line.substr(1, line.find(']') - 1)) == section;
    } else if (const size_t equals = line.find('='); inside && equals != std::string_view::npos) {
      out[ToLower(Trim(line.substr(0, equals)))] = Trim(line.substr(equals + 1));
    }
  }
}

/// A profile's settings, from ~/.aws/config and ~/.aws/credentials.
Properties ReadProfile(const std::string& name) {
  const auto path = [](const char* variable, const char* usual) {
    const std::string chosen = Variable({variable});
    return chosen.empty() ? Variable({"HOME"}) + usual : chosen;
  };
  Properties profile;
  const std::string config = path("AWS_CONFIG_FILE", "/.aws/config");
  if (name == "default") ReadSection(config, name, profile);
  ReadSection(config, "profile " + name, profile);
  ReadSection(path("AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials"), name, profile);
  return profile;
}

std::string DefaultProfile() {
  const std::string name = Variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  return name.empty() ? "default" : name;
}

AwsKeys FromVariables() {
  return {Variable({"AWS_ACCESS_KEY_ID"}), Variable({"AWS_SECRET_ACCESS_KEY"}),
          Variable({"AWS_SESSION_TOKEN"})};
}

Result<AwsKeys> FromChain() {
  CAULK_ASSIGN(const AwsChainApi* api, LoadModule<AwsChainApi>("aws"));
  return api->resolve();
}

}  // namespace

AwsCredentials::AwsCredentials(const Properties& properties, std::string_view service,
                               std::shared_ptr<HttpClient> http)
    : http_(std::move(http)) {
  const auto setting = [&](std::string_view name) {
    return Setting(properties,
                   {fmt::format("{}.{}", service, name), fmt::format("client.{}", name)});
  };
  given_ = {setting("access-key-id"), setting("secret-access-key"), setting("session-token")};
  // A token belongs to its own pair of keys.
  if (const std::string own(service); !Setting(properties, {own + ".access-key-id"}).empty()) {
    given_.session_token = Setting(properties, {own + ".session-token"});
  }
  profile_ = setting("profile-name");
  role_ = {{"role_arn", setting("role-arn")}, {"role_session_name", setting("role-session-name")}};
  region_ = setting("region");
  if (region_.empty()) region_ = Variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region_.empty()) {
    region_ = Setting(ReadProfile(profile_.empty() ? DefaultProfile() : profile_), {"region"});
  }
}

Result<AwsKeys> AwsCredentials::Get() {
  const std::scoped_lock lock(mutex_);
  if (SteadyMs() >= expires_ms_) {
    resolved_ms_ = SteadyMs();
    // The SDK renews its keys some minutes early, so those that it gave a minute ago still work.
    expires_ms_ = resolved_ms_ + kMinuteMs;
    keys_ = Resolve();
  }
  return keys_;
}

bool AwsCredentials::Renew() {
  const std::scoped_lock lock(mutex_);
  if (!given_.access_key_id.empty() && Setting(role_, {"role_arn"}).empty()) return false;
  // Many requests fail together, and one renewal serves them all.
  if (SteadyMs() > resolved_ms_ + 1000) expires_ms_ = 0;
  return true;
}

Result<AwsKeys> AwsCredentials::Resolve() {
  AwsKeys keys = given_;
  if (keys.access_key_id.empty() && keys.secret_access_key.empty()) {
    if (profile_.empty()) keys = FromVariables();
    if (keys.access_key_id.empty()) {
      CAULK_ASSIGN(keys, FromProfile(profile_.empty() ? DefaultProfile() : profile_, 0));
    }
  }
  if (keys.access_key_id.empty() != keys.secret_access_key.empty()) {
    return Fail(ErrorKind::kConfig, "an AWS access key id and its secret must be set together");
  }
  if (Setting(role_, {"role_arn"}).empty()) return keys;
  return AssumeRole(keys, role_);
}

Result<AwsKeys> AwsCredentials::FromProfile(const std::string& name, int depth) {
  const Properties profile = ReadProfile(name);
  if (profile.empty() && name != "default") {
    return Fail(ErrorKind::kConfig, "there is no AWS profile '{}'", name);
  }
  AwsKeys keys{Setting(profile, {"aws_access_key_id"}), Setting(profile, {"aws_secret_access_key"}),
               Setting(profile, {"aws_session_token"})};
  const std::string source = Setting(profile, {"source_profile"});
  if (profile.contains("role_arn") && !profile.contains("web_identity_token_file")) {
    if (depth == kMaxSourceProfiles) {
      return Fail(ErrorKind::kConfig, "the AWS profile '{}' is its own source", name);
    }
    if (source != name) {
      CAULK_ASSIGN(keys, source.empty() ? FromChain() : FromProfile(source, depth + 1));
    }
    return AssumeRole(keys, profile);
  }
  if (!keys.access_key_id.empty()) return keys;
  if (name == DefaultProfile()) return FromChain();
  if (const std::string command = Setting(profile, {"credential_process"}); !command.empty())
    return FromProcess(name, command);
  return Fail(ErrorKind::kConfig,
              "the AWS profile '{0}' holds no keys. For SSO, {1}use a profile with "
              "`credential_process = aws configure export-credentials --profile {0}`",
              name, depth == 0 ? "set AWS_PROFILE=" + name + ", or " : "");
}

/// The SDK's chain runs only the default profile's process.
Result<AwsKeys> AwsCredentials::FromProcess(const std::string& profile,
                                            const std::string& command) {
  constexpr size_t kMaxOutputBytes = 64 << 10;
  std::string output(kMaxOutputBytes, '\0');
  // NOLINTNEXTLINE(bugprone-command-processor): the user's own profile gives a shell command.
  FILE* pipe = popen(command.c_str(), "re");
  output.resize(pipe == nullptr ? 0 : std::fread(output.data(), 1, output.size(), pipe));
  const bool has_failed = pipe == nullptr || pclose(pipe) > 0;
  const nlohmann::json given = ParseReply(output);
  AwsKeys keys{Member(given, "AccessKeyId"), Member(given, "SecretAccessKey"),
               Member(given, "SessionToken")};
  if (has_failed || keys.access_key_id.empty()) {
    return Fail(ErrorKind::kConfig, "the credential process of the AWS profile '{}' {}", profile,
                has_failed ? "failed" : "printed no keys");
  }
  const int64_t ends_ms = ParseTimeMs(Member(given, "Expiration"));
  const int64_t good_ms = ends_ms == 0 ? INT64_MAX : ends_ms - NowMs() - 5 * kMinuteMs;
  expires_ms_ = resolved_ms_ + std::clamp(good_ms, kMinuteMs, 45 * kMinuteMs);
  return keys;
}

Result<AwsKeys> AwsCredentials::AssumeRole(const AwsKeys& keys, const Properties& role) {
  const std::string arn = Setting(role, {"role_arn"});
  const std::string session = Setting(role, {"role_session_name"});
  std::string form =
      fmt::format("Action=AssumeRole&Version=2011-06-15&RoleArn={}&RoleSessionName={}",
                  UrlEncode(arn), session.empty() ? "caulk" : UrlEncode(session));
  if (const std::string id = Setting(role, {"external_id"}); !id.empty()) {
    form += "&ExternalId=" + UrlEncode(id);
  }
  const std::string region = region_.empty() ? "us-east-1" : region_;
  const std::string endpoint = AwsEndpointVariable("AWS_ENDPOINT_URL_STS");
  CAULK_ASSIGN(const HttpReply reply, http_->Send([&] {
    HttpRequest request{.method = "POST",
                        .url = endpoint.empty() ? "https://" + AwsHost("sts", region) : endpoint,
                        .headers = {{"content-type", "application/x-www-form-urlencoded"}},
                        .body = form};
    SignAwsRequest(request, keys, region, "sts", NowMs());
    return request;
  }));
  AwsKeys assumed{XmlText(reply.body, "AccessKeyId"), XmlText(reply.body, "SecretAccessKey"),
                  XmlText(reply.body, "SessionToken")};
  if (!reply.succeeded() || assumed.access_key_id.empty()) {
    return Fail(ErrorKind::kUnavailable, "cannot assume the role {}: {} {}", arn, Describe(reply),
                XmlText(reply.body, "Code"));
  }
  expires_ms_ = resolved_ms_ + 45 * kMinuteMs;  // Of the hour that a session lasts.
  return assumed;
}

std::string AwsEndpointVariable(const char* service_variable) {
  return Variable({service_variable, "AWS_ENDPOINT_URL"});
}

std::string AwsHost(std::string_view service, std::string_view region) {
  return fmt::format("{}.{}.amazonaws.com{}", service, UrlEncode(region),
                     region.starts_with("cn-") ? ".cn" : "");
}

}  // namespace caulk::storage
