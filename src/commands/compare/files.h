#pragma once

// Compares files of the table with their counterparts in the copy.

#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <unordered_set>

#include "base/progress.h"
#include "caulk/report.h"
#include "commands/compare/side.h"

namespace caulk::commands::compare {

struct FilePair {
  std::string table;  ///< Located, as is `copy`.
  std::string copy;
  /// Of a position delete file that was written anew with other paths; else empty.
  std::string rewritten_format;
  /// By how much such a file should be longer in the copy, if both entries are known.
  std::optional<int64_t> growth_bytes;
};

/// Thread-safe.
class FileComparer {
 public:
  FileComparer(const Sides& sides, Progress& progress, Comparison& out)
      : sides_(sides), progress_(progress), out_(out) {}

  /// The pair for a path that the table records; nothing if it was given out before.
  std::optional<FilePair> Claim(std::string_view recorded);

  /// Counts the pairs and notes what differs. Gives for each whether it found nothing.
  Result<std::vector<bool>> Compare(std::span<const FilePair> pairs, Depth depth);

  /// Counts a pair that need only be there, and be the copy's own. Gives whether it is.
  Result<bool> Find(const FilePair& pair);

  void Note(FileDifference::Kind kind, const FilePair& pair, std::string message);

  /// Notes what a failure to read one side says of the pair. Returns only an interruption.
  Status NoteFailure(const FilePair& pair, const Error& error, bool in_copy);

  /// Whether a file of the table was missing, as after the expiry of a snapshot.
  bool table_lacks_files() const { return table_lacks_files_; }

 private:
  struct End;

  Result<std::vector<bool>> Compare(std::span<const FilePair> pairs, Depth depth, bool only_find);
  Result<bool> Judge(const FilePair& pair, const Result<End>& table, const Result<End>& copy,
                     Depth depth, bool only_find);
  Result<bool> CompareBytes(const FilePair& pair, int64_t offset, int64_t length);
  Result<bool> CompareVectors(const FilePair& pair, const FileInfo& table, const FileInfo& copy);
  Result<bool> CompareDeleteRows(const FilePair& pair);
  Result<bool> Failed(const FilePair& pair, const Error& error, bool in_copy);
  bool Differs(const FilePair& pair, std::string message);

  const Sides& sides_;
  Progress& progress_;
  std::atomic<bool> table_lacks_files_ = false;
  std::mutex mutex_;
  Comparison& out_;
  std::unordered_set<uint64_t> claimed_;
};

}  // namespace caulk::commands::compare
