#pragma once

// What S3, GCS and Azure have in common.

#include <functional>
#include <string>
#include <string_view>

#include "caulk/storage.h"

namespace caulk::storage {

/// `scheme://bucket/key`, perhaps of an old version, as views into the path.
struct ObjectPath {
  std::string_view url;
  std::string_view bucket;
  std::string_view key;
  std::string_view version;  ///< Percent-encoded; empty for the current one.
  bool is_soft_deleted = false;

  static ObjectPath Parse(std::string_view path);

  bool is_old() const { return !version.empty(); }
  std::string Id() const;
};

/// The spelling of OldVersion::path.
std::string VersionPath(std::string_view path, std::string_view id, bool is_soft_deleted = false);

/// The file of which `path` is an old version; else `path`.
std::string_view WithoutVersion(std::string_view path);

/// A new hidden name beside `path`, on which to try what a store does.
std::string ProbePath(std::string_view path);

Error IgnoresConditions(std::string_view path, std::string_view which);
Error AlreadyThere(std::string_view path);

/// Milliseconds since 1970 of a UTC time in ISO 8601's or HTTP's form; 0 for any other text.
int64_t ParseTimeMs(const std::string& text);

/// Calls `page` with an empty token and then with each that it returns, until that is empty.
Status ForEachPage(std::string_view path,
                   const std::function<Result<std::string>(const std::string& token)>& page);

/// Turns the keys of a listing into the files of Storage::Walk.
class ObjectWalk {
 public:
  ObjectWalk(std::string_view folder, const Storage::WalkVisitor& visit,
             const Storage::WalkFilter& wanted);

  const ObjectPath& folder() const { return folder_; }
  const std::string& prefix() const { return prefix_; }
  Status Offer(std::string_view key, int64_t size_bytes, int64_t modified_ms,
               std::string_view etag = {}) const;

 private:
  ObjectPath folder_;
  std::string prefix_;
  const Storage::WalkVisitor& visit_;
  const Storage::WalkFilter& wanted_;
};

}  // namespace caulk::storage
