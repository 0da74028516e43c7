#include "cli/output_file.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "cli/console.h"

namespace caulk::cli {
namespace {

Error CannotWrite(const std::string& path) {
  return Fail(ErrorKind::kUsage, "cannot write {}: {}", path, std::strerror(errno));
}

}  // namespace

int After(const Status& output, int exit_status) {
  if (output.ok()) return exit_status;
  PrintError(output.error());
  return exit_status == 0 ? 3 : exit_status;
}

Status EnsureWritable(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "a");
  if (file == nullptr || std::fclose(file) != 0) return CannotWrite(path);
  return {};
}

Status Save(const std::string& path, const std::function<Status(const report::Sink&)>& write) {
  std::FILE* file = std::fopen(path.c_str(), "w");
  if (file == nullptr) return CannotWrite(path);
  Status status =
      write([&](std::string_view text) { std::fwrite(text.data(), 1, text.size(), file); });
  const bool failed = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || failed) return CannotWrite(path);
  return status;
}

Status SaveAtOnce(const std::string& path, std::string_view text) {
  struct stat status;
  if (lstat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode))
    return MakeLocalStorage()->Write(path, text, WriteMode::kReplace);
  return Save(path, [&](const report::Sink& sink) {
    sink(text);
    return Status::Ok();
  });
}

}  // namespace caulk::cli
