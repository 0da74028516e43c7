#pragma once

// What the reading and the writing half of local storage share.

#include <unistd.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "caulk/storage.h"

namespace caulk::storage {

/// Owns a file descriptor, or holds -1.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) close(fd_);
  }

  bool valid() const { return fd_ >= 0; }
  int get() const { return fd_; }

 private:
  int fd_;
};

/// "cannot <verb> <path>: <what errno says>".
Error SystemError(ErrorKind kind, std::string_view verb, std::string_view path);

/// The path for system calls. A NUL byte, which would name some other file, is refused.
Result<std::string> SystemPath(std::string_view path);

Result<std::unique_ptr<FileWriter>> CreateLocalFile(std::string_view path, WriteMode mode);

/// Copies the regular file that is open as `from`, whose path is for messages.
Status CopyLocalFile(int from, std::string_view from_path, std::string_view to, WriteMode mode);

Status WalkLocalFolder(std::string_view folder, const Storage::WalkVisitor& visit,
                       const Storage::WalkFilter& wanted);

}  // namespace caulk::storage
