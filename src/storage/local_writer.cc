// A local file is written under a hidden name, synced, and then given its real name in one step.
// The folder is synced last, so that the name survives a power cut too.

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <tuple>

#include "base/error.h"
#include "base/system.h"
#include "storage/path.h"
#include "storage/posix.h"

namespace caulk::storage {
namespace {

bool SyncFolder(std::string_view folder) {
  const Descriptor fd(open(std::string(folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some file systems cannot sync a folder, and a folder may be writable without being readable.
  if (!fd.valid()) return errno == EACCES;
  return fsync(fd.get()) == 0 || errno == EINVAL || errno == ENOTSUP;
}

bool MakeFolders(const std::string& folder) {
  const std::string parent(Parent(folder));
  if (mkdir(folder.c_str(), 0777) == 0) return SyncFolder(parent);
  if (errno != ENOENT || parent == folder) return errno == EEXIST;
  if (!MakeFolders(parent)) return false;
  return mkdir(folder.c_str(), 0777) == 0 ? SyncFolder(parent) : errno == EEXIST;
}

class LocalWriter final : public FileWriter {
 public:
  LocalWriter(Descriptor fd, std::string temporary, std::string path, WriteMode mode)
      : fd_(std::move(fd)), temporary_(std::move(temporary)), path_(std::move(path)), mode_(mode) {}
  ~LocalWriter() override { unlink(temporary_.c_str()); }

  Status Append(std::string_view bytes) override {
    while (status_.ok() && !bytes.empty()) {
      const ssize_t written = write(fd_.get(), bytes.data(), bytes.size());
      if (written >= 0) {
        bytes.remove_prefix(written);
      } else if (errno != EINTR) {
        status_ = SystemError(ErrorKind::kUnavailable, "write", path_);
      }
    }
    return status_;
  }

  /// Appends the rest of an open file, inside the kernel as far as that will do it.
  Status AppendFile(int from, std::string_view from_path) {
    while (copy_file_range(from, nullptr, fd_.get(), nullptr, size_t{1} << 30, 0) > 0) {
    }
    std::string piece(size_t{256} << 10, '\0');
    while (true) {
      const ssize_t got = TEMP_FAILURE_RETRY(read(from, piece.data(), piece.size()));
      if (got < 0) return SystemError(ErrorKind::kUnavailable, "read", from_path);
      if (got == 0) return {};
      CAULK_TRY(Append({piece.data(), static_cast<size_t>(got)}));
    }
  }

  Status Finish() override {
    CAULK_TRY(status_);
    if (fsync(fd_.get()) != 0) return SystemError(ErrorKind::kUnavailable, "write", path_);
    if (!Publish()) return SystemError(KindOfFailedPublish(), "create", path_);
    if (!SyncFolder(Parent(path_))) return SystemError(ErrorKind::kCommitUnknown, "sync", path_);
    return {};
  }

 private:
  bool Publish() const {
    const char* from = temporary_.c_str();
    const char* to = path_.c_str();
    if (mode_ == WriteMode::kReplace) return rename(from, to) == 0;
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return true;
    if (errno != EINVAL && errno != ENOSYS && errno != ENOTSUP) return false;
    if (link(from, to) == 0) return true;
    if (errno != EPERM && errno != ENOSYS && errno != ENOTSUP) return false;
    errno = ENOTSUP;
    return mode_ == WriteMode::kCreate && rename(from, to) == 0;
  }

  static ErrorKind KindOfFailedPublish() {
    switch (errno) {
      case EEXIST:
        return ErrorKind::kAlreadyExists;
      case ENOTSUP:
        return ErrorKind::kUnsupported;
      case EACCES:
      case EDQUOT:
      case EISDIR:
      case ENAMETOOLONG:
      case ENOSPC:
      case EPERM:
      case EROFS:
        return ErrorKind::kUnavailable;
      default:  // On a network file system, a rename that reports an error may have happened.
        return ErrorKind::kCommitUnknown;
    }
  }

  Descriptor fd_;
  std::string temporary_;
  std::string path_;
  WriteMode mode_;
  Status status_;
};

Result<std::unique_ptr<LocalWriter>> StartWriter(std::string_view path, WriteMode mode) {
  CAULK_ASSIGN(std::string target, SystemPath(path));
  const std::string folder(Parent(target));
  std::string temporary = JoinPath(folder, ".caulk-" + RandomUuid() + ".tmp");
  const auto create = [&] {
    return Descriptor(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  };
  Descriptor fd = create();
  if (!fd.valid() && errno == ENOENT && MakeFolders(folder)) fd = create();
  if (!fd.valid()) return SystemError(ErrorKind::kUnavailable, "create", path);
  return std::make_unique<LocalWriter>(std::move(fd), std::move(temporary), std::move(target),
                                       mode);
}

}  // namespace

Result<std::unique_ptr<FileWriter>> CreateLocalFile(std::string_view path, WriteMode mode) {
  CAULK_ASSIGN(auto writer, StartWriter(path, mode));
  return writer;
}

Status CopyLocalFile(int from, std::string_view from_path, std::string_view to, WriteMode mode) {
  const auto state = [&] {
    struct stat status{};
    fstat(from, &status);
    return std::tuple(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  };
  const auto before = state();
  CAULK_ASSIGN(const auto writer, StartWriter(to, mode));
  CAULK_TRY(writer->AppendFile(from, from_path));
  if (state() == before) return writer->Finish();
  return Fail(ErrorKind::kUnavailable, "{} changed while it was copied", from_path);
}

}  // namespace caulk::storage
