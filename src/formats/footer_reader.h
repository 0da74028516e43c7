#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "caulk/storage.h"
#include "formats/evidence.h"

namespace caulk::formats {

/// Turns the ends of data files into evidence, reusing its buffers and schemas. For one thread.
class FooterReader {
 public:
  FooterReader();
  ~FooterReader();

  /// How much of a file's end to read, so that Read seldom needs more. It follows the footers seen.
  /// A local file gets less to spare: each byte costs time there, and a second read little.
  int64_t SuggestedTailBytes(FileFormat format, bool is_local = false) const;

  /// Reads from `storage` only what `tail` lacks; for Avro that is the whole file. Without
  /// `want_columns` the evidence has a schema, but its `columns` are empty.
  ///
  /// kCorrupt is proven damage, kUnavailable an encrypted footer, kUnsupported something legal that
  /// is declined by name, and kLimit is as usual; those messages leave the path to the caller. A
  /// failure of `storage` comes back as it is.
  Result<const FileEvidence*> Read(FileFormat format, Storage& storage, std::string_view path,
                                   const FileTail& tail, bool want_columns);

 private:
  class Decoders;
  std::unique_ptr<Decoders> decoders_;
};

}  // namespace caulk::formats
