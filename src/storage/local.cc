#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <memory_resource>
#include <system_error>

#include "base/error.h"
#include "base/parallel.h"
#include "storage/path.h"
#include "storage/posix.h"

namespace caulk {
namespace storage {
namespace {

/// Waits for no FIFO's writer, but does for the holder of a lease, such as an NFS or SMB server.
Descriptor OpenForReading(int folder, const std::string& name) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOCTTY;
  int fd = openat(folder, name.c_str(), kFlags | O_NONBLOCK);
  if (fd < 0 && errno == EWOULDBLOCK) fd = TEMP_FAILURE_RETRY(openat(folder, name.c_str(), kFlags));
  return Descriptor(fd);
}

bool IsAbsent() { return errno == ENOENT || errno == ENOTDIR; }

Error ReadError(std::string_view path) {
  return SystemError(IsAbsent() ? ErrorKind::kNotFound : ErrorKind::kUnavailable, "read", path);
}

FileInfo ToFileInfo(const struct stat& status) {
  return {.size_bytes = status.st_size,
          .modified_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

Error NotAFile(std::string_view path) {
  return Fail(ErrorKind::kUnavailable, "cannot read {}: it is not a regular file", path);
}

Status ReadExactly(int fd, int64_t offset, std::span<char> out, std::string_view path) {
  while (!out.empty()) {
    const ssize_t got = pread(fd, out.data(), out.size(), offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return SystemError(ErrorKind::kUnavailable, "read", path);
    if (got == 0) return Fail(ErrorKind::kUnavailable, "{} shrank while it was read", path);
    offset += got;
    out = out.subspan(got);
  }
  return {};
}

/// Reads one tail after another with no allocation for each. Neighbours in a folder are opened
/// relative to it, which spares the kernel most of the walk along their paths.
class TailReader {
 public:
  /// The bytes last until Forget. `was_slow` means that they cannot have come from memory.
  Result<FileTail> Read(const FileRequest& request, bool& was_slow) {
    if (held_bytes_ == 0) time_ = std::chrono::steady_clock::now();
    Result<FileTail> tail = ReadNearby(request);
    const auto start = std::exchange(time_, std::chrono::steady_clock::now());
    const auto copying = std::chrono::nanoseconds(tail.ok() ? tail->bytes.size() / 2 : 0);
    was_slow = time_ - start > std::chrono::microseconds(80) + copying;
    return tail;
  }

  bool is_full() const { return held_bytes_ >= kRoomBytes * 3 / 4; }

  void Forget() {
    arena_.release();
    held_bytes_ = 0;
  }

 private:
  static constexpr int kFilesWorthAFolder = 3;
  static constexpr size_t kRoomBytes = 112 << 10;

  Result<FileTail> ReadNearby(const FileRequest& request) {
    const std::string_view path = LocalPath(request.path);
    if (path.find('\0') != std::string_view::npos) return SystemPath(path).error();
    Result<FileTail> tail = ReadAt(FolderOf(path), path, request);
    // The open folder may have been replaced since: only the whole path proves a file missing.
    if (!tail.ok() && folder_.valid()) return ReadAt(AT_FDCWD, path, request);
    return tail;
  }

  int FolderOf(std::string_view path) {
    const std::string_view folder = Parent(path);
    if (folder != folder_path_) {
      folder_path_ = folder;
      folder_ = Descriptor();
      files_in_folder_ = 0;
    }
    if (++files_in_folder_ == kFilesWorthAFolder) {
      name_ = folder;
      folder_ = Descriptor(open(name_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    }
    return folder_.valid() ? folder_.get() : AT_FDCWD;
  }

  Result<FileTail> ReadAt(int folder, std::string_view path, const FileRequest& request) {
    name_ = folder == AT_FDCWD ? path : BaseName(path);
    struct stat status;
    Descriptor fd;
    if (request.tail_bytes > 0) {
      fd = OpenForReading(folder, name_);
      if (!fd.valid()) return ReadError(request.path);
      if (auto tail = ReadExpected(fd.get(), request)) return *std::move(tail);
      if (fstat(fd.get(), &status) != 0) return ReadError(request.path);
    } else if (fstatat(folder, name_.c_str(), &status, 0) != 0) {
      return ReadError(request.path);
    }
    if (!S_ISREG(status.st_mode)) return NotAFile(request.path);
    const size_t length = std::clamp<int64_t>(request.tail_bytes, 0, status.st_size);
    char* bytes = Allocate(length);
    CAULK_TRY(ReadExactly(fd.get(), status.st_size - length, {bytes, length}, request.path));
    return FileTail{.info = ToFileInfo(status), .bytes = {bytes, length}};
  }

  /// A read that asks for one byte too many, and lacks just that one, has found the file's end.
  std::optional<FileTail> ReadExpected(int fd, const FileRequest& request) {
    const int64_t size = request.expected_size_bytes;
    if (size <= 0) return std::nullopt;
    const int64_t length = std::min(request.tail_bytes, size);
    char* bytes = Allocate(length + 1);
    if (pread(fd, bytes, length + 1, size - length) != length) return std::nullopt;
    return FileTail{.info = {size}, .bytes = {bytes, static_cast<size_t>(length)}};
  }

  char* Allocate(size_t length) {
    constexpr size_t kCacheLineBytes = 64;
    held_bytes_ += length;
    return length == 0 ? room_.get() : static_cast<char*>(arena_.allocate(length, kCacheLineBytes));
  }

  std::string_view folder_path_;
  Descriptor folder_;
  int64_t files_in_folder_ = 0;
  std::string name_;
  std::unique_ptr<char[]> room_ = std::make_unique_for_overwrite<char[]>(kRoomBytes);
  std::pmr::monotonic_buffer_resource arena_{room_.get(), kRoomBytes};
  size_t held_bytes_ = 0;
  std::chrono::steady_clock::time_point time_;
};

class LocalStorage final : public Storage {
 public:
  // From the page cache, one thread is quickest. It reads a run of tails and then hands them all
  // over, so that the kernel and the callback each find their own data in the processor's caches.
  // A disk or a network file system rewards many reads at once. Timing the reads tells which this
  // is.
  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override {
    constexpr int kSlowReadsInARow = 3;
    constexpr size_t kLongestRun = 64;
    TailReader reader;
    std::vector<Result<FileTail>> run;
    run.reserve(std::min(kLongestRun, requests.size()));
    int slow_reads = 0;
    for (size_t next = 0; next < requests.size();) {
      bool was_slow = false;
      if (slow_reads == kSlowReadsInARow) {
        next = ReadMany(requests, next, callback, was_slow);
        if (!was_slow) slow_reads = 0;
        continue;
      }
      while (next + run.size() < requests.size() && run.size() < kLongestRun && !reader.is_full() &&
             slow_reads < kSlowReadsInARow) {
        run.push_back(reader.Read(requests[next + run.size()], was_slow));
        slow_reads = was_slow ? slow_reads + 1 : 0;
      }
      for (const Result<FileTail>& tail : run) callback(next++, tail);
      run.clear();
      reader.Forget();
    }
  }

  Result<FileInfo> ReadRange(std::string_view path, int64_t offset, int64_t length,
                             std::string& out) override {
    if (offset < 0 || length < 0) return Corrupt("a negative range of {} was asked for", path);
    CAULK_ASSIGN(const std::string name, SystemPath(path));
    const Descriptor fd = OpenForReading(AT_FDCWD, name);
    struct stat status;
    if (!fd.valid() || fstat(fd.get(), &status) != 0) return ReadError(path);
    if (!S_ISREG(status.st_mode)) return NotAFile(path);
    out.resize(std::clamp<int64_t>(status.st_size - offset, 0, length));
    CAULK_TRY(ReadExactly(fd.get(), offset, out, path));
    return ToFileInfo(status);
  }

  Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) override {
    return CreateLocalFile(path, mode);
  }

  Status Delete(std::string_view path) override {
    CAULK_ASSIGN(const std::string name, SystemPath(path));
    if (remove(name.c_str()) == 0 || IsAbsent()) return {};
    return SystemError(ErrorKind::kUnavailable, "delete", path);
  }

  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    return ListNamed(folder, "");
  }

  Result<std::vector<ListedFile>> ListNamed(std::string_view folder,
                                            std::string_view prefix) override {
    CAULK_ASSIGN(const std::string name, SystemPath(folder));
    std::vector<ListedFile> files;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(name.c_str()), closedir);
    if (listing == nullptr && IsAbsent()) return files;
    if (listing == nullptr) return SystemError(ErrorKind::kUnavailable, "list", folder);
    for (errno = 0; const dirent* entry = readdir(listing.get()); errno = 0) {
      const std::string_view child = entry->d_name;
      if (child == "." || child == ".." || !child.starts_with(prefix)) continue;
      struct stat status;
      if (fstatat(dirfd(listing.get()), entry->d_name, &status, 0) == 0) {
        files.push_back({std::string(child), S_ISDIR(status.st_mode), ToFileInfo(status)});
      } else if (!IsAbsent() && errno != ELOOP) {
        break;
      }
    }
    if (errno != 0) return SystemError(ErrorKind::kUnavailable, "list", folder);
    return files;
  }

  Status Copy(std::string_view from, std::string_view to, WriteMode mode) override {
    CAULK_ASSIGN(const std::string name, SystemPath(from));
    const Descriptor fd = OpenForReading(AT_FDCWD, name);
    struct stat status;
    if (!fd.valid() || fstat(fd.get(), &status) != 0) return ReadError(from);
    if (!S_ISREG(status.st_mode)) return NotAFile(from);
    return CopyLocalFile(fd.get(), from, to, mode);
  }

  Status Walk(std::string_view folder, const WalkVisitor& visit,
              const WalkFilter& wanted) override {
    return WalkLocalFolder(folder, visit, wanted);
  }

 private:
  /// Reads some files from `first` on with many threads, and returns where it stopped.
  static size_t ReadMany(std::span<const FileRequest> requests, size_t first,
                         const TailCallback& callback, bool& were_slow) {
    constexpr int kThreads = 16;
    constexpr size_t kMaxFiles = 512;
    constexpr int64_t kMaxBytes = 16 << 20;
    size_t count = 0;
    for (int64_t bytes = 0;
         first + count < requests.size() && count < kMaxFiles && bytes < kMaxBytes;) {
      bytes += std::min(requests[first + count++].tail_bytes, kMaxBytes);
    }
    std::vector<TailReader> readers(kThreads);
    std::vector<Result<FileTail>> tails(count, FileTail());
    std::atomic<size_t> slow_reads = 0;
    std::ignore = ParallelFor(count, kThreads, [&](size_t k, int worker) {
      bool was_slow = false;
      tails[k] = readers[worker].Read(requests[first + k], was_slow);
      if (was_slow) ++slow_reads;
      return Status();
    });
    for (size_t k = 0; k < count; ++k) callback(first + k, tails[k]);
    were_slow = slow_reads > count / 2;
    return first + count;
  }
};

}  // namespace

Error SystemError(ErrorKind kind, std::string_view verb, std::string_view path) {
  return Fail(kind, "cannot {} {}: {}", verb, path, std::generic_category().message(errno));
}

Result<std::string> SystemPath(std::string_view path) {
  if (path.find('\0') != std::string_view::npos) {
    return Fail(ErrorKind::kUnavailable, "the path {} holds a NUL byte", path);
  }
  return std::string(LocalPath(path));
}

}  // namespace storage

std::shared_ptr<Storage> MakeLocalStorage() { return std::make_shared<storage::LocalStorage>(); }

}  // namespace caulk
