#include "storage/same_place.h"

#include <sys/stat.h>

#include <filesystem>

#include "storage/path.h"

namespace caulk::storage {

bool IsSamePlace(std::string_view a, std::string_view b) {
  if (CanonicalPath(a) == CanonicalPath(b)) return true;
  if (!RemoteScheme(a).empty() || !RemoteScheme(b).empty()) return false;
  const std::filesystem::path one(LocalPath(a));
  const std::filesystem::path other(LocalPath(b));
  struct stat first;
  struct stat second;
  if (stat(one.c_str(), &first) != 0 || stat(other.c_str(), &second) != 0 ||
      first.st_ino != second.st_ino || first.st_dev != second.st_dev) {
    return false;
  }
  std::error_code ignored;
  return S_ISDIR(first.st_mode) || first.st_nlink == 1 ||
         canonical(one, ignored) == canonical(other, ignored);
}

}  // namespace caulk::storage
