// A table in a REST catalog. The server writes the metadata file.

#include "catalog/rest_table.h"

#include "base/error.h"
#include "catalog/json_access.h"
#include "catalog/rest_request.h"
#include "catalog/rest_signer.h"
#include "catalog/vended_credentials.h"
#include "iceberg/metadata_edit.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::catalog {
namespace {

using iceberg::JsonString;
using nlohmann::json;
using storage::HttpReply;

/// The metadata file that a server's error message names, if any.
std::string MetadataFileIn(std::string_view message) {
  constexpr std::string_view kSuffix = ".metadata.json";
  const size_t suffix = message.find(kSuffix);
  if (suffix == std::string_view::npos) return {};
  const size_t start = message.find_last_of(" '\"(", suffix) + 1;
  size_t end = suffix + kSuffix.size();
  if (message.substr(end).starts_with(".gz")) end += 3;
  const std::string_view path = message.substr(start, end - start);
  const bool is_whole =
      storage::LocalPath(path).starts_with('/') || !storage::RemoteScheme(path).empty();
  return is_whole ? std::string(path) : "";
}

/// A user can turn signing off, even where the server overrides that.
Properties OwnSettings(const RestClient& client, const CatalogConfig& config) {
  Properties own = StorageSettings(client.properties());
  own.erase(kRemoteSigningKey);
  if (const auto given = config.properties.find(kRemoteSigningKey);
      given != config.properties.end())
    own.insert(*given);
  return own;
}

class RestTable final : public TableHandle {
 public:
  RestTable(std::shared_ptr<RestClient> client, const CatalogConfig& config, const Identifier& id,
            std::string path, bool detached)
      : client_(std::move(client)),
        id_(id),
        path_(std::move(path)),
        description_(Describe(id.ToString(), config)),
        warnings_(config.warnings),
        options_(config.ForStorage()),
        credentials_(
            std::make_shared<VendedCredentials>(client_, path_, OwnSettings(*client_, config))),
        storage_(credentials_->Open(options_)),
        detached_(detached) {}

  const std::string& name() const override { return description_.table; }
  const TableDescription& description() const override { return description_; }
  std::vector<std::string> warnings() const override { return warnings_; }
  std::shared_ptr<Storage> storage() const override { return storage_; }
  bool detached() const override { return detached_; }
  bool keeps_history() const override { return !client_->is_nessie(); }

  StorageOptions storage_options() const override {
    StorageOptions options = options_;
    options.properties = credentials_->Export();
    return options;
  }

  Result<LoadedTable> Load() override {
    CAULK_TRY(storage::BoolSetting(options_.properties, kRemoteSigningKey, false));
    CAULK_ASSIGN(const HttpReply reply, credentials_->Load());
    if (!reply.succeeded()) return LoadError(reply);
    json body = ParseJson(reply.body);
    if (!Member(body, "metadata").is_object()) {
      return Fail(ErrorKind::kUnavailable, "cannot load {} at {}: the reply holds no metadata",
                  name(), client_->Address());
    }
    credentials_->Take(body);
    const auto metadata = iceberg::ParseTableMetadata(std::move(body["metadata"]));
    if (!metadata.ok()) return metadata.error().While("loading", name());
    return LoadedTable{*metadata, TextMember(body, "metadata-location"),
                       (*metadata)->MetadataFolder()};
  }

  Result<Pointer> ReadPointer() override {
    CAULK_ASSIGN(const HttpReply reply, credentials_->Load());
    const std::string location = reply.succeeded()
                                     ? TextMember(ParseJson(reply.body), "metadata-location")
                                     : MetadataFileIn(client_->Explain(reply));
    if (location.empty()) return LoadError(reply);
    return Pointer{location};
  }

  Status CheckWritable(const LoadedTable& head) override {
    CAULK_TRY(CheckClock(head));
    if (detached_ || client_->Supports("POST /v1/{prefix}/namespaces/{namespace}/tables/{table}")) {
      return {};
    }
    return Fail(ErrorKind::kUnsupported, "the catalog '{}' is read-only: it lists no way to commit",
                description_.catalog);
  }

  bool CanEdit(std::string_view section) const override {
    return detached_ || RestCanEdit(section);
  }

  Attempt TryCommit(const LoadedTable& base, const TableUpdate& update) override {
    if (detached_) {
      return StageMetadata(*storage_, base, base.metadata_location, base.metadata_folder, update);
    }
    const Result<std::string> request = CommitRequest(*base.metadata, update);
    if (!request.ok()) return {.status = request.error()};
    return Commit(*request);
  }

  Attempt Commit(const std::string& request) {
    const Result<HttpReply> reply = client_->Post(path_, request, credentials_->Token());
    if (!reply.ok()) return {.status = reply.error()};
    std::string location = TextMember(ParseJson(reply->body), "metadata-location");
    if (reply->succeeded() && !location.empty())
      return {.metadata_location = FileOf(std::move(location))};
    const std::string said = client_->Explain(*reply);
    // Some servers call a sequence number or row id that another branch has used a bad request.
    const bool is_stale =
        reply->status == 400 && (said.find("Cannot add") != std::string::npos ||
                                 said.find("can't add snapshot") != std::string::npos);
    ErrorKind kind = ErrorKind::kCommitFailed;
    if (reply->status == 409 || is_stale) kind = ErrorKind::kConflict;
    if (storage::MayHaveActed(*reply)) kind = ErrorKind::kCommitUnknown;
    return {.status = Fail(kind, "{} (from {})", said, client_->Address())};
  }

  // The protocol has no compare-and-swap for this, so the pointer is read just before.
  Result<std::string> Repoint(std::string_view expected_location,
                              std::string_view new_location) override {
    if (detached_) return std::string(new_location);
    CAULK_TRY(RequireRegister());
    CAULK_ASSIGN(const Pointer now, ReadPointer());
    if (now.metadata_location != expected_location)
      return Fail(ErrorKind::kConflict, "another writer changed {}", name());
    CAULK_ASSIGN(const HttpReply reply, PostRegister(new_location, /*overwrite=*/true));
    // A server that lacks `overwrite` finds the name taken, or refuses the request. Only the first
    // shows that it can register at all, so after the second it is asked without.
    if (reply.status == 400 || reply.status == 406 || reply.status == 501) {
      CAULK_ASSIGN(const HttpReply plain, PostRegister(new_location, /*overwrite=*/false));
      if (!FindsTable(plain, expected_location)) return Registered(plain, new_location);
      if (reply.status == 400 && client_->Explain(reply).find("overwrite") == std::string::npos)
        return Registered(reply, new_location);
    } else if (!FindsTable(reply, expected_location)) {
      return Registered(reply, new_location);
    }
    return Fail(ErrorKind::kUnsupported,
                "the catalog does not register a table over another ({}). Stop the writers of {}, "
                "drop it WITHOUT purging, and register it again. Do not, if this server deletes "
                "the files of a dropped table. In PyIceberg:\n  catalog.drop_table({})\n"
                "  catalog.register_table({}, {})",
                client_->Explain(reply), name(), JsonString(name()), JsonString(name()),
                JsonString(new_location));
  }

  Result<std::string> Advance(std::string_view expected_location, const LoadedTable& next,
                              const std::string& branch) override {
    CAULK_ASSIGN(const LoadedTable base, Load());
    if (base.metadata_location != expected_location)
      return Fail(ErrorKind::kConflict, "another writer changed {}", name());
    json request = {{"requirements", json::array({{{"type", "assert-table-uuid"},
                                                   {"uuid", base.metadata->uuid}}})}};
    const iceberg::Snapshot* head = next.metadata->Head(branch);
    if (head != nullptr && base.metadata->FindSnapshot(head->id) == nullptr) {
      CAULK_ASSIGN(const std::string append, CommitRequest(*base.metadata, {*head, branch}));
      request = json::parse(append);
    }
    json changed = json::object();
    for (const auto& [key, value] : next.metadata->properties) {
      if (base.metadata->Property(key) != value) changed[key] = value;
    }
    request["updates"].push_back({{"action", "set-properties"}, {"updates", std::move(changed)}});
    const Attempt attempt = Commit(DumpJson(request));
    CAULK_TRY(attempt.status);
    return attempt.metadata_location;
  }

  Status CheckRepointable() override { return RequireRegister(); }
  Status CheckRegistrable(const LoadedTable& /*file*/) override { return RequireRegister(); }

  Result<std::string> Register(const LoadedTable& file) override {
    CAULK_ASSIGN(HttpReply reply, PostRegister(file.metadata_location, /*overwrite=*/false));
    if (reply.status == 404) {
      json levels = json::array();
      for (std::string_view rest = id_.name_space; !rest.empty();) {
        levels.push_back(TakeUntil(rest, '.'));
        const json name_space = {{"namespace", levels}, {"properties", json::object()}};
        CAULK_ASSIGN(reply, client_->Post("namespaces", DumpJson(name_space), {}));
      }
      if (!reply.succeeded() && reply.status != 409) {
        return Fail(ErrorKind::kCommitFailed, "cannot create the namespace {}: {}", id_.name_space,
                    client_->Explain(reply));
      }
      CAULK_ASSIGN(reply, PostRegister(file.metadata_location, /*overwrite=*/false));
    }
    return Registered(reply, file.metadata_location);
  }

 private:
  /// Nessie answers a commit with an address in its own API, and only a load with the file.
  std::string FileOf(std::string location) {
    if (!location.starts_with("http")) return location;
    const Result<Pointer> now = ReadPointer();
    return now.ok() ? now->metadata_location : location;
  }

  Status RequireRegister() const {
    if (client_->Supports("POST /v1/{prefix}/namespaces/{namespace}/register")) return {};
    return Fail(ErrorKind::kUnsupported,
                "the catalog '{}' lists no way to register a table, so only its operator can set "
                "the metadata file of {}. Do not drop the table: it could not be registered again",
                description_.catalog, name());
  }

  /// Whether a request to register got as far as the table that is there, whose file may be lost.
  bool FindsTable(const HttpReply& reply, std::string_view location) const {
    return reply.status == 409 ||
           (!reply.succeeded() && MetadataFileIn(client_->Explain(reply)) == location);
  }

  Result<HttpReply> PostRegister(std::string_view location, bool overwrite) {
    json request = {{"name", id_.table}, {"metadata-location", location}};
    if (overwrite) request["overwrite"] = true;
    return client_->Post(path_.substr(0, path_.rfind("/tables/")) + "/register", DumpJson(request),
                         {});
  }

  Result<std::string> Registered(const HttpReply& reply, std::string_view location) {
    std::string given = TextMember(ParseJson(reply.body), "metadata-location");
    if (reply.succeeded() && !given.empty()) return FileOf(std::move(given));
    const Result<Pointer> now = ReadPointer();
    if (now.ok() && now->metadata_location == location) return std::string(location);
    ErrorKind kind = reply.status == 409 ? ErrorKind::kConflict : ErrorKind::kCommitFailed;
    if (storage::MayHaveActed(reply)) kind = ErrorKind::kCommitUnknown;
    return Fail(kind, "cannot register {} at {}: {}", name(), client_->Address(),
                client_->Explain(reply));
  }

  Error LoadError(const HttpReply& reply) const {
    Error error = client_->ErrorOf("load " + name(), reply);
    const std::string location = MetadataFileIn(client_->Explain(reply));
    if (location.empty()) {
      if (reply.status != 404) return error;
      return Fail(ErrorKind::kUsage, "there is no table {} in the catalog '{}' ({})", name(),
                  description_.catalog, client_->Explain(reply));
    }
    // The server's trouble may be its own. Only what we see too is damage.
    const Result<LoadedTable> file = LoadFile(*storage_, location);
    return IsLoss(file.status()) ? file.error() : error;
  }

  std::shared_ptr<RestClient> client_;
  Identifier id_;
  std::string path_;
  TableDescription description_;
  std::vector<std::string> warnings_;
  StorageOptions options_;
  std::shared_ptr<VendedCredentials> credentials_;
  std::shared_ptr<Storage> storage_;
  bool detached_;
};

}  // namespace

std::unique_ptr<TableHandle> MakeRestTable(std::shared_ptr<RestClient> client,
                                           const CatalogConfig& config, const Identifier& id,
                                           std::string path, bool detached) {
  return std::make_unique<RestTable>(std::move(client), config, id, std::move(path), detached);
}

}  // namespace caulk::catalog
