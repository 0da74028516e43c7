// Sends each path to the store that its scheme names, after prefix mapping.

#include "storage/router.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "storage/cloud.h"
#include "storage/path.h"
#include "storage/s3_client.h"
#include "storage/settings.h"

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
  Traffic traffic() const override { return inner_->traffic(); }

 private:
  std::string Map(std::string_view path) const { return ActualPath(path, mappings_); }

  std::shared_ptr<Storage> inner_;
  std::vector<PrefixMapping> mappings_;
};

enum class StoreKind { kLocal, kS3, kGcs, kAzure, kUnknown };

StoreKind KindOf(std::string_view path) {
  const std::string scheme = ToLower(RemoteScheme(path));
  if (scheme.empty()) return StoreKind::kLocal;
  if (scheme == "s3" || scheme == "s3a" || scheme == "s3n") return StoreKind::kS3;
  if (scheme == "gs" || scheme == "gcs") return StoreKind::kGcs;
  if (scheme == "abfs" || scheme == "abfss" || scheme == "wasb" || scheme == "wasbs") {
    return StoreKind::kAzure;
  }
  return StoreKind::kUnknown;
}

Error Unsupported(std::string_view path) {
  const std::string scheme = ToLower(RemoteScheme(path));
  const bool is_hdfs = scheme.ends_with("hdfs") || scheme == "viewfs";
  return Fail(ErrorKind::kUnsupported,
              "cannot reach {}: {} is not supported. Mount or copy the table's files, and name its "
              "metadata file with --map-prefix OLD=NEW",
              path, is_hdfs ? "HDFS" : "the scheme " + scheme);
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
    return WithStore(path, [&](Storage& store) { return store.Create(path, mode); });
  }
  Status Delete(std::string_view path) override {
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
  Traffic traffic() const override { return gate_->traffic(); }

 private:
  using Grants = std::shared_ptr<const std::vector<Grant>>;

  Grants CurrentGrants(bool after_failure) const {
    return vendor_ ? vendor_(after_failure) : nullptr;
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

  Result<std::shared_ptr<Storage>> StoreOf(const Grants& grants, std::string_view path) {
    const StoreKind kind = KindOf(path);
    if (kind == StoreKind::kLocal) return local_;
    if (kind == StoreKind::kUnknown) return Unsupported(path);
    const Grant* grant = grants ? BestGrant(*grants, path) : nullptr;
    const std::string_view authority = kind == StoreKind::kS3 ? "" : S3Path::Parse(path).bucket;

    const std::scoped_lock lock(mutex_);
    if (grants != grants_) stores_.clear();
    grants_ = grants;
    const auto key = std::tuple(kind, grant, std::string(authority));
    if (const auto known = stores_.find(key); known != stores_.end()) return known->second;
    return stores_.emplace(key, Open(kind, authority, Granted(properties_, grant))).first->second;
  }

  Result<std::shared_ptr<Storage>> Open(StoreKind kind, std::string_view authority,
                                        const Properties& properties) {
    if (kind != StoreKind::kS3) {
      CAULK_ASSIGN(const CloudApi* api, LoadModule<CloudApi>("cloud"));
      return (kind == StoreKind::kGcs ? api->open_gcs : api->open_azure)(authority, properties,
                                                                         gate_);
    }
    if (!http_) {  // It outlives each set of credentials, and so keeps its connections.
      CAULK_ASSIGN(HttpOptions options, S3Client::ReadHttpOptions(properties));
      http_ = std::make_shared<HttpClient>(std::move(options), gate_);
    }
    CAULK_ASSIGN(auto client, S3Client::Open(properties, http_));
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

bool MayWriteExclusively(std::string_view path) {
  return KindOf(path) == StoreKind::kLocal || KindOf(path) == StoreKind::kS3;
}

}  // namespace storage

Result<std::shared_ptr<Storage>> OpenStorage(const StorageOptions& options) {
  // A bad setting is the user's to mend, and must not pass for files that give no answer.
  CAULK_TRY(storage::S3Client::CheckSettings(options.properties));
  return storage::OpenVendedStorage(options, nullptr);
}

}  // namespace caulk
