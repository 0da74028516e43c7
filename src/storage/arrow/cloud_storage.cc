// GCS and Azure. Arrow's file systems block, so many reads in flight take many threads; and they
// have neither suffix ranges nor conditional writes, so a tail costs two requests, and
// blob_storage.cc does the writing wherever it can use the credentials.

#include "storage/arrow/cloud_storage.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/io_util.h>

#include <set>

#include "base/error.h"
#include "base/parallel.h"
#include "storage/cloud.h"
#include "storage/path.h"
#include "storage/wait.h"

namespace caulk::storage {
namespace {

namespace fs = arrow::fs;

constexpr int kThreads = 32;
constexpr size_t kFilesAtOnce = 512;
constexpr int64_t kBytesAtOnce = 64 << 20;

class CloudWriter final : public FileWriter {
 public:
  CloudWriter(std::shared_ptr<fs::FileSystem> system, std::string name, std::string_view url)
      : system_(std::move(system)), name_(std::move(name)), url_(url) {}

  ~CloudWriter() override {
    if (!stream_) return;
    std::ignore = Guarded([&] { return stream_->Abort(); });
    std::ignore = Guarded([&] { return system_->DeleteFile(name_); });
  }

  // Opening a stream already makes a blob in Azure, so a file that fits waits in memory.
  Status Append(std::string_view bytes) override {
    CAULK_TRY(status_);
    buffer_ += bytes;
    return std::ssize(buffer_) < kBytesAtOnce ? Status() : Flush();
  }

  Status Finish() override {
    CAULK_TRY(status_);
    CAULK_TRY(Flush());
    const arrow::Status closed = Guarded([&] { return stream_->Close(); });
    if (!closed.ok())
      return Error{ErrorKind::kCommitUnknown, Unavailable("write", url_, closed).message};
    stream_.reset();
    return {};
  }

 private:
  Status Flush() {
    const arrow::Status written = Guarded([&]() -> arrow::Status {
      if (!stream_) {
        ARROW_ASSIGN_OR_RAISE(stream_, system_->OpenOutputStream(name_));
      }
      return stream_->Write(buffer_);
    });
    buffer_.clear();
    if (!written.ok()) status_ = Unavailable("write", url_, written);
    return status_;
  }

  std::shared_ptr<fs::FileSystem> system_;
  std::string name_;
  std::string url_;
  std::string buffer_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
  Status status_;
};

class CloudStorage final : public Storage {
 public:
  CloudStorage(std::shared_ptr<fs::FileSystem> system, std::string_view bucket,
               std::shared_ptr<Gate> gate)
      : system_(std::move(system)), bucket_(bucket), gate_(std::move(gate)) {}

  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override {
    for (size_t first = 0, count = 0; first < requests.size(); first += count) {
      int64_t bytes = 0;
      for (count = 0;
           first + count < requests.size() && count < kFilesAtOnce && bytes < kBytesAtOnce;) {
        bytes += std::min(requests[first + count++].tail_bytes, kBytesAtOnce);
      }
      std::vector<std::string> tails(count);
      std::vector<Result<FileInfo>> infos(count, Error{ErrorKind::kInterrupted, "interrupted"});
      std::ignore = ParallelFor(count, kThreads, [&](size_t k, int) {
        const FileRequest& request = requests[first + k];
        if (requests.size() == 1 || !gate_->Cancelled()) {
          infos[k] = Read(request.path, -1, std::max<int64_t>(request.tail_bytes, 0), tails[k]);
        }
        return Status();
      });
      for (size_t k = 0; k < count; ++k) {
        callback(first + k, infos[k].ok() ? Result<FileTail>(FileTail{*infos[k], tails[k]})
                                          : infos[k].error());
      }
    }
  }

  Result<FileInfo> ReadRange(std::string_view path, int64_t offset, int64_t length,
                             std::string& out) override {
    if (offset < 0 || length < 0) return Corrupt("a negative range of {} was asked for", path);
    return Read(path, offset, length, out);
  }

  Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) override {
    if (mode == WriteMode::kExclusive) {
      return Fail(ErrorKind::kUnsupported,
                  "cannot create {} safely: caulk has no conditional write for this store", path);
    }
    Pass();
    return std::make_unique<CloudWriter>(system_, NameOf(path), path);
  }

  Status Delete(std::string_view path) override {
    Pass();
    const arrow::Status deleted = Guarded([&] { return system_->DeleteFile(NameOf(path)); });
    if (deleted.ok() || TypeOf(path) == fs::FileType::NotFound) return {};
    return Unavailable("delete", path, deleted);
  }

  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    fs::FileSelector selector;
    selector.base_dir = NameOf(WithoutFinalSlash(folder));
    selector.allow_not_found = true;
    // Else Arrow shows only those folders of GCS that have a marker object.
    selector.recursive = system_->type_name() == "gcs";
    Pass();
    const auto listing = Guarded([&] { return system_->GetFileInfo(selector); });
    if (!listing.ok()) return Unavailable("list", folder, listing.status());
    std::vector<ListedFile> files;
    std::set<std::string_view> folders;
    for (const fs::FileInfo& file : *listing) {
      const auto below = AfterPrefix(WithoutFinalSlash(file.path()), selector.base_dir);
      if (!below || below->empty()) continue;
      const std::string_view name = below->substr(1, below->find('/', 1) - 1);
      if (file.IsFile() && name.size() + 1 == below->size()) {
        files.push_back({.name = std::string(name), .info = {.size_bytes = file.size()}});
      } else if (folders.insert(name).second) {
        files.push_back({.name = std::string(name), .is_folder = true});
      }
    }
    return files;
  }

  Status Walk(std::string_view folder, const WalkVisitor& visit,
              const WalkFilter& wanted) override {
    fs::FileSelector selector;
    selector.base_dir = NameOf(WithoutFinalSlash(folder));
    selector.allow_not_found = selector.recursive = true;
    Pass();
    const auto listing = Guarded([&] { return system_->GetFileInfo(selector); });
    if (!listing.ok()) return Unavailable("list", folder, listing.status());
    for (const fs::FileInfo& file : *listing) {
      const std::string_view below = AfterPrefix(file.path(), selector.base_dir).value_or("");
      if (!file.IsFile() || below.empty() || below.find("/.") != std::string_view::npos) continue;
      const std::string path = JoinPath(folder, below.substr(1));
      if (wanted && !wanted(path)) continue;
      CAULK_TRY(visit({path, file.size(), file.mtime().time_since_epoch().count() / 1'000'000}));
    }
    return {};
  }

 private:
  std::string NameOf(std::string_view url) const {
    const size_t slash = url.find('/', url.find(":/") + 3);
    return slash == std::string_view::npos ? bucket_ : bucket_ + std::string(url.substr(slash));
  }

  void Pass() {
    while (const int64_t wait_ms = gate_->TryPass()) {
      if (!Sleep(wait_ms, [&] { return gate_->Cancelled(); })) return;
    }
  }

  /// NotFound only if the bucket is there and the file is not.
  fs::FileType TypeOf(std::string_view path) {
    const auto type = [&](const std::string& name) {
      Pass();
      const auto info = Guarded([&] { return system_->GetFileInfo(name); });
      return info.ok() ? info->type() : fs::FileType::Unknown;
    };
    const fs::FileType found = type(NameOf(path));
    if (found != fs::FileType::NotFound || has_bucket_) return found;
    return type(bucket_) == fs::FileType::Directory ? found : fs::FileType::Unknown;
  }

  /// A negative `offset` asks for the last `length` bytes.
  Result<FileInfo> Read(std::string_view path, int64_t offset, int64_t length, std::string& out) {
    FileInfo info;
    const arrow::Status status = Guarded([&]() -> arrow::Status {
      Pass();
      ARROW_ASSIGN_OR_RAISE(const auto file, system_->OpenInputFile(NameOf(path)));
      ARROW_ASSIGN_OR_RAISE(info.size_bytes, file->GetSize());
      has_bucket_ = true;
      if (offset < 0) offset = std::max<int64_t>(0, info.size_bytes - length);
      out.resize(std::clamp<int64_t>(info.size_bytes - offset, 0, length));
      if (out.empty()) return {};
      Pass();
      ARROW_ASSIGN_OR_RAISE(const int64_t got, file->ReadAt(offset, std::ssize(out), out.data()));
      gate_->CountBytes(got);
      return got == std::ssize(out) ? arrow::Status() : arrow::Status::IOError("the reply was cut");
    });
    if (status.ok()) return info;
    if (!status.IsIOError() || TypeOf(path) != fs::FileType::NotFound) {
      if (arrow::internal::ErrnoFromStatus(status) != ENOENT)
        return Unavailable("read", path, status);
      return Fail(ErrorKind::kUnavailable, "cannot read {}: {}", path, kSeemsMissing);
    }
    return Fail(ErrorKind::kNotFound, "cannot read {}: there is no such object", path);
  }

  std::shared_ptr<fs::FileSystem> system_;
  std::string bucket_;
  std::shared_ptr<Gate> gate_;
  std::atomic<bool> has_bucket_ = false;
};

}  // namespace

Error Unavailable(std::string_view verb, std::string_view path, const arrow::Status& status) {
  // Azure's messages quote URLs, whose queries hold the signature.
  std::string cause = status.message().substr(0, 400);
  for (size_t at = 0; (at = cause.find('?', at)) != std::string::npos; ++at) {
    cause.erase(at + 1, cause.find_first_of(" '\"\n", at) - at - 1);
  }
  std::ranges::replace(cause, '\n', ' ');
  return Fail(ErrorKind::kUnavailable, "cannot {} {}: {}", verb, path, cause);
}

std::shared_ptr<Storage> MakeCloudStorage(std::shared_ptr<arrow::fs::FileSystem> system,
                                          std::string_view bucket, std::shared_ptr<Gate> gate) {
  return std::make_shared<CloudStorage>(std::move(system), bucket, std::move(gate));
}

}  // namespace caulk::storage
