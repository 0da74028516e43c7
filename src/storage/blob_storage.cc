// One bucket of GCS or container of Azure: Arrow's file system, and the REST API beside it.

#include <algorithm>
#include <mutex>
#include <set>

#include "base/error.h"
#include "storage/blob_api.h"
#include "storage/cloud.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::storage {
namespace {

class BlobWriter final : public FileWriter {
 public:
  BlobWriter(std::shared_ptr<BlobApi> api, std::string_view path, WriteMode mode)
      : api_(std::move(api)), upload_(api_->Upload(path, mode)) {}

  Status Append(std::string_view bytes) override {
    while (status_.ok() && !bytes.empty()) {
      if (buffer_.size() == BlobUpload::kPieceBytes) {
        status_ = upload_->Add(buffer_);
        buffer_.clear();
      }
      const std::string_view piece = bytes.substr(0, BlobUpload::kPieceBytes - buffer_.size());
      buffer_ += piece;
      bytes.remove_prefix(piece.size());
    }
    return status_;
  }

  Status Finish() override { return status_.ok() ? upload_->Finish(buffer_) : status_; }

 private:
  std::shared_ptr<BlobApi> api_;
  std::unique_ptr<BlobUpload> upload_;
  std::string buffer_;
  Status status_;
};

class BlobStorage final : public Storage {
 public:
  BlobStorage(std::shared_ptr<Storage> arrow, OpenedBlobApi api)
      : arrow_(std::move(arrow)), api_(std::move(api)) {}

  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override {
    std::vector<FileRequest> current;
    std::vector<size_t> indexes;
    for (size_t i = 0; i < requests.size(); ++i) {
      const ObjectPath path = ObjectPath::Parse(requests[i].path);
      if (!path.is_old()) {
        current.push_back(requests[i]);
        indexes.push_back(i);
        continue;
      }
      std::string tail;
      const Result<FileInfo> info =
          Read(path, -1, std::max<int64_t>(requests[i].tail_bytes, 0), tail);
      callback(i, info.ok() ? Result<FileTail>(FileTail{*info, tail}) : info.error());
    }
    arrow_->ReadTails(current, [&](size_t k, const Result<FileTail>& tail) {
      if (tail.ok()) return callback(indexes[k], tail);
      callback(indexes[k], Settled(current[k].path, tail.error()));
    });
  }

  Result<FileInfo> ReadRange(std::string_view url, int64_t offset, int64_t length,
                             std::string& out) override {
    const ObjectPath path = ObjectPath::Parse(url);
    if (offset < 0 || length < 0) return Corrupt("a negative range of {} was asked for", url);
    if (path.is_old()) return Read(path, offset, length, out);
    Result<FileInfo> info = arrow_->ReadRange(url, offset, length, out);
    return info.ok() ? std::move(info) : Settled(url, info.error());
  }

  Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) override {
    if (!api_.ok() && mode != WriteMode::kExclusive) return arrow_->Create(path, mode);
    CAULK_TRY(Prepare("cannot safely create", path, mode));
    return std::make_unique<BlobWriter>(*api_, path, mode);
  }

  Status Delete(std::string_view path) override {
    return api_.ok() ? (*api_)->Delete(ObjectPath::Parse(path)) : arrow_->Delete(path);
  }

  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    return api_.ok() ? ListNamed(folder, "") : arrow_->List(folder);
  }

  Result<std::vector<ListedFile>> ListNamed(std::string_view folder,
                                            std::string_view prefix) override {
    if (!api_.ok()) return Storage::ListNamed(folder, prefix);
    const ObjectPath path = ObjectPath::Parse(WithoutFinalSlash(folder));
    const std::string above = path.key.empty() ? "" : std::string(path.key) + "/";
    CAULK_ASSIGN(const auto children, (*api_)->Children(path, above + std::string(prefix)));
    std::vector<ListedFile> files;
    std::set<std::string_view> folders;
    for (const ListedFile& child : children) {
      if (!child.name.starts_with(above)) continue;
      const std::string_view below = std::string_view(child.name).substr(above.size());
      const std::string_view name = below.substr(0, below.find('/'));
      if (name.empty()) continue;
      if (name == below && !child.is_folder) {
        files.push_back({.name = std::string(name), .info = child.info});
      } else if (folders.insert(name).second) {
        files.push_back({.name = std::string(name), .is_folder = true});
      }
    }
    return files;
  }

  Result<std::vector<OldVersion>> OldVersions(std::string_view path) override {
    if (!api_.ok()) return api_.error().While("cannot list the versions of", path);
    return (*api_)->OldVersions(ObjectPath::Parse(path));
  }

  Status Copy(std::string_view from, std::string_view to, WriteMode mode) override {
    CAULK_TRY(Prepare("cannot copy to", to, mode));
    BlobApi& api = **api_;
    const ObjectPath target = ObjectPath::Parse(to);
    ObjectPath source = ObjectPath::Parse(from);
    if (mode == WriteMode::kExclusive && api.Stat(target).ok()) return AlreadyThere(to);
    std::string undeleted;
    if (source.is_soft_deleted) {
      if (source.bucket != target.bucket || source.key != target.key) return Unreadable(source);
      CAULK_ASSIGN(undeleted, api.Undelete(source, target, mode));
      if (undeleted.empty()) return {};
      source = ObjectPath::Parse(undeleted);
    }
    CAULK_ASSIGN(const bool is_done, api.Copy(source, target, mode));
    return is_done ? Status() : Stream(source, to, mode);
  }

  Status Walk(std::string_view folder, const WalkVisitor& visit,
              const WalkFilter& wanted) override {
    if (!api_.ok()) return arrow_->Walk(folder, visit, wanted);
    return (*api_)->Walk(ObjectWalk(folder, visit, wanted));
  }

 private:
  static Error Unreadable(const ObjectPath& path) {
    return Fail(ErrorKind::kUnavailable,
                "cannot read {}: it is soft-deleted, and can only be restored to its own path",
                WithoutVersion(path.url));
  }

  /// Credentials for one folder do not let Arrow make sure that a file is missing.
  Error Settled(std::string_view path, const Error& error) {
    if (!api_.ok() || !error.message.ends_with(kSeemsMissing)) return error;
    const Result<FileInfo> info = (*api_)->Stat(ObjectPath::Parse(path));
    return info.ok() ? error : info.error();
  }

  /// A negative `offset` asks for the last `length` bytes.
  Result<FileInfo> Read(const ObjectPath& path, int64_t offset, int64_t length, std::string& out) {
    if (!api_.ok()) return api_.error().While("cannot read", path.url);
    if (path.is_soft_deleted) return Unreadable(path);
    CAULK_ASSIGN(FileInfo info, (*api_)->Stat(path));
    if (offset < 0) offset = std::max<int64_t>(0, info.size_bytes - length);
    length = std::clamp<int64_t>(info.size_bytes - offset, 0, length);
    out.clear();
    if (length == 0) return info;
    CAULK_ASSIGN(out, (*api_)->Read(path, info, offset, length));
    return info;
  }

  Status Stream(const ObjectPath& from, std::string_view to, WriteMode mode) {
    constexpr int64_t kPieceBytes = BlobUpload::kPieceBytes;
    CAULK_ASSIGN(const FileInfo info, (*api_)->Stat(from));
    BlobWriter writer(*api_, to, mode);
    for (int64_t offset = 0; offset < info.size_bytes; offset += kPieceBytes) {
      const int64_t length = std::min(kPieceBytes, info.size_bytes - offset);
      CAULK_ASSIGN(const std::string piece, (*api_)->Read(from, info, offset, length));
      CAULK_TRY(writer.Append(piece));
    }
    return writer.Finish();
  }

  /// Fails unless a write in this mode can keep its promise.
  Status Prepare(std::string_view action, std::string_view path, WriteMode mode) {
    if (!api_.ok()) return api_.error().While(action, path);
    BlobApi& api = **api_;
    if (mode != WriteMode::kExclusive || api.is_vendors()) return {};
    const std::scoped_lock lock(mutex_);
    if (!honours_conditions_) {
      const std::string probe = ProbePath(path);
      const Status first = api.Upload(probe, WriteMode::kCreate)->Finish("x");
      if (!first.ok()) return Error{ErrorKind::kUnavailable, first.error().message};
      const Status second = api.Upload(probe, WriteMode::kExclusive)->Finish("x");
      std::ignore = Delete(probe);
      if (!second.ok() && !second.Is(ErrorKind::kAlreadyExists)) {
        return Error{ErrorKind::kUnavailable, second.error().message};
      }
      honours_conditions_ = !second.ok();
    }
    return *honours_conditions_ ? Status() : IgnoresConditions(path, "that the name is free");
  }

  const std::shared_ptr<Storage> arrow_;
  const OpenedBlobApi api_;
  std::mutex mutex_;
  std::optional<bool> honours_conditions_;
};

}  // namespace

std::shared_ptr<Storage> MakeBlobStorage(std::shared_ptr<Storage> arrow, OpenedBlobApi api) {
  return std::make_shared<BlobStorage>(std::move(arrow), std::move(api));
}

Result<BlobReply> SendToBlobStore(HttpClient& http, const HttpRequest& request,
                                  const std::function<Status(HttpRequest&)>& authorize) {
  bool may_have_acted = false;
  const auto make = [&]() -> Result<HttpRequest> {
    HttpRequest authorized = request;
    CAULK_TRY(authorize(authorized));
    return authorized;
  };
  CAULK_ASSIGN(HttpReply reply, http.Send(make, [&](const HttpReply& each) {
    may_have_acted |= MayHaveActed(each);
    return request.at_most_once ? RetryIfUnheard(each) : RetryIfPassing(each);
  }));
  may_have_acted |= MayHaveActed(reply);
  return BlobReply{std::move(reply), may_have_acted};
}

Result<std::string> TakeRange(HttpReply reply, const ObjectPath& path, const FileInfo& info,
                              int64_t offset, int64_t length) {
  if (reply.status == 200 && std::ssize(reply.body) == info.size_bytes) {
    return reply.body.substr(offset, length);
  }
  const bool starts_right =
      Setting(reply.headers, {"content-range"}).starts_with(fmt::format("bytes {}-", offset));
  if (starts_right && std::ssize(reply.body) == length) return std::move(reply.body);
  return Fail(ErrorKind::kUnavailable, "cannot read {}: the reply is not the range asked for",
              path.url);
}

}  // namespace caulk::storage
