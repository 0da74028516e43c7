// AWS Glue keeps the pointer among a table's parameters. UpdateTable replaces the whole definition,
// and is conditional only if it carries the VersionId that GetTable gave.

#include <set>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "catalog/backend.h"
#include "catalog/hive_columns.h"
#include "catalog/json_access.h"
#include "storage/aws.h"
#include "storage/settings.h"

namespace caulk::catalog {
namespace {

using nlohmann::json;
using storage::HttpReply;
using storage::Retry;
using storage::Setting;

/// Such as "EntityNotFoundException".
std::string ErrorType(const HttpReply& reply) {
  if (reply.succeeded()) return {};
  std::string type = TextMember(ParseJson(reply.body), "__type");
  if (type.empty()) type = Setting(reply.headers, {"x-amzn-errortype"});
  type.erase(0, type.find('#') + 1);
  return type.substr(0, type.find(':'));
}

std::string Explain(const HttpReply& reply) {
  const json body = ParseJson(reply.body);
  const std::string text = fmt::format("{} {} {}{}", storage::Describe(reply), ErrorType(reply),
                                       TextMember(body, "Message"), TextMember(body, "message"));
  // A refused signature is answered with the whole request, session token and all, from line two.
  return fmt::format("{:.500}", Trim(text.substr(0, text.find('\n'))));
}

bool IsIceberg(const json& table) {
  return EqualsIgnoreCase(TextMember(Member(table, "Parameters"), "table_type"), "iceberg");
}

Pointer PointerOf(const json& table) {
  const json& parameters = Member(table, "Parameters");
  return {TextMember(parameters, "metadata_location"),
          TextMember(parameters, "previous_metadata_location")};
}

/// The parts of a Table that a TableInput has too.
json ToInput(const json& table) {
  json input = json::object();
  for (const char* key : {"Name", "Description", "Owner", "LastAccessTime", "LastAnalyzedTime",
                          "Retention", "StorageDescriptor", "PartitionKeys", "ViewOriginalText",
                          "ViewExpandedText", "TableType", "Parameters", "TargetTable"}) {
    if (!Member(table, key).is_null()) input[key] = Member(table, key);
  }
  return input;
}

/// What came of a request that moves or makes a pointer.
Status OutcomeOf(const HttpReply& reply, const Error& conflict) {
  // A proxy's own page can have any status.
  if (reply.succeeded() && (reply.body.empty() || ParseJson(reply.body).is_object())) return {};
  const std::string type = ErrorType(reply);
  if (reply.status == 409 || type == "ConcurrentModificationException" ||
      type == "AlreadyExistsException") {
    return conflict;
  }
  const bool is_unknown = storage::MayHaveActed(reply) || type == "OperationTimeoutException";
  return Fail(is_unknown ? ErrorKind::kCommitUnknown : ErrorKind::kCommitFailed, "Glue: {}",
              Explain(reply));
}

class GlueCatalog final : public PointerCatalog {
 public:
  GlueCatalog(CatalogConfig settings, std::shared_ptr<storage::HttpClient> http, bool skip_archive)
      : PointerCatalog(std::move(settings)),
        http_(std::move(http)),
        credentials_(config().properties, "glue", http_),
        skip_archive_(skip_archive) {}

  bool has_region() const { return !credentials_.region().empty(); }

  Result<Pointer> Get(const Identifier& id) override {
    CAULK_ASSIGN(const json table, GetTable(id));
    return PointerOf(table);
  }

  Status Swap(const Identifier& id, std::string_view expected, std::string_view next) override {
    CAULK_ASSIGN(const json table, GetTable(id));
    const Error conflict = Fail(ErrorKind::kConflict, "another writer changed {}", id.ToString());
    if (PointerOf(table).metadata_location != expected) return conflict;
    const std::string version = TextMember(table, "VersionId");
    if (version.empty()) {
      return Fail(ErrorKind::kUnsupported,
                  "Glue gives no VersionId for {}, so a commit could overwrite another's",
                  id.ToString());
    }
    json input = ToInput(table);
    input["Parameters"]["metadata_location"] = next;
    input["Parameters"]["previous_metadata_location"] = expected;
    CAULK_ASSIGN(const HttpReply reply, Call("UpdateTable", {{"DatabaseName", id.name_space},
                                                             {"TableInput", std::move(input)},
                                                             {"VersionId", version},
                                                             {"SkipArchive", skip_archive_}}));
    return OutcomeOf(reply, conflict);
  }

  Status Insert(const Identifier& id, const LoadedTable& file) override {
    json columns = json::array();
    for (const auto& [name, type] : HiveColumns(*file.metadata))
      columns.push_back({{"Name", name}, {"Type", type}});
    const json input = {
        {"Name", id.table},
        {"TableType", "EXTERNAL_TABLE"},
        {"Parameters", {{"table_type", "ICEBERG"}, {"metadata_location", file.metadata_location}}},
        {"StorageDescriptor", {{"Location", file.metadata->location}, {"Columns", columns}}}};
    const json table = {{"DatabaseName", id.name_space}, {"TableInput", input}};
    const Error conflict = Fail(ErrorKind::kConflict, "the name {} is taken", id.ToString());
    CAULK_ASSIGN(HttpReply reply, Call("CreateTable", table));
    if (ErrorType(reply) == "EntityNotFoundException") {
      CAULK_ASSIGN(reply, Call("CreateDatabase", {{"DatabaseInput", {{"Name", id.name_space}}}}));
      if (!reply.succeeded() && ErrorType(reply) != "AlreadyExistsException")
        return Fail(ErrorKind::kCommitFailed, "Glue: {}", Explain(reply));
      CAULK_ASSIGN(reply, Call("CreateTable", table));
    }
    return OutcomeOf(reply, conflict);
  }

  Result<Listing> List(std::string_view name_space) override {
    std::vector<std::string> databases;
    if (name_space.empty()) {
      CAULK_TRY(ForEach("GetDatabases", json::object(), "DatabaseList", [&](const json& database) {
        databases.push_back(TextMember(database, "Name"));
      }));
    } else {
      databases.emplace_back(name_space);
    }
    Listing listing;
    for (const std::string& database : databases) {
      const Status listed =
          ForEach("GetTables", {{"DatabaseName", database}}, "TableList", [&](const json& table) {
            if (IsIceberg(table)) listing.tables.push_back({database, TextMember(table, "Name")});
          });
      CAULK_TRY(name_space.empty() ? listing.Absorb(listed, database) : listed);
    }
    return listing;
  }

 private:
  Result<HttpReply> Call(std::string_view action, json arguments) {
    if (const std::string id = Setting(config().properties, {"glue.id"}); !id.empty()) {
      arguments["CatalogId"] = id;
    }
    std::string url = Setting(config().properties, {"glue.endpoint"});
    if (url.empty()) url = storage::AwsEndpointVariable("AWS_ENDPOINT_URL_GLUE");
    if (url.empty()) url = "https://" + storage::AwsHost("glue", credentials_.region());
    const std::string body = DumpJson(arguments);
    const bool is_commit = action == "UpdateTable" || action == "CreateTable";
    const auto make = [&]() -> Result<storage::HttpRequest> {
      storage::HttpRequest request{.method = "POST",
                                   .url = url,
                                   .headers = {{"content-type", "application/x-amz-json-1.1"},
                                               {"x-amz-target", fmt::format("AWSGlue.{}", action)}},
                                   .body = body,
                                   .at_most_once = is_commit};
      CAULK_ASSIGN(const storage::AwsKeys keys, credentials_.Get());
      if (keys.access_key_id.empty()) {
        return Fail(ErrorKind::kConfig, "no AWS credentials were found for Glue");
      }
      storage::SignAwsRequest(request, keys, credentials_.region(), "glue", NowMs());
      return request;
    };
    return http_->Send(make, [&](const HttpReply& reply) {
      const std::string type = reply.status < 500 ? ErrorType(reply) : "";
      if (type == "ThrottlingException") return Retry::kThrottled;
      if (type == "ExpiredTokenException" && credentials_.Renew()) return Retry::kNow;
      return is_commit ? storage::RetryIfUnheard(reply) : storage::RetryIfPassing(reply);
    });
  }

  Result<json> Read(std::string_view action, const json& arguments, std::string_view subject) {
    CAULK_ASSIGN(const HttpReply reply, Call(action, arguments));
    json body = ParseJson(reply.body);
    if (reply.succeeded() && body.is_object()) return Result<json>(std::move(body));
    if (ErrorType(reply) == "EntityNotFoundException") {
      return Fail(ErrorKind::kUsage, "there is no {} in the catalog '{}'", subject, config().name);
    }
    return Fail(ErrorKind::kUnavailable, "cannot read the {} from Glue: {}", subject,
                Explain(reply));
  }

  Result<json> GetTable(const Identifier& id) {
    CAULK_ASSIGN(const json body,
                 Read("GetTable", {{"DatabaseName", id.name_space}, {"Name", id.table}},
                      "table " + id.ToString()));
    const json& table = Member(body, "Table");
    if (IsIceberg(table) && !PointerOf(table).metadata_location.empty()) return Result<json>(table);
    return Fail(ErrorKind::kUsage, "{} is not an Iceberg table", id.ToString());
  }

  Status ForEach(std::string_view action, json arguments, const char* key,
                 const std::function<void(const json&)>& visit) {
    const std::string database = TextMember(arguments, "DatabaseName");
    for (std::set<std::string> tokens;;) {
      CAULK_ASSIGN(const json page, Read(action, arguments,
                                         database.empty() ? "databases" : "database " + database));
      for (const json& item : Member(page, key)) visit(item);
      const std::string token = TextMember(page, "NextToken");
      if (token.empty()) return {};
      if (!tokens.insert(token).second) return Fail(ErrorKind::kUnavailable, "Glue's pages repeat");
      arguments["NextToken"] = token;
    }
  }

  std::shared_ptr<storage::HttpClient> http_;
  storage::AwsCredentials credentials_;
  bool skip_archive_;
};

}  // namespace

Result<std::shared_ptr<Catalog>> OpenGlueCatalog(CatalogConfig config) {
  CAULK_ASSIGN(const bool skip_archive,
               storage::BoolSetting(config.properties, "glue.skip-archive", true));
  CAULK_ASSIGN(const double retries,
               storage::NumberSetting(config.properties, "glue.max-retries", 6));
  auto http = std::make_shared<storage::HttpClient>(
      storage::HttpOptions{.max_retries = static_cast<int>(retries),
                           .ca_bundle = storage::Variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"})},
      std::make_shared<storage::Gate>(config.max_rate, config.cancelled));
  auto catalog = std::make_shared<GlueCatalog>(std::move(config), std::move(http), skip_archive);
  if (catalog->has_region()) return catalog;
  return Fail(ErrorKind::kConfig, "Glue needs a region: set glue.region, or AWS_REGION");
}

}  // namespace caulk::catalog
