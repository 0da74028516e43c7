#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <memory>
#include <string>

#include "formats/footer_parts.h"

namespace caulk::formats {

/// Lets Arrow's readers read through Storage. They blur every failure into one kind, so the first
/// failure of the Storage is kept here.
class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  /// Each request takes at least `read_ahead_bytes`. `file` must outlive all buffers read.
  ArrowFile(const TailedFile& file, int64_t read_ahead_bytes)
      : file_(file), read_ahead_bytes_(read_ahead_bytes) {}

  /// Fetches a range in one request, for the reads that follow.
  caulk::Status Prefetch(int64_t offset, int64_t length);

  /// What a failure of Arrow's reader means: kCorrupt only if it is known to prove bad bytes.
  /// `format` names the reader in the message.
  Error Explain(const arrow::Status& status, std::string_view format) const;

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t length,
                                                       bool allow_short_read) override;
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t length, bool allow_short_read,
                                void* out) override;
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t length) override {
    return ReadAt(offset, length, true);
  }
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t length, void* out) override {
    return ReadAt(offset, length, true, out);
  }

  arrow::Result<int64_t> GetSize() override { return file_.size(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  // The readers name an offset with each read.
  arrow::Result<int64_t> Tell() const override { return NoPosition(); }
  arrow::Status Seek(int64_t) override { return NoPosition(); }
  arrow::Result<int64_t> Read(int64_t, void*) override { return NoPosition(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t) override { return NoPosition(); }

 private:
  class Window;

  static arrow::Status NoPosition() { return arrow::Status::NotImplemented("sequential reads"); }
  bool Holds(int64_t offset, int64_t length) const;

  const TailedFile& file_;
  int64_t read_ahead_bytes_;
  std::shared_ptr<Window> window_;
  int64_t window_offset_ = 0;
  caulk::Status failure_;
};

}  // namespace caulk::formats
