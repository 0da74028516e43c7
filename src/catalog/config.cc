#include "catalog/config.h"

#include <pwd.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::catalog {
namespace {

constexpr int64_t kMaxFileBytes = 1 << 20;
constexpr int kMaxNodes = 20'000;  // Aliases can make a small file endless.
constexpr int kMaxDepth = 16;

/// The settings that caulk acts on. One that ends in a dot stands for all below it.
constexpr std::string_view kUsedSettings =
    " type uri warehouse prefix token credential scope audience resource oauth2-server-uri"
    " header. auth. ssl.cabundle ssl.client.cert ssl.client.key namespace-separator"
    " rest-page-size rest.auth.type rest.sigv4-enabled rest.signing-region rest.signing-name"
    " rest.access-key-id rest.secret-access-key rest.session-token rest.client.max-retries"
    " rest.client.connection-timeout-ms rest.client.socket-timeout-ms jdbc.user jdbc.password"
    " jdbc.currentschema jdbc.sslmode jdbc.usessl jdbc.requiressl jdbc.verifyservercertificate"
    " ugi hive.kerberos-authentication hive.kerberos-service-name hive.socket-timeout-ms"
    " lock-check-min-wait-time lock-check-max-wait-time iceberg.hive.lock-timeout-ms"
    " iceberg.hive.lock-heartbeat-interval-ms iceberg.hive.table-property-max-size"
    " client.region client.access-key-id client.secret-access-key client.session-token"
    " client.profile-name client.role-arn client.role-session-name"
    " glue.id glue.endpoint glue.region glue.access-key-id glue.secret-access-key"
    " glue.session-token glue.profile-name glue.role-arn glue.role-session-name glue.skip-archive"
    " glue.max-retries s3.endpoint s3.region s3.access-key-id s3.secret-access-key"
    " s3.session-token s3.profile-name s3.role-arn s3.role-session-name s3.anonymous s3.proxy-uri"
    " s3.connect-timeout s3.request-timeout s3.force-virtual-addressing s3.path-style-access"
    " s3.server-side-encryption s3.sse-kms-key-id s3.sse.type s3.sse.key s3.max-retries"
    " s3.requester-pays s3.signer s3.signer. s3.remote-signing-enabled signer."
    " hdfs.webhdfs hdfs.webhdfs. hdfs.user hdfs.delegation-token hdfs.max-retries"
    " hdfs.connect-timeout hdfs.request-timeout"
    " gcs.oauth2.token gcs.oauth2.token-expires-at gcs.service.host gcs.project-id gcs.no-auth"
    " adls.account-name adls.account-key adls.sas-token adls.sas-token. adls.connection-string"
    " adls.tenant-id adls.client-id adls.client-secret adls.anon adls.blob-storage-authority"
    " adls.dfs-storage-authority adls.blob-storage-scheme adls.dfs-storage-scheme ";

/// Settings that only steer PyIceberg's or Java's own machinery, or that caulk has no need of.
constexpr std::string_view kIdleSettings =
    " py-io-impl io-impl echo pool_pre_ping pool-pre-ping init_catalog_tables init-catalog-tables"
    " hdfs.host hdfs.port"
    " snapshot-loading-mode s3.resolve-region gcs.default-bucket-location jdbc.schema-version"
    " schema_version hive.hive2-compatible lock-check-retries ";

bool IsListed(std::string_view list, std::string_view key) {
  const auto has = [&](std::string_view word) {
    return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
  };
  for (size_t dot = key.find('.'); dot != std::string_view::npos; dot = key.find('.', dot + 1)) {
    if (has(key.substr(0, dot + 1))) return true;
  }
  return has(key);
}

void WarnOfIgnored(CatalogConfig& config) {
  for (const auto& [key, value] : config.properties) {
    if (IsUsedSetting(key) || IsListed(kIdleSettings, key)) continue;
    std::string dashed = key;
    std::ranges::replace(dashed, '_', '-');
    config.warnings.push_back(
        fmt::format("the setting {} is ignored{}", key,
                    IsUsedSetting(dashed) ? "; did you mean " + dashed + "?" : ""));
  }
}

/// All that the file and the variables say.
struct Settings {
  std::string default_catalog;
  std::map<std::string, Properties> catalogs;
  std::vector<std::string> warnings;
};

class YamlReader {
 public:
  YamlReader(std::string_view path, Settings& settings) : path_(path), settings_(settings) {}

  Status Read(const YAML::Node& root) {
    return ForEach(root, "the file", [&](const std::string& key, const YAML::Node& value) {
      if (key == "catalog") return ReadCatalogs(value);
      if (key == "default-catalog") {
        if (!value.IsScalar() && !value.IsNull()) return Bad(value, key + " must be a name");
        settings_.default_catalog = value.Scalar();
      } else if (key != "max-workers" && key != "legacy-current-snapshot-id") {
        settings_.warnings.push_back(fmt::format(
            "{}: the top-level key {} is ignored; catalogs belong under `catalog:`", path_, key));
      }
      return Status();
    });
  }

 private:
  using Visit = std::function<Status(const std::string& key, const YAML::Node& value)>;

  Status Bad(const YAML::Node& node, std::string_view problem) const {
    return Fail(ErrorKind::kConfig, "{}, line {}: {}", path_, node.Mark().line + 1, problem);
  }

  Status ForEach(const YAML::Node& map, std::string_view what, const Visit& visit) {
    if (map.IsNull()) return {};
    if (!map.IsMap()) return Bad(map, fmt::format("{} must hold `key: value` lines", what));
    std::vector<std::string> seen;
    for (const auto& item : map) {
      if (++nodes_ > kMaxNodes) return Bad(map, "there are too many settings");
      const std::string key = ToLower(item.first.Scalar());
      if (std::ranges::count(seen, key) > 0) return Bad(item.first, key + " is given twice");
      seen.push_back(key);
      CAULK_TRY(visit(key, item.second));
    }
    return {};
  }

  Status ReadCatalogs(const YAML::Node& catalogs) {
    return ForEach(catalogs, "catalog", [&](const std::string& name, const YAML::Node& value) {
      return Flatten(value, "catalog " + name, "", 0, settings_.catalogs[name]);
    });
  }

  Status Flatten(const YAML::Node& map, std::string_view what, const std::string& prefix, int depth,
                 Properties& out) {
    if (depth > kMaxDepth) return Bad(map, "the settings are nested too deeply");
    return ForEach(map, what, [&](const std::string& key, const YAML::Node& value) {
      if (value.IsMap()) return Flatten(value, what, prefix + key + ".", depth + 1, out);
      std::string& text = out[prefix + key] = value.Scalar();
      if (value.IsSequence()) {
        for (const auto& element : value) text += (text.empty() ? "" : " ") + element.Scalar();
      }
      return Status();
    });
  }

  std::string_view path_;
  Settings& settings_;
  int nodes_ = 0;
};

/// False if the file is absent or says nothing, in which case PyIceberg tries the next.
Result<bool> ReadFile(const std::string& path, Settings& settings) {
  const Result<std::string> text = MakeLocalStorage()->ReadAll(path, kMaxFileBytes);
  if (text.Is(ErrorKind::kNotFound)) return false;
  if (!text.ok()) return Error{ErrorKind::kConfig, text.error().message};
  try {
    const YAML::Node root = YAML::Load(*text);
    CAULK_TRY(YamlReader(path, settings).Read(root));
    return !root.IsNull();
  } catch (const YAML::Exception& error) {
    // What follows a colon in the parser's message is quoted from the file, and may be secret.
    const bool has_tabs = text->find("\n\t") != std::string::npos;
    return Fail(ErrorKind::kConfig, "{}, line {}: this is not valid YAML: {}{}", path,
                error.mark.line + 1, error.msg.substr(0, error.msg.find(':')),
                has_tabs ? " (indent with spaces, not tabs)" : "");
  }
}

std::string HomeFolder() {
  std::string home = storage::Variable({"HOME"});
  if (!home.empty()) return home;
  passwd entry;
  passwd* found = nullptr;
  std::array<char, 4096> buffer;
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? "" : found->pw_dir;
}

void ReadVariables(Settings& settings) {
  constexpr std::string_view kCatalogPrefix = "pyiceberg_catalog__";
  const auto normalize = [](std::string_view part) {
    return ReplaceAll(ReplaceAll(std::string(part), "__", "."), "_", "-");
  };
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view line = *variable;
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string name = ToLower(line.substr(0, equals));
    const std::string_view value = line.substr(equals + 1);
    if (name == "pyiceberg_default_catalog") settings.default_catalog = value;
    if (!name.starts_with(kCatalogPrefix)) continue;
    const std::string_view rest = std::string_view(name).substr(kCatalogPrefix.size());
    const size_t split = rest.find("__");
    if (split == std::string_view::npos) {
      settings.warnings.push_back(
          fmt::format("the variable {} is ignored: it needs the form PYICEBERG_CATALOG__NAME__KEY",
                      line.substr(0, equals)));
    } else {
      settings.catalogs[normalize(rest.substr(0, split))][normalize(rest.substr(split + 2))] =
          value;
    }
  }
}

CatalogConfig ApplyOptions(CatalogConfig config, const TableOptions& options) {
  const std::string configured_uri = storage::Setting(config.properties, {"uri"});
  for (const auto& [key, value] : options.properties) config.properties[ToLower(key)] = value;
  // A saved plan remembers the address without its password.
  if (!options.uri.empty() && options.uri != storage::StorableUrl(configured_uri)) {
    config.properties["uri"] = options.uri;
  }
  if (!options.warehouse.empty()) config.properties["warehouse"] = options.warehouse;
  config.max_rate = options.max_rate;
  if (Monitor* monitor = options.monitor) {
    config.cancelled = [monitor] { return monitor->Cancelled(); };
  }
  WarnOfIgnored(config);
  return config;
}

}  // namespace

Properties StorageSettings(Properties properties) {
  std::erase_if(properties, [](const auto& setting) {
    return !IsListed(" adls. client. gcs. hdfs. s3. ", setting.first);
  });
  return properties;
}

StorageOptions CatalogConfig::ForStorage() const {
  return {.properties = StorageSettings(properties), .max_rate = max_rate, .cancelled = cancelled};
}

bool IsUsedSetting(std::string_view key) { return IsListed(kUsedSettings, key); }

CatalogConfig ConfigFromOptions(const TableOptions& options) { return ApplyOptions({}, options); }

Result<CatalogConfig> ReadConfig(const TableOptions& options) {
  CatalogConfig config;
  Settings settings;
  for (const std::string& folder :
       {storage::Variable({"PYICEBERG_HOME"}), HomeFolder(), std::string(".")}) {
    if (folder.empty()) continue;
    const std::string path = storage::JoinPath(folder, ".pyiceberg.yaml");
    CAULK_ASSIGN(const bool found, ReadFile(path, settings));
    if (found) {
      config.file = path;
      break;
    }
  }
  ReadVariables(settings);

  config.name = options.catalog.empty() ? settings.default_catalog : options.catalog;
  config.is_named = !config.name.empty() || settings.catalogs.contains("default");
  if (config.name.empty()) config.name = "default";
  for (const auto& [name, properties] : settings.catalogs) config.known_catalogs.push_back(name);
  config.properties = settings.catalogs[ToLower(config.name)];
  config.warnings = std::move(settings.warnings);
  return ApplyOptions(std::move(config), options);
}

}  // namespace caulk::catalog
