#pragma once

// What the footer decoders of the several formats share.

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "caulk/storage.h"
#include "formats/evidence.h"
#include "formats/limits.h"

namespace caulk::formats {

/// How Iceberg's AES-GCM streams start. Such a stream may wrap a file of any format.
inline constexpr std::string_view kEncryptedStreamMagic = "AGS1";

/// A file whose tail is at hand. Other bytes are fetched.
struct TailedFile {
  Storage& storage;
  std::string_view path;
  const FileTail& tail;

  int64_t size() const { return tail.info.size_bytes; }

  /// Whether a later read saw the same file. The tail may have come with the size alone.
  bool Matches(const FileInfo& later) const {
    return tail.info == later || tail.info == FileInfo{later.size_bytes};
  }

  /// A range that lies within the file. The bytes are in the tail or in `buffer`.
  Result<std::string_view> Read(int64_t offset, int64_t length, std::string& buffer) const {
    const int64_t tail_offset = size() - std::ssize(tail.bytes);
    if (offset >= tail_offset) return tail.bytes.substr(offset - tail_offset, length);
    CAULK_ASSIGN(const FileInfo info, storage.ReadRange(path, offset, length, buffer));
    if (!Matches(info) || std::ssize(buffer) != length) {
      return Fail(ErrorKind::kUnavailable, "{} changed while it was being read", path);
    }
    return std::string_view(buffer);
  }

  /// The error for a file that does not end as `format` demands.
  Error Unrecognised(std::string_view format) const {
    if (size() == 0) return Corrupt("the file is empty");
    std::string buffer;
    CAULK_ASSIGN(const auto head, Read(0, std::min<int64_t>(size(), 4), buffer));
    if (head == kEncryptedStreamMagic) {
      return Fail(ErrorKind::kUnavailable, "the file is encrypted");
    }
    return Corrupt("the file has no {} footer: it is cut short, or of another format", format);
  }
};

inline Status CheckFooterSize(int64_t size_bytes) {
  if (size_bytes <= kMaxBlockBytes) return Status::Ok();
  return Fail(ErrorKind::kLimit, "the footer has more than {} bytes", kMaxBlockBytes);
}

inline Status CheckSchemaSize(size_t columns, int depth) {
  if (columns > kMaxColumns) {
    return Fail(ErrorKind::kLimit, "the schema has more than {} columns", kMaxColumns);
  }
  if (depth > kMaxNesting) {
    return Fail(ErrorKind::kLimit, "the schema is nested more than {} deep", kMaxNesting);
  }
  return Status::Ok();
}

/// The schemas seen last. An `Entry` has a `key`: the bytes that it was made from.
template <typename Entry>
class SchemaCache {
 public:
  /// The entry whose key `matches`, or null.
  template <typename Predicate>
  Entry* Find(Predicate matches) {
    const auto found = std::ranges::find_if(entries_, [&](auto& e) { return matches(e->key); });
    if (found == entries_.end()) return nullptr;
    std::rotate(entries_.begin(), found, found + 1);
    return entries_.front().get();
  }

  Entry* Add(std::unique_ptr<Entry> entry) {
    key_bytes_ += entry->key.size();
    while (!entries_.empty() && (entries_.size() >= kMaxEntries || key_bytes_ > kMaxKeyBytes)) {
      key_bytes_ -= entries_.back()->key.size();
      entries_.pop_back();
    }
    return entries_.insert(entries_.begin(), std::move(entry))->get();
  }

 private:
  static constexpr size_t kMaxEntries = 32;
  static constexpr size_t kMaxKeyBytes = 2 << 20;

  std::vector<std::unique_ptr<Entry>> entries_;
  size_t key_bytes_ = 0;
};

/// Joins what row groups prove about one column's extremes.
class RangeMerger {
 public:
  bool is_empty() const { return is_empty_; }

  /// As Add, for a first group whose extremes were written straight to `total`.
  void Start(ColumnEvidence& total) {
    is_empty_ = false;
    min_open_ = !IsPresent(total.min.outer);
    max_open_ = !IsPresent(total.max.outer);
    if (!IsPresent(total.min.inner)) total.min.inner = total.max.outer;
    if (!IsPresent(total.max.inner)) total.max.inner = total.min.outer;
  }

  /// Adds a group that may hold values. Whatever it states shows that it does.
  void Add(const Extreme& min, const Extreme& max, ColumnEvidence& total) {
    is_empty_ = false;
    min_open_ |= !IsPresent(min.outer);
    max_open_ |= !IsPresent(max.outer);
    if (min_open_) total.min.outer = {};
    if (max_open_) total.max.outer = {};
    if (!min_open_) Lower(total.min.outer, min.outer);
    if (!max_open_) Raise(total.max.outer, max.outer);
    Lower(total.min.inner, IsPresent(min.inner) ? min.inner : max.outer);
    Raise(total.max.inner, IsPresent(max.inner) ? max.inner : min.outer);
  }

 private:
  static void Lower(Scalar& total, const Scalar& value) {
    if (!IsPresent(total) || Less(value, total)) total = value;
  }
  static void Raise(Scalar& total, const Scalar& value) {
    if (!IsPresent(total) || Less(total, value)) total = value;
  }

  bool is_empty_ = true;
  bool min_open_ = false;
  bool max_open_ = false;
};

}  // namespace caulk::formats
