#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "caulk/result.h"

namespace caulk {

using Properties = std::map<std::string, std::string, std::less<>>;

/// What identifies one state of a file.
struct FileInfo {
  int64_t size_bytes = 0;
  int64_t modified_ns = 0;  ///< Since 1970; 0 where the store gives an ETag instead.
  std::string etag;

  bool operator==(const FileInfo&) const = default;
};

/// The last bytes of a file. `bytes` is valid only during the callback that receives it.
struct FileTail {
  FileInfo info;
  std::string_view bytes;
};

struct FileRequest {
  std::string_view path;
  int64_t tail_bytes = 0;  ///< How much of the file's end to read; 0 asks only for its FileInfo.
  /// If above 0 and right, the FileInfo may have the size alone, which can spare a system call.
  int64_t expected_size_bytes = 0;
};

struct ListedFile {
  std::string name;  ///< Within the listed folder.
  bool is_folder = false;
  FileInfo info;
};

/// An earlier state of a file, which its store still keeps.
struct OldVersion {
  std::string path;  ///< Names this state to ReadTails, ReadRange and Copy. It holds no secret.
  FileInfo info;
  std::string description;  ///< Such as "version abc".
  bool is_readable = true;  ///< False if soft-deleted: only Copy onto the file's path takes it.
};

/// Its views are valid only during the callback that receives it.
struct WalkedFile {
  std::string_view path;  ///< Whole, and spelled as the walked folder was.
  int64_t size_bytes = 0;
  int64_t modified_ms = 0;  ///< Since 1970.
  std::string_view etag;    ///< Empty unless the store gives one.
};

struct Traffic {
  int64_t requests = 0;
  int64_t bytes_read = 0;
};

enum class WriteMode {
  kCreate,     ///< The name is new and nobody else's, such as one with a UUID in it.
  kExclusive,  ///< Atomically kAlreadyExists if the name is taken; kUnsupported if not possible.
  kReplace,
};

/// A file being written. It appears whole and durable on Finish, or not at all.
class FileWriter {
 public:
  virtual ~FileWriter() = default;
  virtual Status Append(std::string_view bytes) = 0;

  /// kCommitUnknown means that the file may or may not be there.
  virtual Status Finish() = 0;
};

/// The seam for all file access. Thread-safe. Paths are spelled as tables spell them, and never
/// percent-decoded. Errors name the path. Only a definite answer is kNotFound: a repair may drop
/// what is missing, so a denial, a timeout or an archived object is kUnavailable.
class Storage {
 public:
  using TailCallback = std::function<void(size_t index, const Result<FileTail>& tail)>;
  using WalkVisitor = std::function<Status(const WalkedFile& file)>;
  using WalkFilter = std::function<bool(std::string_view path)>;

  virtual ~Storage() = default;

  /// Reads many files' sizes and ends, with as many in flight as the medium rewards. Calls back
  /// once for each request, in any order, on the calling thread. The callback may use this Storage.
  virtual void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) = 0;

  /// Replaces `out` with up to `length` bytes from `offset`: fewer only at the end of the file.
  virtual Result<FileInfo> ReadRange(std::string_view path, int64_t offset, int64_t length,
                                     std::string& out) = 0;

  /// Starts a file, making its folders as needed.
  virtual Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) = 0;

  /// Succeeds also if there is no such file. Removes an empty local folder too.
  virtual Status Delete(std::string_view path) = 0;

  /// The direct children of a folder, in no order; none if there is no such folder.
  virtual Result<std::vector<ListedFile>> List(std::string_view folder) = 0;

  /// A command that brings back a deleted file, if the store keeps an older version of it.
  virtual Result<std::optional<std::string>> RestoreCommand(std::string_view path);

  /// What this Storage has asked of remote stores so far.
  virtual Traffic traffic() const { return {}; }

  /// Those of List whose names start with `prefix`, at the cost of those alone if the store can.
  virtual Result<std::vector<ListedFile>> ListNamed(std::string_view folder,
                                                    std::string_view prefix);

  /// The states of a file before its current one, newest first. A failed search is an error.
  virtual Result<std::vector<OldVersion>> OldVersions(std::string_view path);

  /// Copies a file or an old version, inside the store if both paths are in one. `to` appears whole
  /// or not at all; after kCommitUnknown it may be there. kNotFound is about `from`.
  virtual Status Copy(std::string_view from, std::string_view to, WriteMode mode);

  /// Visits each file below a folder, in no order, on the calling thread, until `visit` fails.
  /// Leaves out files and folders whose names start with '.', and files that `wanted` rejects.
  virtual Status Walk(std::string_view folder, const WalkVisitor& visit,
                      const WalkFilter& wanted = {});

  Result<FileInfo> Stat(std::string_view path);

  /// The whole file, or kLimit if it is longer than `max_bytes`.
  Result<std::string> ReadAll(std::string_view path, int64_t max_bytes);

  Status Write(std::string_view path, std::string_view bytes, WriteMode mode);
};

/// Local files, named by plain paths or `file:` URLs.
std::shared_ptr<Storage> MakeLocalStorage();

struct PrefixMapping {
  std::string recorded;  ///< The prefix as the table spells it.
  std::string actual;    ///< Where those files are now.
};

struct StorageOptions {
  Properties properties;  ///< PyIceberg's keys, such as `s3.endpoint`.
  std::vector<PrefixMapping> map_prefix;
  double max_rate = 0;              ///< Remote requests a second; 0 for no cap.
  std::function<bool()> cancelled;  ///< Polled while waiting; true ends it with kInterrupted.
};

/// A Storage for every supported scheme. It connects to a store only when a path names one.
Result<std::shared_ptr<Storage>> OpenStorage(const StorageOptions& options);

}  // namespace caulk
