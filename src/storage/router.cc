// Sends each path to the store that its scheme names, after prefix mapping.

#include "storage/router.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "base/certificates.h"
#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "storage/blob_api.h"
#include "storage/cloud.h"
#include "storage/path.h"
#include "storage/s3_client.h"
#include "storage/settings.h"
#include "storage/webhdfs.h"

namespace caulk {
namespace storage {
namespace {

class MappedStorage final : public Storage {
 public:
  MappedStorage(std::shared_ptr<Storage> inner, std::vector<PrefixMapping> mappings)
      : inner_(std::move(inner)), mappings_(std::move(mappings)) {}

  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override {
    std::vector<std::string> paths(requests.size());
    std::vector<FileRequest> mapped(requests.begin(), requests.end());
    for (size_t i = 0; i < requests.size(); ++i) mapped[i].path = paths[i] = Map(requests[i].path);
    inner_->ReadTails(mapped, callback);
  }
  Result<FileInfo> ReadRange(std::string_view path, int64_t offset, int64_t length,
                             std::string& out) override {
    return inner_->ReadRange(Map(path), offset, length, out);
  }
  Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) override {
    return inner_->Create(Map(path), mode);
  }
  Status Delete(std::string_view path) override { return inner_->Delete(Map(path)); }
  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    return inner_->List(Map(folder));
  }
  Result<std::vector<ListedFile>> ListNamed(std::string_view folder,
                                            std::string_view prefix) override {
    return inner_->ListNamed(Map(folder), prefix);
  }
  Result<std::optional<std::string>> RestoreCommand(std::string_view path) override {
    return inner_->RestoreCommand(Map(path));
  }
  Result<std::vector<OldVersion>> OldVersions(std::string_view path) override {
    CAULK_ASSIGN(std::vector<OldVersion> versions, inner_->OldVersions(Map(path)));
    for (OldVersion& version : versions) {
      version.path = std::string(path) + version.path.substr(WithoutVersion(version.path).size());
    }
    return versions;
  }
  Status Copy(std::string_view from, std::string_view to, WriteMode mode) override {
    return inner_->Copy(Map(from), Map(to), mode);
  }
  Status Walk(std::string_view folder, const WalkVisitor& visit,
              const WalkFilter& wanted) override {
    // Parts of the folder may have been mapped to other places.
    const std::string top = CanonicalPath(folder);
    std::set<std::string> parts;
    for (const PrefixMapping& mapping : mappings_) {
      const std::string recorded = CanonicalPath(mapping.recorded);
      const std::string_view below = WithoutFinalSlash(AfterPrefix(recorded, top).value_or(""));
      if (below.size() < 2 || below.find("/.") != std::string_view::npos) continue;
      parts.insert(JoinPath(folder, below.substr(below.starts_with('/') ? 1 : 0)));
    }
    CAULK_TRY(WalkPart(folder, parts, visit, wanted));
    for (const std::string& part : parts) CAULK_TRY(WalkPart(part, parts, visit, wanted));
    return {};
  }
  Traffic traffic() const override { return inner_->traffic(); }

 private:
  std::string Map(std::string_view path) const {
    const std::string_view file = WithoutVersion(path);
    return ActualPath(file, mappings_).append(path.substr(file.size()));
  }

  Status WalkPart(std::string_view folder, const std::set<std::string>& parts,
                  const WalkVisitor& visit, const WalkFilter& wanted) {
    const std::string actual = Map(folder);
    const size_t actual_bytes = JoinPath(actual, "x").size() - 1;
    std::string path = JoinPath(folder, "x");
    const size_t folder_bytes = path.size() - 1;
    const auto respell = [&](std::string_view found) -> std::string_view {
      return path.replace(folder_bytes, std::string::npos, found.substr(actual_bytes));
    };
    return inner_->Walk(
        actual,
        [&](const WalkedFile& file) {
          return visit({respell(file.path), file.size_bytes, file.modified_ms, file.etag});
        },
        [&](std::string_view found) {
          respell(found);
          const auto is_elsewhere = [&](const std::string& part) {
            return part.size() > folder.size() && AfterPrefix(path, part);
          };
          return std::ranges::none_of(parts, is_elsewhere) && (!wanted || wanted(path));
        });
  }

  std::shared_ptr<Storage> inner_;
  std::vector<PrefixMapping> mappings_;
};

enum class StoreKind { kLocal, kS3, kGcs, kAzure, kHdfs, kUnknown };

StoreKind KindOf(std::string_view path) {
  const std::string scheme = ToLower(RemoteScheme(path));
  if (scheme.empty()) return StoreKind::kLocal;
  if (scheme == "s3" || scheme == "s3a" || scheme == "s3n") return StoreKind::kS3;
  if (scheme == "gs" || scheme == "gcs") return StoreKind::kGcs;
  if (scheme == "abfs" || scheme == "abfss" || scheme == "wasb" || scheme == "wasbs") {
    return StoreKind::kAzure;
  }
  if (scheme == "hdfs" || scheme == "webhdfs" || scheme == "swebhdfs") return StoreKind::kHdfs;
  return StoreKind::kUnknown;
}

Error Unsupported(std::string_view path) {
  return Fail(
      ErrorKind::kUnsupported,
      "cannot reach {}: the scheme {} is not supported. Mount or copy the table's files, and "
      "name its metadata file with --map-prefix OLD=NEW",
      path, ToLower(RemoteScheme(path)));
}

const Grant* BestGrant(const std::vector<Grant>& grants, std::string_view path) {
  const std::string canonical = CanonicalPath(path);
  const Grant* best = nullptr;
  for (const Grant& grant : grants) {
    if (!canonical.starts_with(CanonicalPath(grant.prefix))) continue;
    if (best == nullptr || grant.prefix.size() >= best->prefix.size()) best = &grant;
  }
  return best;
}

Properties Granted(Properties properties, const Grant* grant) {
  if (grant == nullptr) return properties;
  if (grant->properties.contains("s3.access-key-id")) {  // Those keys need nothing of ours.
    for (const char* own : {"s3.session-token", "s3.role-arn", "client.role-arn"}) {
      properties.erase(own);
    }
  }
  Override(properties, grant->properties);
  return properties;
}

Status RefuseOldVersion(std::string_view path) {
  if (WithoutVersion(path) == path) return {};
  return Fail(ErrorKind::kUsage, "{} is an old version, which caulk never changes", path);
}

class Router final : public Storage {
 public:
  Router(const StorageOptions& options, Vendor vendor)
      : properties_(options.properties),
        gate_(std::make_shared<Gate>(options.max_rate, options.cancelled)),
        vendor_(std::move(vendor)) {}

  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override {
    const auto is_local = [](const FileRequest& each) { return RemoteScheme(each.path).empty(); };
    if (std::ranges::all_of(requests, is_local)) return local_->ReadTails(requests, callback);
    std::vector<size_t> indexes(requests.size());
    std::iota(indexes.begin(), indexes.end(), 0);
    const Grants grants = CurrentGrants(false);
    if (!vendor_) return Dispatch(grants, requests, indexes, callback);

    std::map<size_t, Error> failures;
    Dispatch(grants, requests, indexes, [&](size_t i, const Result<FileTail>& tail) {
      if (!tail.Is(ErrorKind::kUnavailable)) return callback(i, tail);
      failures.emplace(i, tail.error());
    });
    if (failures.empty()) return;
    const Grants renewed = CurrentGrants(true);
    indexes.clear();
    for (const auto& [i, error] : failures) {
      renewed == grants ? callback(i, error) : indexes.push_back(i);
    }
    Dispatch(renewed, requests, indexes, callback);
  }

  Result<FileInfo> ReadRange(std::string_view path, int64_t offset, int64_t length,
                             std::string& out) override {
    return WithStore(path,
                     [&](Storage& store) { return store.ReadRange(path, offset, length, out); });
  }
  Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) override {
    CAULK_TRY(RefuseOldVersion(path));
    return WithStore(path, [&](Storage& store) { return store.Create(path, mode); });
  }
  Status Delete(std::string_view path) override {
    CAULK_TRY(RefuseOldVersion(path));
    return WithStore(path, [&](Storage& store) { return store.Delete(path); });
  }
  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    return WithStore(folder, [&](Storage& store) { return store.List(folder); });
  }
  Result<std::vector<ListedFile>> ListNamed(std::string_view folder,
                                            std::string_view prefix) override {
    return WithStore(folder, [&](Storage& store) { return store.ListNamed(folder, prefix); });
  }
  Result<std::optional<std::string>> RestoreCommand(std::string_view path) override {
    return WithStore(path, [&](Storage& store) { return store.RestoreCommand(path); });
  }
  Result<std::vector<OldVersion>> OldVersions(std::string_view path) override {
    return WithStore(path, [&](Storage& store) { return store.OldVersions(WithoutVersion(path)); });
  }

  Status Copy(std::string_view from, std::string_view to, WriteMode mode) override {
    CAULK_TRY(RefuseOldVersion(to));
    if (InOneStore(from, to)) {
      return WithStore(to, [&](Storage& store) { return store.Copy(from, to, mode); });
    }
    if (mode == WriteMode::kExclusive && Stat(to).ok())
      return AlreadyThere(to);  // Spares the bytes.
    return Storage::Copy(from, to, mode);
  }

  Status Walk(std::string_view folder, const WalkVisitor& visit,
              const WalkFilter& wanted) override {
    if (RemoteScheme(folder).empty()) return local_->Walk(folder, visit, wanted);
    // A second try, with renewed credentials, goes on after the last file that the first one saw.
    std::string last;
    Status visited;
    return WithStore(folder, [&](Storage& store) -> Status {
      CAULK_TRY(visited);
      bool is_behind = !last.empty();
      CAULK_TRY(store.Walk(
          folder, [&](const WalkedFile& file) { return visited = visit(file); },
          [&](std::string_view path) {
            if (std::exchange(is_behind, is_behind && path != last)) return false;
            last = path;
            return !wanted || wanted(path);
          }));
      if (!is_behind) return {};
      return Fail(ErrorKind::kUnavailable, "{} changed while it was listed", folder);
    });
  }

  Traffic traffic() const override { return gate_->traffic(); }

 private:
  using Grants = std::shared_ptr<const std::vector<Grant>>;

  Grants CurrentGrants(bool after_failure) const {
    return vendor_ ? vendor_(after_failure) : nullptr;
  }

  /// Whether one request, with one set of credentials, can name both.
  bool InOneStore(std::string_view a, std::string_view b) const {
    const StoreKind kind = KindOf(a);
    if (kind != KindOf(b) || kind == StoreKind::kHdfs) return false;
    if (kind == StoreKind::kLocal) return true;
    if (kind == StoreKind::kAzure && AzureHost(a) != AzureHost(b)) return false;
    const Grants grants = CurrentGrants(false);
    return !grants || GrantedFor(a, {}, *grants) == GrantedFor(b, {}, *grants);
  }

  static std::string_view AzureHost(std::string_view path) {
    const std::string_view authority = ObjectPath::Parse(path).bucket;
    return authority.substr(std::min(authority.find('@'), authority.size()));
  }

  template <typename Action>
  std::invoke_result_t<Action, Storage&> WithStore(std::string_view path, const Action& action) {
    if (RemoteScheme(path).empty()) return action(*local_);
    const Grants grants = CurrentGrants(false);
    CAULK_ASSIGN(auto store, StoreOf(grants, path));
    auto result = action(*store);
    if (!result.Is(ErrorKind::kUnavailable)) return result;
    const Grants renewed = CurrentGrants(true);
    if (renewed == grants) return result;
    CAULK_ASSIGN(store, StoreOf(renewed, path));
    return action(*store);
  }

  void Dispatch(const Grants& grants, std::span<const FileRequest> requests,
                std::span<const size_t> indexes, const TailCallback& callback) {
    std::map<std::shared_ptr<Storage>, std::vector<size_t>> groups;
    for (const size_t i : indexes) {
      const Result<std::shared_ptr<Storage>> store = StoreOf(grants, requests[i].path);
      store.ok() ? groups[*store].push_back(i) : callback(i, store.error());
    }
    for (const auto& [store, members] : groups) {
      std::vector<FileRequest> group;
      group.reserve(members.size());
      for (const size_t i : members) group.push_back(requests[i]);
      store->ReadTails(group, [&](size_t k, const auto& tail) { callback(members[k], tail); });
    }
  }

  /// What tells the stores of one kind apart.
  static std::string Authority(StoreKind kind, std::string_view path) {
    if (kind == StoreKind::kS3) return "";
    if (kind != StoreKind::kHdfs) return std::string(ObjectPath::Parse(path).bucket);
    const HdfsPath parts = HdfsPath::Parse(path);
    return fmt::format("{}://{}", parts.scheme, parts.cluster);
  }

  Result<std::shared_ptr<Storage>> StoreOf(const Grants& grants, std::string_view path) {
    const StoreKind kind = KindOf(path);
    if (kind == StoreKind::kLocal) return local_;
    if (kind == StoreKind::kUnknown) return Unsupported(path);
    const Grant* grant = grants ? BestGrant(*grants, path) : nullptr;
    const std::string authority = Authority(kind, path);

    const std::scoped_lock lock(mutex_);
    if (grants != grants_) stores_.clear();
    grants_ = grants;
    const auto key = std::tuple(kind, grant, authority);
    if (const auto known = stores_.find(key); known != stores_.end()) return known->second;
    return stores_.emplace(key, Open(kind, authority, grant)).first->second;
  }

  Result<std::shared_ptr<Storage>> Open(StoreKind kind, std::string_view authority,
                                        const Grant* grant) {
    const Properties properties = Granted(properties_, grant);
    if (kind == StoreKind::kHdfs) {
      CAULK_ASSIGN(auto cluster, WebHdfs::Open(HdfsPath::Parse(authority), properties, gate_));
      return MakeHdfsStorage(std::move(cluster));
    }
    if (kind != StoreKind::kS3) {
      ShowCertificatesToArrow();
      CAULK_ASSIGN(const CloudApi* api, LoadModule<CloudApi>("cloud"));
      if (!blob_http_) {
        blob_http_ = std::make_shared<HttpClient>(
            HttpOptions{.ca_bundle = Variable({"SSL_CERT_FILE"})}, gate_);
      }
      if (kind == StoreKind::kGcs) {
        CAULK_ASSIGN(auto arrow, api->open_gcs(authority, properties, gate_));
        return MakeBlobStorage(std::move(arrow), OpenGcsApi(properties, blob_http_));
      }
      CAULK_ASSIGN(const AzureAccount account, ReadAzureAccount(authority, properties));
      CAULK_ASSIGN(auto arrow, api->open_azure(account, gate_));
      return MakeBlobStorage(std::move(arrow), OpenAzureApi(account, blob_http_));
    }
    if (!http_) {  // It outlives each set of credentials, and so keeps its connections.
      CAULK_ASSIGN(HttpOptions options, S3Client::ReadHttpOptions(properties));
      http_ = std::make_shared<HttpClient>(std::move(options), gate_);
    }
    CAULK_ASSIGN(auto client, S3Client::Open(properties, http_, grant ? grant->signer : nullptr));
    return MakeS3Storage(std::move(client));
  }

  const Properties properties_;
  const std::shared_ptr<Gate> gate_;
  const Vendor vendor_;
  const std::shared_ptr<Storage> local_ = MakeLocalStorage();

  std::mutex mutex_;
  Grants grants_;  ///< Those that `stores_` were opened with.
  std::map<std::tuple<StoreKind, const Grant*, std::string>, Result<std::shared_ptr<Storage>>>
      stores_;
  std::shared_ptr<HttpClient> http_;
  std::shared_ptr<HttpClient> blob_http_;  ///< For GCS and Azure.
};

}  // namespace

std::shared_ptr<Storage> MapPrefixes(std::shared_ptr<Storage> inner,
                                     std::vector<PrefixMapping> mappings) {
  if (mappings.empty()) return inner;
  return std::make_shared<MappedStorage>(std::move(inner), std::move(mappings));
}

std::shared_ptr<Storage> OpenVendedStorage(const StorageOptions& options, Vendor vendor) {
  return MapPrefixes(std::make_shared<Router>(options, std::move(vendor)), options.map_prefix);
}

Properties GrantedFor(std::string_view path, Properties properties,
                      const std::vector<Grant>& grants) {
  return Granted(std::move(properties), BestGrant(grants, path));
}

bool MayWriteExclusively(std::string_view path) { return KindOf(path) != StoreKind::kUnknown; }

}  // namespace storage

Result<std::shared_ptr<Storage>> OpenStorage(const StorageOptions& options) {
  // A bad setting is the user's to mend, and must not pass for files that give no answer.
  CAULK_TRY(storage::S3Client::CheckSettings(options.properties));
  return storage::OpenVendedStorage(options, nullptr);
}

}  // namespace caulk
