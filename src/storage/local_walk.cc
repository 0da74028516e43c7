// Holds one open folder for each level, and asks for a file's status only once it is wanted.

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "storage/posix.h"

namespace caulk::storage {
namespace {

bool IsGone() { return errno == ENOENT || errno == ENOTDIR || errno == ELOOP; }

class LocalWalk {
 public:
  LocalWalk(std::string_view folder, const Storage::WalkVisitor& visit,
            const Storage::WalkFilter& wanted)
      : path_(folder), visit_(visit), wanted_(wanted) {}

  /// `path_` is the folder that `name` names in `parent`.
  Status Enter(int parent, const char* name) {
    const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return IsGone() ? Status() : Failure();
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(fd), closedir);
    const Descriptor unlisted(listing ? -1 : fd);
    struct stat status;
    if (!listing || fstat(fd, &status) != 0) return Failure();
    const std::pair id(status.st_dev, status.st_ino);
    if (std::ranges::count(ancestors_, id) > 0) return {};  // A link leads back up.
    ancestors_.push_back(id);
    if (!path_.ends_with('/')) path_ += '/';
    const size_t folder_bytes = path_.size();
    for (errno = 0; const dirent* entry = readdir(listing.get()); errno = 0) {
      if (entry->d_name[0] == '.') continue;
      path_ += entry->d_name;
      CAULK_TRY(Take(fd, *entry));
      path_.resize(folder_bytes);
    }
    ancestors_.pop_back();
    return errno == 0 ? Status() : Failure();
  }

 private:
  Status Take(int folder, const dirent& entry) {
    if (entry.d_type == DT_DIR) return Enter(folder, entry.d_name);
    const bool is_plain = entry.d_type == DT_REG;
    if (is_plain && !IsWanted()) return {};
    struct stat status;
    if (fstatat(folder, entry.d_name, &status, 0) != 0) return IsGone() ? Status() : Failure();
    if (S_ISDIR(status.st_mode)) return Enter(folder, entry.d_name);
    if (!S_ISREG(status.st_mode) || (!is_plain && !IsWanted())) return {};
    return visit_(
        {path_, status.st_size, status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000});
  }

  bool IsWanted() const { return !wanted_ || wanted_(path_); }
  Status Failure() const { return SystemError(ErrorKind::kUnavailable, "list", path_); }

  std::string path_;
  const Storage::WalkVisitor& visit_;
  const Storage::WalkFilter& wanted_;
  std::vector<std::pair<dev_t, ino_t>> ancestors_;
};

}  // namespace

Status WalkLocalFolder(std::string_view folder, const Storage::WalkVisitor& visit,
                       const Storage::WalkFilter& wanted) {
  CAULK_ASSIGN(const std::string name, SystemPath(folder));
  return LocalWalk(folder, visit, wanted).Enter(AT_FDCWD, name.c_str());
}

}  // namespace caulk::storage
