#include "caulk/storage.h"

#include "base/error.h"
#include "storage/path.h"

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

Result<std::vector<OldVersion>> Storage::OldVersions(std::string_view /*path*/) {
  return std::vector<OldVersion>();
}

Status Storage::Copy(std::string_view from, std::string_view to, WriteMode mode) {
  constexpr int64_t kPieceBytes = 8 << 20;
  std::string piece;
  CAULK_ASSIGN(const FileInfo first, ReadRange(from, 0, kPieceBytes, piece));
  CAULK_ASSIGN(const auto writer, Create(to, mode));
  for (int64_t offset = std::ssize(piece);; offset += std::ssize(piece)) {
    CAULK_TRY(writer->Append(piece));
    if (offset >= first.size_bytes) return writer->Finish();
    CAULK_ASSIGN(const FileInfo now, ReadRange(from, offset, kPieceBytes, piece));
    if (now != first || piece.empty()) {
      return Fail(ErrorKind::kUnavailable, "{} changed while it was copied", from);
    }
  }
}

Status Storage::Walk(std::string_view folder, const WalkVisitor& visit, const WalkFilter& wanted) {
  CAULK_ASSIGN(const std::vector<ListedFile> files, List(folder));
  for (const ListedFile& file : files) {
    if (file.name.starts_with('.')) continue;
    const std::string path = storage::JoinPath(folder, file.name);
    if (file.is_folder) {
      CAULK_TRY(Walk(path, visit, wanted));
    } else if (!wanted || wanted(path)) {
      CAULK_TRY(visit({path, file.info.size_bytes, file.info.modified_ns / 1'000'000}));
    }
  }
  return {};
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
