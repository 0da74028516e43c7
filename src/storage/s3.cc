// Reading from S3. One GET with a suffix range gives a file's end and, in Content-Range, its size.

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "storage/s3_listing.h"
#include "storage/settings.h"

namespace caulk::storage {
namespace {

/// The info of a file, from a reply that must hold its bytes from `offset` on, or its last ones if
/// that is negative. `bytes` is narrowed to them.
Result<FileInfo> ReadReply(const S3Path& path, const HttpReply& reply, int64_t offset,
                           int64_t length, std::string_view& bytes) {
  bytes = reply.body;
  FileInfo info{.size_bytes = std::ssize(bytes), .etag = Setting(reply.headers, {"etag"})};
  std::optional<int64_t> first = 0;
  if (reply.status == 206) {  // Content-Range: bytes 10-19/100
    const std::string range = Setting(reply.headers, {"content-range"});
    const size_t space = range.find(' ');
    first = ParseInt(range.substr(space + 1, range.find('-') - space - 1));
    info.size_bytes = ParseInt(range.substr(range.find('/') + 1)).value_or(-1);
  } else if (info.etag.empty() || (!reply.headers.contains("content-length") &&
                                   !reply.headers.contains("transfer-encoding"))) {
    first.reset();  // Some proxy's page, or a body whose end cannot be told from a cut.
  }
  if (first && *first >= 0 && info.size_bytes >= 0) {
    if (offset < 0) offset = std::max<int64_t>(0, info.size_bytes - length);
    offset = std::min(offset, info.size_bytes);
    length = std::min(length, info.size_bytes - offset);
    if (*first <= offset && offset - *first + length <= std::ssize(bytes)) {
      bytes = bytes.substr(offset - *first, length);
      return info;
    }
  }
  return Fail(ErrorKind::kUnavailable, "cannot read {}: the reply is not the range asked for",
              path.url);
}

class S3Storage final : public Storage {
 public:
  explicit S3Storage(std::shared_ptr<S3Client> client) : client_(std::move(client)) {}

  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override {
    std::vector<size_t> sizes;
    std::vector<size_t> tails;
    for (size_t i = 0; i < requests.size(); ++i) {
      (requests[i].tail_bytes > 0 ? tails : sizes).push_back(i);
    }
    // A HEAD's failure has no body to say why, and no range fits an empty file.
    const std::vector<size_t> unexplained =
        Head(requests, ListS3Sizes(*client_, requests, sizes, callback), callback);
    tails.insert(tails.end(), unexplained.begin(), unexplained.end());
    for (const size_t i : Get(requests, tails, callback)) {
      const Result<FileInfo> info = StatBeyondEnd(S3Path::Parse(requests[i].path), 0);
      callback(i, info.ok() ? Result<FileTail>(FileTail{*info}) : info.error());
    }
  }

  Result<FileInfo> ReadRange(std::string_view url, int64_t offset, int64_t length,
                             std::string& out) override {
    if (offset < 0 || length < 0) return Corrupt("a negative range of {} was asked for", url);
    out.clear();
    length = std::min(length, kMaxObjectBytes);
    if (length == 0 || offset > kMaxObjectBytes) return Stat(url);
    const S3Path path = S3Path::Parse(url);
    const S3Call call{
        .headers = {{"range", fmt::format("bytes={}-{}", offset, offset + length - 1)}},
        .max_reply_bytes = length};
    CAULK_ASSIGN(HttpReply reply, client_->Send(path, call));
    if (reply.status == 416) return StatBeyondEnd(path, offset);
    if (!reply.succeeded()) return client_->ErrorOf("read", path, reply);
    std::string_view bytes;
    CAULK_ASSIGN(FileInfo info, ReadReply(path, reply, offset, length, bytes));
    out = bytes.size() == reply.body.size() ? std::move(reply.body) : std::string(bytes);
    return info;
  }

  Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) override {
    return CreateS3File(client_, path, mode);
  }

  Status Delete(std::string_view url) override {
    const S3Path path = S3Path::Parse(url);
    CAULK_ASSIGN(const HttpReply reply, client_->Send(path, {.method = "DELETE"}));
    if (reply.succeeded()) return {};
    const Error error = client_->ErrorOf("delete", path, reply);
    return error.kind == ErrorKind::kNotFound ? Status() : error;
  }

  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    return ListNamed(folder, "");
  }

  Result<std::vector<ListedFile>> ListNamed(std::string_view folder,
                                            std::string_view prefix) override {
    return ListS3Folder(*client_, folder, prefix);
  }

  Result<std::optional<std::string>> RestoreCommand(std::string_view url) override {
    return S3RestoreCommand(*client_, url);
  }

  Result<std::vector<OldVersion>> OldVersions(std::string_view url) override {
    return ListS3Versions(*client_, url);
  }

  Status Copy(std::string_view from, std::string_view to, WriteMode mode) override {
    CAULK_ASSIGN(const FileInfo info, Stat(from));
    CAULK_ASSIGN(const bool is_done, CopyS3File(client_, from, info, to, mode));
    return is_done ? Status() : Storage::Copy(from, to, mode);
  }

  Status Walk(std::string_view folder, const WalkVisitor& visit,
              const WalkFilter& wanted) override {
    return WalkS3Folder(*client_, ObjectWalk(folder, visit, wanted));
  }

 private:
  static constexpr int64_t kMaxObjectBytes = int64_t{1} << 50;

  static std::optional<FileInfo> InfoOfHead(const HttpReply& reply) {
    const std::optional<int64_t> size = ParseInt(Setting(reply.headers, {"content-length"}));
    if (reply.status != 200 || size < 0 || !reply.headers.contains("etag")) return std::nullopt;
    return FileInfo{.size_bytes = *size, .etag = Setting(reply.headers, {"etag"})};
  }

  /// The info of a file that, by the store's word, ends at or before `offset`.
  Result<FileInfo> StatBeyondEnd(const S3Path& path, int64_t offset) {
    CAULK_ASSIGN(const HttpReply reply, client_->Send(path, {.method = "HEAD"}));
    const std::optional<FileInfo> info = InfoOfHead(reply);
    if (info && info->size_bytes <= offset) return *info;
    return Fail(ErrorKind::kUnavailable, "cannot read {}: the store refused the range", path.url);
  }

  using Handler = std::function<void(size_t index, const S3Path& path, const HttpReply& reply)>;

  void SendEach(std::span<const FileRequest> requests, std::span<const size_t> indexes,
                const std::function<S3Call(const FileRequest&)>& make, const TailCallback& callback,
                const Handler& handle) {
    const auto path = [&](size_t k) { return S3Path::Parse(requests[indexes[k]].path); };
    client_->SendAll(
        indexes.size(), path, [&](size_t k) { return make(requests[indexes[k]]); },
        [&](size_t k, const Result<HttpReply>& reply) {
          if (reply.ok()) return handle(indexes[k], path(k), *reply);
          callback(indexes[k], reply.error().While("cannot read", path(k).url));
        });
  }

  /// Returns those that the store refused.
  std::vector<size_t> Head(std::span<const FileRequest> requests, std::span<const size_t> indexes,
                           const TailCallback& callback) {
    std::vector<size_t> refused;
    const auto make = [](const FileRequest&) {
      return S3Call{.method = "HEAD", .max_reply_bytes = 0};
    };
    SendEach(requests, indexes, make, callback,
             [&](size_t i, const S3Path& path, const HttpReply& reply) {
               if (const std::optional<FileInfo> info = InfoOfHead(reply)) {
                 callback(i, FileTail{*info});
               } else if (RetryIfPassing(reply) == Retry::kNo) {
                 refused.push_back(i);
               } else {
                 callback(i, client_->ErrorOf("read", path, reply));
               }
             });
    return refused;
  }

  /// Returns those that seem to be empty.
  std::vector<size_t> Get(std::span<const FileRequest> requests, std::span<const size_t> indexes,
                          const TailCallback& callback) {
    std::vector<size_t> empty;
    const auto make = [](const FileRequest& request) {
      const int64_t length = std::clamp<int64_t>(request.tail_bytes, 1, kMaxObjectBytes);
      return S3Call{.headers = {{"range", fmt::format("bytes=-{}", length)}},
                    .max_reply_bytes = length};
    };
    SendEach(requests, indexes, make, callback,
             [&](size_t i, const S3Path& path, const HttpReply& reply) {
               if (reply.status == 416) return empty.push_back(i);
               if (!reply.succeeded()) return callback(i, client_->ErrorOf("read", path, reply));
               std::string_view bytes;
               const int64_t length = std::max<int64_t>(requests[i].tail_bytes, 0);
               const Result<FileInfo> info = ReadReply(path, reply, -1, length, bytes);
               callback(i, info.ok() ? Result<FileTail>(FileTail{*info, bytes}) : info.error());
             });
    return empty;
  }

  std::shared_ptr<S3Client> client_;
};

}  // namespace

std::shared_ptr<Storage> MakeS3Storage(std::shared_ptr<S3Client> client) {
  return std::make_shared<S3Storage>(std::move(client));
}

}  // namespace caulk::storage
