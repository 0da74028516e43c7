#include "commands/compare/files.h"

#include <xxhash.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/file_format.h"
#include "formats/puffin/file.h"
#include "formats/row_scan.h"

namespace caulk::commands::compare {
namespace {

using enum FileDifference::Kind;

constexpr int64_t kTailBytes = 16 << 10;
constexpr int64_t kPieceBytes = 2 << 20;

/// A hash of a position delete file's rows in their order, with each path as `rename` gives it.
Result<uint64_t> HashDeleteRows(Storage& storage, const std::string& path,
                                formats::FileFormat format, const Renaming& rename,
                                const Progress& progress) {
  uint64_t hash = 0;
  const auto choose = [](const std::shared_ptr<const formats::FileSchema>& schema) {
    std::vector<int> chosen;
    for (int i = 0; i < std::ssize(schema->columns); ++i) {
      const formats::FileColumn& column = schema->columns[i];
      const bool is_wanted =
          column.parent < 0 && (column.name == "file_path" || column.name == "pos");
      if (is_wanted && formats::CanDeliver(column)) chosen.push_back(i);
    }
    return chosen;
  };
  bool has_columns = true;
  const auto on_rows = [&](formats::RowBatch batch) {
    has_columns = batch.size() == 2;
    for (size_t row = 0; has_columns && row < batch[0].size(); ++row) {
      for (const std::vector<Scalar>& column : batch) {
        if (const auto* text = std::get_if<std::string_view>(&column[row])) {
          const std::string renamed = rename(*text);
          hash = XXH3_64bits_withSeed(renamed.data(), renamed.size(), hash);
        } else if (const auto* position = std::get_if<Int128>(&column[row])) {
          hash = XXH3_64bits_withSeed(position, sizeof *position, hash);
        }
      }
    }
    return Status();
  };
  CAULK_TRY(formats::ScanRows(
      format, storage, path,
      {.choose = choose, .on_rows = on_rows, .cancelled = [&] { return progress.Cancelled(); }}));
  if (!has_columns) return Corrupt("it lacks the columns of a position delete file");
  return hash;
}

}  // namespace

/// What the first request tells of a file.
struct FileComparer::End {
  FileInfo info;
  uint64_t tail_hash = 0;
};

std::optional<FilePair> FileComparer::Claim(std::string_view recorded) {
  const uint64_t hash = XXH3_64bits(recorded.data(), recorded.size());
  if (const std::scoped_lock lock(mutex_); !claimed_.insert(hash).second) return std::nullopt;
  return FilePair{sides_.table.Locate(recorded), sides_.copy.Locate(sides_.rename(recorded))};
}

Result<std::vector<bool>> FileComparer::Compare(std::span<const FilePair> pairs, Depth depth) {
  return Compare(pairs, depth, /*only_find=*/false);
}

Result<bool> FileComparer::Find(const FilePair& pair) {
  CAULK_ASSIGN(const std::vector<bool> found,
               Compare({&pair, 1}, Depth::kSizes, /*only_find=*/true));
  return found[0];
}

Result<std::vector<bool>> FileComparer::Compare(std::span<const FilePair> pairs, Depth depth,
                                                bool only_find) {
  const auto read_ends = [&](const Side& side, std::string FilePair::* path) {
    std::vector<FileRequest> requests;
    requests.reserve(pairs.size());
    for (const FilePair& pair : pairs) {
      requests.push_back({pair.*path, depth >= Depth::kFooters ? kTailBytes : 0});
    }
    std::vector<Result<End>> ends(pairs.size(), End());
    side.storage().ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
      ends[i] =
          !tail.ok()
              ? tail.error()
              : Result<End>(End{tail->info, XXH3_64bits(tail->bytes.data(), tail->bytes.size())});
    });
    return ends;
  };
  const std::vector<Result<End>> table = read_ends(sides_.table, &FilePair::table);
  const std::vector<Result<End>> copy = read_ends(sides_.copy, &FilePair::copy);
  std::vector<bool> are_same(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    CAULK_ASSIGN(are_same[i], Judge(pairs[i], table[i], copy[i], depth, only_find));
  }
  CAULK_TRY(progress_.Advance(std::ssize(pairs)));
  const std::scoped_lock lock(mutex_);
  out_.files_compared += std::ssize(pairs);
  return are_same;
}

Result<bool> FileComparer::Judge(const FilePair& pair, const Result<End>& table,
                                 const Result<End>& copy, Depth depth, bool only_find) {
  if (table.Is(ErrorKind::kNotFound)) table_lacks_files_ = true;
  if (sides_.table.IsSamePlace(pair.table, sides_.copy, pair.copy)) {
    Note(kShared, pair, "the copy has no file of its own: its path leads to the table's");
    return false;
  }
  if (copy.Is(ErrorKind::kNotFound) && table.Is(ErrorKind::kNotFound)) {
    Note(kMissing, pair, "the copy lacks it, and so does the table");
    return false;
  }
  if (!copy.ok()) return Failed(pair, copy.error(), /*in_copy=*/true);
  if (!table.ok()) return Failed(pair, table.error(), /*in_copy=*/false);
  if (only_find) return true;
  const bool is_rewritten = !pair.rewritten_format.empty();
  const int64_t size = table->info.size_bytes;
  if (!is_rewritten || pair.growth_bytes) {
    const int64_t expected = WrappingAdd(size, pair.growth_bytes.value_or(0));
    if (copy->info.size_bytes != expected) {
      return Differs(pair,
                     fmt::format("the copy has {} and should have {}",
                                 Plural(copy->info.size_bytes, "byte"), WithCommas(expected)));
    }
  }
  if (is_rewritten) {
    if (depth < Depth::kData) return true;
    return EqualsIgnoreCase(pair.rewritten_format, "puffin")
               ? CompareVectors(pair, table->info, copy->info)
               : CompareDeleteRows(pair);
  }
  if (table->tail_hash != copy->tail_hash) {
    return Differs(pair, fmt::format("the bytes differ within the last {}",
                                     ByteSize(std::min(size, kTailBytes))));
  }
  return depth < Depth::kData ? true : CompareBytes(pair, 0, size - kTailBytes);
}

Result<bool> FileComparer::CompareBytes(const FilePair& pair, int64_t offset, int64_t length) {
  std::string table;
  std::string copy;
  for (const int64_t end = offset + length; offset < end; offset += kPieceBytes) {
    CAULK_TRY(progress_.Advance(0));
    const int64_t wanted = std::min(kPieceBytes, end - offset);
    const auto own = sides_.table.storage().ReadRange(pair.table, offset, wanted, table);
    if (!own.ok()) return Failed(pair, own.error(), /*in_copy=*/false);
    const auto other = sides_.copy.storage().ReadRange(pair.copy, offset, wanted, copy);
    if (!other.ok()) return Failed(pair, other.error(), /*in_copy=*/true);
    if (table == copy) continue;
    const int64_t same = std::ranges::mismatch(table, copy).in1 - table.begin();
    return Differs(pair,
                   fmt::format("the bytes differ, first at offset {}", WithCommas(offset + same)));
  }
  return true;
}

Result<bool> FileComparer::CompareVectors(const FilePair& pair, const FileInfo& table,
                                          const FileInfo& copy) {
  const auto own = formats::ReadPuffinFooter(sides_.table.storage(), pair.table, {table});
  if (!own.ok()) return Failed(pair, own.error(), /*in_copy=*/false);
  const auto other = formats::ReadPuffinFooter(sides_.copy.storage(), pair.copy, {copy});
  if (!other.ok()) return Failed(pair, other.error(), /*in_copy=*/true);
  int64_t end = 0;
  const auto is_same = [&](const formats::PuffinBlob& a, const formats::PuffinBlob& b) {
    end = std::max(end, a.offset + a.length);
    return a.type == b.type && a.offset == b.offset && a.length == b.length &&
           a.cardinality == b.cardinality &&
           sides_.rename(a.referenced_data_file) == b.referenced_data_file;
  };
  if (!std::ranges::equal(*own, *other, is_same))
    return Differs(pair, "its footer lists other vectors");
  return CompareBytes(pair, 0, end);
}

Result<bool> FileComparer::CompareDeleteRows(const FilePair& pair) {
  const std::optional<formats::FileFormat> format = formats::ParseFormat(pair.rewritten_format);
  if (!format) return Failed(pair, {ErrorKind::kUnsupported, "its format is unknown"}, false);
  const auto own =
      HashDeleteRows(sides_.table.storage(), pair.table, *format, sides_.rename, progress_);
  if (!own.ok()) return Failed(pair, own.error(), /*in_copy=*/false);
  const auto other = HashDeleteRows(sides_.copy.storage(), pair.copy, *format, {"", ""}, progress_);
  if (!other.ok()) return Failed(pair, other.error(), /*in_copy=*/true);
  return *own == *other ||
         Differs(pair, "it deletes other rows, or names their files by other paths");
}

bool FileComparer::Differs(const FilePair& pair, std::string message) {
  Note(kDiffers, pair, std::move(message));
  return false;
}

Result<bool> FileComparer::Failed(const FilePair& pair, const Error& error, bool in_copy) {
  CAULK_TRY(NoteFailure(pair, error, in_copy));
  return false;
}

Status FileComparer::NoteFailure(const FilePair& pair, const Error& error, bool in_copy) {
  if (error.kind == ErrorKind::kInterrupted) return error;
  if (error.kind == ErrorKind::kNotFound) {
    if (!in_copy) table_lacks_files_ = true;
    Note(in_copy ? kMissing : kOnlyInCopy, pair,
         in_copy ? "the copy lacks it" : "the table has lost it");
  } else if (error.kind == ErrorKind::kCorrupt && in_copy) {
    Note(kDiffers, pair, "the copy's cannot be read: " + error.message);
  } else {
    Note(kUnchecked, pair, fmt::format("in the {}: {}", in_copy ? "copy" : "table", error.message));
  }
  return {};
}

void FileComparer::Note(FileDifference::Kind kind, const FilePair& pair, std::string message) {
  const std::scoped_lock lock(mutex_);
  ++out_.file_counts[kind];
  if (out_.files.size() == Comparison::kMaxFilesListed) return;
  out_.files.push_back({kind, pair.table, pair.copy, std::move(message)});
}

}  // namespace caulk::commands::compare
