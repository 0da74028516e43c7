#include "caulk/storage.h"

#include "base/error.h"

namespace caulk {

Result<std::optional<std::string>> Storage::RestoreCommand(std::string_view /*path*/) {
  return std::nullopt;
}

Result<std::vector<ListedFile>> Storage::ListNamed(std::string_view folder,
                                                   std::string_view prefix) {
  CAULK_ASSIGN(std::vector<ListedFile> files, List(folder));
  std::erase_if(files, [&](const ListedFile& file) { return !file.name.starts_with(prefix); });
  return files;
}

Result<FileInfo> Storage::Stat(std::string_view path) {
  const FileRequest request{.path = path};
  Result<FileInfo> info = FileInfo();
  ReadTails({&request, 1}, [&](size_t, const Result<FileTail>& tail) {
    info = tail.ok() ? Result<FileInfo>(tail->info) : tail.error();
  });
  return info;
}

Result<std::string> Storage::ReadAll(std::string_view path, int64_t max_bytes) {
  // Most files end within the first read, and a huge one is refused before it is fetched.
  constexpr int64_t kFirstReadBytes = 8 << 20;
  std::string bytes;
  CAULK_ASSIGN(FileInfo info, ReadRange(path, 0, std::min(kFirstReadBytes, max_bytes), bytes));
  if (info.size_bytes > max_bytes) {
    return Fail(ErrorKind::kLimit, "{} has {} bytes, past the limit of {}", path, info.size_bytes,
                max_bytes);
  }
  if (info.size_bytes > std::ssize(bytes)) CAULK_TRY(ReadRange(path, 0, info.size_bytes, bytes));
  return bytes;
}

Status Storage::Write(std::string_view path, std::string_view bytes, WriteMode mode) {
  CAULK_ASSIGN(const auto writer, Create(path, mode));
  CAULK_TRY(writer->Append(bytes));
  return writer->Finish();
}

}  // namespace caulk
